"""A study's figures, drawn from its files. The jobs save them, and `open_study` returns them."""

from collections.abc import Callable, Iterable, Mapping

from matplotlib.figure import Figure

from mtirt.core.outputs import figure_files
from mtirt.labels.decide import STACKED, is_converged
from mtirt.labels.model import DAWID_SKENE
from mtirt.labels.report import figures as labels
from mtirt.pipeline.files import RATINGS, Files
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.paper.figures import fig2, fig3
from mtirt.ratings.paper.statistics import read_statistics
from mtirt.ratings.report import figures as ratings
from mtirt.ratings.report import group_figures as groups
from mtirt.render.comparison import comparison_figure
from mtirt.render.figures import print_style, save

Drawings = Mapping[str, Callable[[Files], Figure]]
_OF_CORRECTED = ["task", "rating", "corrected", "model", "converged", "simulated", "method"]
_OPTIMISTIC = "The stacked mixture's elpd is a little optimistic: the same items set its weights."


def save_figures(drawings: Drawings, names: Iterable[str], files: Files) -> None:
    with print_style():
        for name in names:
            save(drawings[name](files), *files.at(*figure_files(name)))


def _tasks(files: Files) -> list[Task]:
    return [Task(**task) for task in files.record(RATINGS[1])["tasks"]]


def _simulated(files: Files) -> bool:
    return bool(files.record(RATINGS[1])["simulated"])


def _rating_models(files: Files) -> Figure:
    compared = files.table("model_comparison.csv")
    return comparison_figure(compared[compared["task"].isna()], "answer")


RATING_FIGURES: Drawings = {
    "validity": lambda f: ratings.validity_figure(f.table("validity.csv"), _simulated(f)),
    "model_comparison": _rating_models,
    "category_curves": lambda f: ratings.curves_figure(
        f.table("category_curves.csv"), _tasks(f), _simulated(f)
    ),
    "raw_corrected": lambda f: ratings.movement_figure(
        f.table("corrected.csv", _OF_CORRECTED.__contains__), _tasks(f)
    ),
    "groups": lambda f: groups.group_figure(f.table("group_contrasts.csv"), _simulated(f)),
    "group_styles": lambda f: groups.styles_figure(f.table("group_means.csv"), _simulated(f)),
    "covariates": lambda f: groups.covariates_figure(f.table("covariate_effects.csv")),
    "category_shares": lambda f: ratings.shares_figure(f.table("checks/category_shares.csv")),
    "person_rates": lambda f: ratings.rates_figure(
        f.table("checks/person_rates.csv"), f.table("checks/category_shares.csv")
    ),
    "fig2": lambda f: fig2(read_statistics(f["style_statistics.csv"])),
    "fig3": lambda f: fig3(
        read_statistics(f["style_statistics.csv"]), f.table("mtGPCM_RSt/persons.csv")
    ),
}


def _confusion(files: Files) -> Figure:
    data, leading = files.labels(), files.label_recommendation().leading
    matrices, annotators = (
        files.table(name).replace({"annotator": data.aliases})
        for name in (f"{leading}/confusion.csv", "annotators.csv")
    )
    return labels.confusion_figure(matrices, annotators, data.classes, leading)


def _votes(files: Files) -> Figure:
    advice = files.label_recommendation()
    # The leading model comes first, since the report's words on the votes are about it.
    other = next((m for m in (advice.leading, *advice.weights) if m != DAWID_SKENE), DAWID_SKENE)
    checks = {
        model: table.assign(converged=is_converged(files.diagnostics(model)))
        for model, table in files.tables((other, DAWID_SKENE), "vote_check.csv").items()
    }
    return labels.votes_figure(checks, files.labels())


def _label_models(files: Files) -> Figure:
    compared = files.table("comparison.csv")
    return comparison_figure(compared, "item", [_OPTIMISTIC] * (STACKED in set(compared["model"])))


LABEL_FIGURES: Drawings = {
    "confusion": _confusion,
    "difficulty": lambda f: labels.difficulty_figure(
        f.table("items.csv"), f.label_recommendation()
    ),
    "votes": _votes,
    "model_comparison": _label_models,
    "calibration": lambda f: labels.calibration_curve(
        f.table("gold_calibration.csv"), f.table("gold_scores.csv")
    ),
}
