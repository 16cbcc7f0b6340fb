"""Fit crowd-kit's Dawid-Skene. crowd_kit.py runs this in crowd-kit's own environment.

    python crowd_kit_fit.py LABELS.csv

Prints JSON: the version, the seconds of the fit alone, and each class's probability by item.
"""

import json
import sys
import time
from importlib.metadata import version

import pandas as pd
from crowdkit.aggregation import DawidSkene

if __name__ == "__main__":
    labels = pd.read_csv(sys.argv[1]).rename(columns={"item": "task"})
    start = time.perf_counter()
    fitted = DawidSkene(n_iter=100).fit_predict_proba(labels)
    seconds = time.perf_counter() - start
    probabilities = fitted.rename(index=str, columns=str).to_dict()
    result = {"version": version("crowd-kit"), "seconds": seconds, "probabilities": probabilities}
    json.dump(result, sys.stdout)
