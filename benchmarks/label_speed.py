"""Time the fast fit of labels beside crowd-kit's Dawid-Skene, and on ever larger simulated crowds.

    ./run python benchmarks/label_speed.py [--data FOLDER]

`fits` is every default model's fit, on one core, as crowd-kit's is. `result` adds all their tables
and the recommendation. `workflow` is snakemake on all cores, from the file to items.csv, and
`process` is crowd-kit with its imports and reading.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
from crowd_kit import data_option, fit_crowd_kit

from mtirt.config.settings import FAST_METHOD, Sampler
from mtirt.labels import study
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.ingest import check_labels
from mtirt.labels.fit.fitting import fit
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE, applicable_models
from mtirt.labels.settings import LabelsFile
from mtirt.locations import ROOT

LARGEST = ("product", "sentiment", "relevance")
CROWDS = ((10_000, 2), (100_000, 2), (1_000_000, 2), (10_000, 25), (100_000, 25))


def fast_result(data: LabelData, folder: Path) -> study.Decision:
    """Leave each model's diagnostics in the folder."""
    tables, diagnostics = {}, {}
    for name in applicable_models(LABEL_MODELS, len(data.classes)):
        if LABEL_MODELS[name].is_fast(asked=True):
            fitted = fit(data, LABEL_MODELS[name], Sampler(method=FAST_METHOD))
            fitted.write(folder / "posterior.nc", folder / f"{name}.json")
            diagnostics[name] = fitted.diagnostics
            tables[name] = study.predict(
                data, folder / "posterior.nc", diagnostics[name]["converged"], 1
            )
    items, annotators, pointwise = (
        {name: own[table] for name, own in tables.items()}
        for table in ("items", "annotators", "pointwise")
    )
    items[MAJORITY_VOTE] = study.count_votes(data)[0]
    return study.decide(data, items, annotators, pointwise, diagnostics, "benchmark")


def timed(data: LabelData) -> str:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        fast_result(data, Path(folder))
        seconds = time.perf_counter() - start
        records = [json.loads(file.read_text()) for file in Path(folder).glob("*.json")]
    return f"fits {sum(own['sampler_seconds'] for own in records):.1f} s, result {seconds:.1f} s"


def timed_workflow(labels: Path) -> float:
    own = {"labels": str(labels), "columns": {"annotator": "worker"}}
    config = {"sampler": {"method": FAST_METHOD}, "studies": {"s": own}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        command = [sys.executable, "-m", "snakemake", "results/s/items.csv", "--cores", "all"]
        command += ["--snakefile", str(ROOT / "Snakefile"), "--configfile", "config.json"]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
        return time.perf_counter() - start


def timed_crowd(n_labels: int, n_classes: int) -> str:
    """Five labels an item and a hundred an annotator."""
    rng, n_items, n_annotators = np.random.default_rng(1), n_labels // 5, n_labels // 100
    item, annotator = np.arange(n_labels) // 5, rng.permutation(n_labels) % n_annotators
    sees = rng.random(n_labels) < rng.beta(3, 2, n_annotators)[annotator]
    truth, guess = rng.integers(n_classes, size=n_items), rng.integers(n_classes, size=n_labels)
    items, annotators, classes = (
        list(map(str, range(n))) for n in (n_items, n_annotators, n_classes)
    )
    label = np.where(sees, truth[item], guess)
    text = timed(LabelData(items, annotators, classes, item, annotator, label, simulated=True))
    return f"{text}, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    for name in LARGEST:
        file, start = data / f"{name}.csv", time.perf_counter()
        theirs = fit_crowd_kit("DawidSkene", file)["seconds"]
        peer = f"crowd-kit: fit {theirs:.2f} s, process {time.perf_counter() - start:.1f} s"
        labels, _ = check_labels(LabelsFile([str(file)], {"annotator": "worker"}))
        click.echo(f"{name}: {timed(labels)}, workflow {timed_workflow(file):.1f} s; {peer}")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for n_labels, n_classes in CROWDS:
            text = pool.submit(timed_crowd, n_labels, n_classes).result()
            click.echo(f"simulated, {n_labels:,} labels in {n_classes} classes: {text}")


if __name__ == "__main__":
    main()
