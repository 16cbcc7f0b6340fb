"""The job that draws a label study's figures."""

from pathlib import Path

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide.recommendation import (
    DAWID_SKENE,
    STACKED,
    LabelRecommendation,
    is_converged,
)
from mtirt.labels.decide.tables import read_diagnostics, read_table
from mtirt.labels.report.confusion_figure import confusion_figure
from mtirt.labels.report.difficulty_figure import difficulty_figure
from mtirt.labels.report.votes_figure import votes_figure
from mtirt.report.comparison_figure import comparison_figure
from mtirt.report.figure_style import print_style, save

_OPTIMISTIC = "The stacked mixture's elpd is a little optimistic: the same items set its weights."


def draw_figures(
    labels: Path,
    codebook: Path,
    recommendation: Path,
    items: Path,
    annotators: Path,
    confusion: dict[str, Path],
    vote_check: dict[str, Path],
    diagnostics: dict[str, Path],
    figures: dict[str, Path],
    comparison: Path | None = None,
) -> None:
    data = LabelData.read(labels, codebook)
    decision = LabelRecommendation.read(recommendation)
    fits = read_diagnostics(diagnostics)
    # The leading model comes first, since the report's words on the votes are about it.
    in_result = (decision.leading, *decision.weights)
    other = next((model for model in in_result if model != DAWID_SKENE), DAWID_SKENE)
    checks = {
        model: read_table(vote_check[model]).assign(converged=is_converged(fits[model]))
        for model in (other, DAWID_SKENE)
    }
    matrices, people = (
        read_table(file).replace({"annotator": data.aliases})
        for file in (confusion[decision.leading], annotators)
    )
    with print_style():
        drawn = {
            "confusion": confusion_figure(matrices, people, data.classes, decision.leading),
            "difficulty": difficulty_figure(read_table(items), decision),
            "votes": votes_figure(checks, data),
        }
        if comparison:
            compared = read_table(comparison)
            remarks = [_OPTIMISTIC] if STACKED in set(compared["model"]) else []
            drawn["model_comparison"] = comparison_figure(compared, "item", remarks)
        for name, figure in drawn.items():
            save(figure, figures[f"{name}_pdf"], figures[f"{name}_png"])
