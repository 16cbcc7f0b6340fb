"""Replay real labels from three an item, buying the rest by needs_label.csv or at random.

    ./run python benchmarks/label_replay.py [--data FOLDER]

A set has enough labels if it has 1.5 times those of the start. Each round buys one more label for
a tenth of the items that have one left, and fits again. Both ways use the same fit and the same
order of each item's labels. The goals are a half and three quarters of what buying at random gains
in 20 rounds. A cost is where the curve, averaged over replays and made monotone, reaches the goal.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from crowd_kit import EBCC, data_option
from scipy.optimize import isotonic_regression

from mtirt.labels.calibration import calibrate
from mtirt.labels.data.dataset import LabelData, positions
from mtirt.labels.data.ingest import check_labels
from mtirt.labels.data.item_files import check_gold
from mtirt.labels.decide import recommend
from mtirt.labels.fit.variational import find_optima
from mtirt.labels.gold import item_scores
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.labels.predict.left_out import predict_fast
from mtirt.labels.relabel import rank_for_labelling, value_of_label
from mtirt.labels.settings import LabelPriors, LabelsFile

START, ENOUGH, BATCH, ROUNDS = 3, 1.5, 0.1, 20
GOALS = (0.5, 0.75)


def read(data: Path, name: str) -> tuple[LabelData, np.ndarray, np.ndarray]:
    """Return the labels, the items that have gold, and their classes."""
    labels, _ = check_labels(LabelsFile([str(data / f"{name}.csv")], {"annotator": "worker"}))
    gold, _ = check_gold(labels, str(data / f"{name}_gold.csv"), {})
    return labels, positions(labels.items, gold["item"]), positions(labels.classes, gold["truth"])


def accuracy_and_list(
    labels: LabelData, bought: np.ndarray, scored: np.ndarray, truth: np.ndarray
) -> tuple[float, np.ndarray]:
    used, annotator = np.unique(labels.annotator[bought], return_inverse=True)
    names = [labels.annotators[at] for at in used]
    so_far = replace(
        labels,
        annotators=names,
        item=labels.item[bought],
        annotator=annotator,
        label=labels.label[bought],
    )
    # The stages of a fast study, less the draws and tables that the list does not need.
    fast = [
        m for m in LABEL_MODELS.values() if m.is_fast(True) and m.applies_to(len(labels.classes))
    ]
    rng = np.random.default_rng(1)
    optima = {model.name: find_optima(so_far, model, LabelPriors(), rng) for model in fast}
    found = {name: predict_fast([each[0] for each in own]) for name, own in optima.items()}
    elpd = pd.DataFrame({name: own.elpd for name, own in found.items()})
    by_model = {name: own.probabilities for name, own in found.items()}
    by_model[MAJORITY_VOTE] = so_far.votes.astype(float)
    weights = recommend(
        elpd, by_model, {name: {"converged": True} for name in found}, False
    ).weights
    mixed = np.average([by_model[name] for name in weights], 0, list(weights.values()))
    chances = calibrate(so_far, mixed).probabilities
    items = pd.DataFrame({"value_of_label": value_of_label(so_far, chances)})
    items = items.reindex(columns=["value_of_label", "item", "label", "n_labels", "difficulty"])
    listed = rank_for_labelling(items, chances.max(axis=1)).index.to_numpy()
    return item_scores(chances[scored], truth)["accuracy"].mean(), listed


def replay(data: Path, name: str, seed: int) -> pd.DataFrame:
    labels, scored, truth = read(data, name)
    rng, available = np.random.default_rng(seed), labels.votes.sum(axis=1)
    turn = pd.Series(rng.random(len(labels.item))).groupby(labels.item).rank().to_numpy()
    start, batch = np.minimum(available, START), round(BATCH * (available > START).sum())
    first = accuracy_and_list(labels, turn <= start[labels.item], scored, truth)
    rows = []
    for way in ("list", "random"):
        have, (accuracy, listed) = start.copy(), first
        rows.append((way, 0, accuracy))
        for _ in range(ROUNDS):
            order = listed if way == "list" else rng.permutation(len(have))
            if not len(chosen := order[(have < available)[order]][:batch]):
                break
            have[chosen] += 1
            accuracy, listed = accuracy_and_list(labels, turn <= have[labels.item], scored, truth)
            rows.append((way, (have - start).sum(), accuracy))
    table = pd.DataFrame(rows, columns=["way", "bought", "accuracy"])
    return table.assign(round=table.groupby("way").cumcount())


def cost(curve: pd.DataFrame, goal: float) -> float:
    rising = isotonic_regression(curve["accuracy"]).x
    at = int(np.searchsorted(rising, goal).clip(1, len(rising) - 1))
    return float(np.interp(goal, rising[at - 1 : at + 1], curve["bought"].iloc[at - 1 : at + 1]))


@click.command(help=__doc__)
@data_option
@click.option("--only", type=click.Choice(list(EBCC)), multiple=True, help="Just these sets.")
@click.option("--replays", default=4, help="Orders of the labels, for each set.")
def main(data: Path, only: tuple[str, ...], replays: int) -> None:
    for name in only or EBCC:
        available = read(data, name)[0].votes.sum(axis=1)
        if available.sum() < ENOUGH * np.minimum(available, START).sum():
            click.echo(f"{name}: too few labels")
            continue
        with ProcessPoolExecutor() as pool:
            runs = pd.concat(pool.map(partial(replay, data, name), range(replays)))
        curves = runs.groupby(["way", "round"]).mean()
        listed, random = curves.loc["list"], curves.loc["random"]
        low, high = isotonic_regression(random["accuracy"]).x[[0, -1]]
        line = f"{name}: at random, {low:.3f} to {high:.3f} with {random['bought'].max():.0f} more"
        for share in GOALS:
            goal = low + share * (high - low)
            ours, theirs = cost(listed, goal), cost(random, goal)
            line += f"; {goal:.3f} takes {ours:.0f} against {theirs:.0f} ({ours / theirs - 1:+.0%})"
        click.echo(line)


if __name__ == "__main__":
    main()
