"""Run the workflow and crowd-kit's Dawid-Skene on four public data sets, and score both on gold.

    ./run python benchmarks/crowd_kit.py RESULTS [--data FOLDER]

FOLDER, or its subfolder labels/, holds NAME.csv (item, worker, label) and NAME_gold.csv (item,
truth). Finished results in RESULTS are reused.
"""

import json
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import yaml
from peer_environment import install_peer

from mtirt.io.tables import read_own_csv
from mtirt.labels.data.dataset import positions, read_text_csv
from mtirt.labels.decide import LabelRecommendation, class_probabilities, in_order
from mtirt.labels.gold import MEASURES, item_scores, mean_scores, se_of_mean, smoothed_shares
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.locations import ROOT
from mtirt.render.markup import markdown_table
from mtirt.render.wording import ABSENT, fixed

VERSION = "1.4.2"
CROWD_KIT = f"crowd-kit {VERSION}"
DATA_SETS = ("bluebirds", "rte", "face", "product")
HEADER = [
    *("Data", "Method", "Converged", "Accuracy (SE)", "Log loss (SE)", "Brier (SE)"),
    *("Accuracy − crowd-kit (SE)", "Seconds", "Peak MB"),
]


def run_workflow(data: Path, names: tuple[str, ...], results: Path, cores: str) -> None:
    studies = {
        name: {
            "labels": str(data / f"{name}.csv"),
            "columns": {"annotator": "worker"},
            "gold": str(data / f"{name}_gold.csv"),
        }
        for name in names
    }
    results.mkdir(parents=True, exist_ok=True)
    config = results / "crowd_kit_benchmark.yaml"
    config.write_text(yaml.safe_dump({"results": str(results), "studies": studies}), "utf-8")
    flags = ["--configfile", str(config), "--directory", str(results), "--cores", cores]
    subprocess.run([sys.executable, "-m", "mtirt", "run", *flags], check=True, stdout=sys.stderr)


def fit_crowd_kit(python: Path, labels: Path) -> tuple[pd.DataFrame, float]:
    command = [str(python), "-I", str(Path(__file__).with_name("crowd_kit_fit.py")), str(labels)]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if result["version"] != VERSION:
        raise click.ClickException(f"{python} has crowd-kit {result['version']}, not {VERSION}.")
    return pd.DataFrame(result["probabilities"]), result["seconds"]


def cost(files: list[Path]) -> dict[str, float]:
    """Total the jobs' wall time, and take their highest memory."""
    if not files:
        return {}
    jobs = pd.concat(pd.read_csv(file, sep="\t", na_values="-") for file in files)
    return {"seconds": jobs["s"].sum(), "peak": jobs["max_rss"].max()}


def our_methods(study: Path, items: list[str], classes: list[str]) -> dict[str, dict]:
    """The recommended result needs every job but the compiler's; a model's cost is its fit's."""
    jobs = sorted((study / "benchmarks").glob("*.tsv"))
    sources = {}
    if (study / "recommendation.json").exists():
        model = LabelRecommendation.read(study / "recommendation.json").model
        needed = [job for job in jobs if not job.name.startswith("compile")]
        sources[f"recommended ({model})"] = study, needed
    for model in (*LABEL_MODELS, MAJORITY_VOTE):
        sources[model] = (
            study / model,
            [job for job in jobs if job.match(f"fit_labels.{model}.tsv")],
        )
    methods = {}
    for name, (folder, own_jobs) in sources.items():
        if (folder / "items.csv").exists():
            table = in_order(read_own_csv(folder / "items.csv"), items)
            methods[name] = {"p": class_probabilities(table, classes), **cost(own_jobs)}
            if name != MAJORITY_VOTE:
                methods[name]["converged"] = "yes" if table["converged"].all() else "NO"
    return methods


def benchmark(name: str, data: Path, results: Path, python: Path) -> list[list[str]]:
    labels, gold = (read_text_csv(data / f"{name}{end}.csv") for end in ("", "_gold"))
    items, classes = gold["item"].tolist(), sorted(set(labels["label"]) | set(gold["truth"]))
    votes = pd.crosstab(labels["item"], labels["label"]).loc[items, classes].to_numpy()
    theirs, seconds = fit_crowd_kit(python, data / f"{name}.csv")
    methods = our_methods(results / name, items, classes) | {
        CROWD_KIT: {"p": theirs.loc[items, classes].to_numpy(), "seconds": seconds},
        "smoothed votes": {"p": smoothed_shares(votes)},
        "guessing": {"p": np.full(votes.shape, 1 / len(classes))},
    }
    truth = positions(classes, gold["truth"])
    scores = {method: item_scores(own["p"], truth) for method, own in methods.items()}
    rows = []
    for method, own in methods.items():
        means = mean_scores(scores[method])
        gain = scores[method]["accuracy"] - scores[CROWD_KIT]["accuracy"]
        rows.append(
            [
                *(name, method, own.get("converged", ABSENT)),
                *(f"{means[measure]:.3f} ({means[f'{measure}_se']:.3f})" for measure in MEASURES),
                ABSENT if method == CROWD_KIT else f"{gain.mean():+z.4f} ({se_of_mean(gain):.4f})",
                fixed(own.get("seconds", np.nan), 2 if method == CROWD_KIT else 0),
                fixed(own.get("peak", np.nan), 0),
            ]
        )
    return rows


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--data",
    envvar="MTIRT_TEST_DATA",
    default=ROOT.parent / "shared" / "data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The data folder; by default that of the tests, MTIRT_TEST_DATA.",
)
@click.option(
    "--python",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python that has crowd-kit; by default one is installed in the cache.",
)
@click.option("--only", type=click.Choice(DATA_SETS), multiple=True, help="Just these data sets.")
@click.option("--cores", default="all", help="For Snakemake.")
@click.option("--run/--no-run", default=True, help="With --no-run, score what RESULTS holds.")
def main(
    results: Path, data: Path, python: Path | None, only: tuple[str, ...], cores: str, run: bool
) -> None:
    names = only or DATA_SETS
    data = data / "labels" if (data / "labels").is_dir() else data
    files = [f"{name}{end}.csv" for name in names for end in ("", "_gold")]
    if absent := [file for file in files if not (data / file).is_file()]:
        raise click.ClickException(f"{data} lacks {', '.join(absent)}. Set --data to their folder.")
    python = python.absolute() if python else install_peer("crowd-kit", VERSION)
    if run:
        run_workflow(data, names, results, cores)
    rows = [row for name in names for row in benchmark(name, data, results, python)]
    click.echo(markdown_table(HEADER, rows, n_text_columns=3))


if __name__ == "__main__":
    main()
