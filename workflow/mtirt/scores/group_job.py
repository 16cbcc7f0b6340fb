"""Write each group's differences from the reference group."""

from dataclasses import asdict, fields, replace
from pathlib import Path

import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import Recommendation
from mtirt.fit.posterior import open_posterior
from mtirt.models import MODELS, style_free_rival
from mtirt.own_csv import write_csv
from mtirt.predict.correction import RemoveShift
from mtirt.predict.tables import read_converged
from mtirt.scores.applied import Applied
from mtirt.scores.group_pairs import SAME_ITEMS, Contrast, GroupPairs
from mtirt.scores.group_parameters import style_contrasts, trait_contrasts
from mtirt.scores.group_scores import rate_contrasts, score_contrasts

_SHRUNK = "the fit has no group means, so part of a difference in style can remain"
_WITHHELD = "the correction was withheld in this task, so any difference in style remains"


def write_group_contrasts(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    predictions: dict[str, Path],
    diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    seed: int,
    reference_group: str | None,
    output: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    groups = GroupPairs(dataset, reference_group)
    advice = Recommendation.read(recommendation)
    applied = Applied.read(
        dataset, advice, posteriors, predictions, diagnostics, remove_shift, seed
    )
    model = advice.model or "none"
    counted = [
        *score_contrasts(dataset, groups, applied.versions, model),
        *rate_contrasts(dataset, groups, applied.versions, model),
    ]
    task_of = dict(zip(dataset.traits["trait"], dataset.traits["task"], strict=True))
    counted = [
        _with_note(replace(row, model="none"), _WITHHELD)
        if row.model and task_of.get(row.scale, row.scale) in advice.withheld
        else row
        for row in counted
    ]
    if advice.model and not _has_group_means(posteriors[advice.model]):
        counted = [_with_note(row, _SHRUNK) if row.model == model else row for row in counted]
    flagged = [(row, applied.converged if row.model else None) for row in counted]

    for name in filter(None, (style_free_rival(advice.examined, posteriors), advice.examined)):
        with open_posterior(posteriors[name]) as tree:
            fitted = dataset, groups, tree["posterior"].to_dataset(), MODELS[name]
            rows = [
                *trait_contrasts(*fitted),
                *style_contrasts(*fitted, tree.attrs["style_weights"]),
            ]
        converged = read_converged(diagnostics[name])
        flagged += [(row, converged) for row in rows]

    columns = [field.name for field in fields(Contrast)]
    table = pd.DataFrame([asdict(row) for row, _ in flagged], columns=columns)
    table.insert(columns.index("note"), "estimable", table["difference"].notna())
    table = table.assign(
        assumption=SAME_ITEMS,
        converged=[converged for _, converged in flagged],
        simulated=dataset.simulated,
    )
    write_csv(table, output, float_format="%.10g")


def _has_group_means(posterior: Path) -> bool:
    with open_posterior(posterior) as tree:
        return "group_theta" in tree["posterior"]


def _with_note(row: Contrast, note: str) -> Contrast:
    return replace(row, note="; ".join(filter(None, [row.note, note])))
