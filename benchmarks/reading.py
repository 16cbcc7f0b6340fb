"""Time reading and checking a million simulated ratings, and measure the peak memory.

    ./run python benchmarks/reading.py [FILE ...]

FILE is a shape and a format, such as long.csv or wide.xlsx. Each is read in a new process, whose
time includes its start and its imports. The exit status is 1 if one takes over 20 s or 1 GB.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.ingest import read_study

PERSONS, ITEMS, TASKS = 5_000, 100, ("valence", "arousal")
FILES = [f"{shape}.{kind}" for kind in ("csv", "parquet", "xlsx") for shape in ("long", "wide")]
MOST_SECONDS, MOST_BYTES = 20, 1e9


def write_study(file: Path) -> int:
    """Write the ratings and a config beside them. Return the sum of the ratings."""
    random = np.random.default_rng(1)
    shape = PERSONS, len(TASKS) * ITEMS
    latent = random.normal(size=(PERSONS, 1)) + random.normal(size=shape[1])
    ratings = np.rint(4 + latent + random.normal(size=shape)).clip(1, 7).astype(int)
    columns = pd.MultiIndex.from_product(
        [TASKS, [f"face{item}" for item in range(ITEMS)]], names=["task", "item"]
    )
    persons = pd.Index([f"p{person:05}" for person in range(PERSONS)], name="person")
    table = pd.DataFrame(ratings, persons, columns)
    tasks: dict[str, dict[str, Any]] = {task: {"scale": [1, 7]} for task in TASKS}
    if file.stem == "long":
        table = table.stack(["task", "item"]).rename("rating").reset_index()
    else:
        table.columns = [f"{item}-{task}" for task, item in columns]
        table = table.reset_index()
        for task, entry in tasks.items():
            entry["items"] = [f"{{item}}-{task}"]
    writers = {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}
    writers[file.suffix](file, index=False)
    study = {"ratings": str(file), "columns": {"person": "person"}, "tasks": tasks}
    file.with_suffix(".yaml").write_text(json.dumps({"studies": {"simulated": study}}))
    return int(ratings.sum())


def read(file: Path) -> tuple[int, int, int]:
    """Return the number and the sum of the ratings, and the peak memory in bytes."""
    study = load_settings([file.with_suffix(".yaml")]).studies["simulated"]
    ratings = read_study(study).dataset.ratings["rating"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return ratings.count(), ratings.sum(), peak * (1 if sys.platform == "darwin" else 1024)


def in_new_process(function: Callable[[Path], Any], file: Path) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, file).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=FILES, metavar="FILE")
    names = parser.parse_args().files
    if set(names) - set(FILES):
        parser.error(f"choose from {', '.join(FILES)}")
    print("| Simulated file | Ratings | Seconds | Peak MB |\n|---|---:|---:|---:|")
    missed = False
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            written = in_new_process(write_study, Path(folder, name))
            start = time.perf_counter()
            count, total, peak = in_new_process(read, Path(folder, name))
            seconds = time.perf_counter() - start
        if (count, total) != (PERSONS * ITEMS * len(TASKS), written):
            sys.exit(f"{name}: the ratings read differ from those written")
        print(f"| {name} | {count:,} | {seconds:.1f} | {peak / 1e6:.0f} |", flush=True)
        missed |= seconds > MOST_SECONDS or peak > MOST_BYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
