"""Fit one of crowd-kit's models. crowd_kit.py runs this in crowd-kit's own environment.

    python crowd_kit_fit.py METHOD LABELS.csv

Prints JSON: the version, the seconds of the fit alone, and each class's probability by item.
"""

import json
import sys
import time
from importlib.metadata import version

import pandas as pd
from crowdkit import aggregation

if __name__ == "__main__":
    method, file = sys.argv[1:]
    labels = pd.read_csv(file).rename(columns={"item": "task"})
    start = time.perf_counter()
    fitted = getattr(aggregation, method)().fit_predict_proba(labels)
    seconds = time.perf_counter() - start
    probabilities = fitted.rename(index=str, columns=str).to_dict()
    result = {"version": version("crowd-kit"), "seconds": seconds, "probabilities": probabilities}
    json.dump(result, sys.stdout)
