"""Set every version of the scores against held-out raters and the study's criterion."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mtirt.data.dataset import read_own_csv
from mtirt.decide.recommendation import Recommendation
from mtirt.norms.validity import COLUMNS, VERSIONS, judge
from mtirt.predict.tables import write_flagged

_TEXT = ("scale", "criterion")


def write_validity(
    recommendation: Path,
    held_out: Path,
    item_means: Path,
    scale_scores: Path,
    output: Path,
    criterion: Path | None = None,
) -> None:
    advice = Recommendation.read(recommendation)
    tables = [read_own_csv(held_out, _TEXT)[COLUMNS]]
    if criterion:
        values = read_own_csv(criterion, _TEXT)
        if values["person"].notna().any():
            scores = read_own_csv(scale_scores, _TEXT)
            tables += _judged("person", scores.assign(task=scores["scale"]), values, ["person"])
        else:
            tables += _judged("item", read_own_csv(item_means), values, ["task", "item"])
    table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
    # Only a correction that was applied rests on the sampler.
    write_flagged(table, advice.converged or not advice.model, advice.simulated, output)


def _judged(
    level: str, scores: pd.DataFrame, values: pd.DataFrame, keys: list[str]
) -> Iterator[pd.DataFrame]:
    for name, criterion in values.groupby("criterion", sort=False):
        both = scores[[*dict.fromkeys([*keys, "task"]), *VERSIONS]].merge(
            criterion[[*keys, "value"]]
        )
        for task, own in both.groupby("task", sort=False):
            versions = {version: own[[version]].to_numpy() for version in VERSIONS}
            found = judge(versions, own[["value"]].to_numpy(), signed=False)
            yield found.assign(level=level, task=task, criterion=name)[COLUMNS]
