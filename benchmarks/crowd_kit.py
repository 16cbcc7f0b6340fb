"""Score the workflow and three of crowd-kit's models on the gold of nine public sets of labels.

    ./run python benchmarks/crowd_kit.py RESULTS [--data FOLDER]

FOLDER, or its subfolder labels/, holds NAME.csv (item, worker, label) and NAME_gold.csv (item,
truth). Each study has the config that `mtirt init` writes. Finished results in RESULTS are reused.
label_replay.py tries the list of items to label next, and label_speed.py takes the times.
"""

import json
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
from peer_environment import install_peer

from mtirt.io.tables import read_own_csv
from mtirt.labels.data.dataset import positions, read_text_csv
from mtirt.labels.decide import class_probabilities, in_order
from mtirt.labels.gold import item_scores
from mtirt.locations import ROOT

VERSION = "1.4.2"
PEERS = ("DawidSkene", "MACE", "GLAD")
# EBCC's accuracy, from Li, Rubinstein & Cohn (2019). The rule was developed on the first five sets.
EBCC = {"bluebirds": 0.861, "rte": 0.931, "face": 0.635, "product": 0.935, "entities": 0.912}
EBCC |= {"weather": 0.883, "music": 0.787, "sentiment": 0.915, "relevance": 0.704}
HELD_OUT = list(EBCC)[5:]
SURE = 0.95


def _labels_folder(context: click.Context, option: click.Parameter, folder: Path) -> Path:
    return folder / "labels" if (folder / "labels").is_dir() else folder


data_option = click.option(
    "--data",
    envvar="MTIRT_TEST_DATA",
    default=ROOT.parent / "shared" / "data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    callback=_labels_folder,
    help="The data folder; by default that of the tests, MTIRT_TEST_DATA.",
)


def run_workflow(data: Path, name: str, results: Path) -> pd.DataFrame:
    """Return items.csv. The workflow is not shown the gold."""
    mtirt, config = [sys.executable, "-m", "mtirt"], f"{name}.yaml"
    commands = [["init", str(data / f"{name}.csv"), "--output", config]]
    commands = commands * (not (results / config).exists()) + [["run", "--configfile", config]]
    for command in commands:
        subprocess.run([*mtirt, *command], check=True, stdout=sys.stderr, cwd=results)
    return read_own_csv(results / "results" / name / "items.csv")


def fit_crowd_kit(method: str, labels: Path) -> dict:
    script = Path(__file__).with_name("crowd_kit_fit.py")
    command = [str(install_peer("crowd-kit", VERSION)), "-I", str(script), method, str(labels)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def peer_probabilities(method: str, data: Path, name: str, results: Path) -> pd.DataFrame:
    kept = results / "crowd-kit" / f"{name}.{method}.json"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(fit_crowd_kit(method, data / f"{name}.csv")), "utf-8")
    return pd.DataFrame(json.loads(kept.read_text("utf-8"))["probabilities"])


def score(name: str, data: Path, results: Path, peers: bool) -> pd.DataFrame:
    """Return a row for each method and gold item."""
    labels, gold = (read_text_csv(data / f"{name}{end}.csv") for end in ("", "_gold"))
    items, classes = gold["item"].tolist(), sorted(set(labels["label"]) | set(gold["truth"]))
    ours = in_order(run_workflow(data, name, results), items)
    if not ours["converged"].all():
        raise click.ClickException(f"{name}: the result did not converge.")
    votes = pd.crosstab(labels["item"], labels["label"]).loc[items, classes] + 0.5
    methods = {"mtirt": class_probabilities(ours, classes), "votes + 0.5": votes.to_numpy()}
    for method in PEERS * peers:
        theirs = peer_probabilities(method, data, name, results)
        methods[method] = theirs.loc[items, classes].to_numpy()
    truth = positions(classes, gold["truth"])
    scores = {m: item_scores(p / p.sum(axis=1, keepdims=True), truth) for m, p in methods.items()}
    return pd.concat(scores, names=["method", "item"])


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@data_option
@click.option("--only", type=click.Choice(list(EBCC)), multiple=True, help="Just these sets.")
@click.option("--peers/--no-peers", default=True, help="MACE and GLAD take many minutes.")
def main(results: Path, data: Path, only: tuple[str, ...], peers: bool) -> None:
    results.mkdir(parents=True, exist_ok=True)
    by_set = {name: score(name, data, results, peers) for name in only or EBCC}
    scores = pd.concat(by_set, names=["data"])
    for measure in ("accuracy", "log_loss"):
        table = scores[measure].groupby(["data", "method"], sort=False).mean().unstack(sort=False)
        if measure == "accuracy":
            table["EBCC, published"] = pd.Series(EBCC)
        means = {"mean": table.mean(), "held out": table.filter(HELD_OUT, axis=0).mean()}
        table = pd.concat([table, pd.DataFrame(means).T])
        click.echo(f"\n{measure}\n{table.to_string(float_format='{:.4f}'.format)}")
    ours = scores.xs("mtirt", level="method")
    sure = ours.loc[ours["confidence"] >= SURE, "accuracy"]
    by_data = sure.groupby("data", sort=False).agg(["size", "mean"]).reindex(list(by_set))
    by_data.loc["pooled"] = len(sure), np.mean(sure)
    click.echo(f"\nLabels given {SURE} or more, and the share that is right\n{by_data.round(3)}")


if __name__ == "__main__":
    main()
