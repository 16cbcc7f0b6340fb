"""The files that a rating study builds, and those that its jobs gather."""

from pathlib import Path

from mtirt.pipeline.common_files import REPORT, SUMMARY, figures, for_report, in_folders
from mtirt.pipeline.studies import (
    has_criterion,
    has_fig2,
    has_fig3,
    has_groups,
    has_own_data,
    has_paper_design,
    is_simulated,
)
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import DEFAULT_FOLDS, Study

REFERENCE_CHECKED = "data/.reference_group_checked"
CRITERION = "data/criterion.csv"
PRIOR_CHANGES = ("halved", "doubled")
EVIDENCE_FIGURES = ("validity", "category_curves", "raw_corrected", "model_comparison")
SCORE_TABLES = (
    "corrected",
    "plausible",
    "item_means",
    "scale_scores",
    "scale_correlations",
    "norm_correlations",
    "correction_summary",
)
_OF_EACH_MODEL = ("posterior.nc", "diagnostics.json", "ratings.csv", "persons.csv", "items.csv")
_CHECKS = ("category_shares", "person_rates", "person_fit", "item_fit", "prior_sensitivity")
_OF_EVERY_STUDY = (
    "table3.csv",
    "table3.md",
    "table3.tex",
    "basic_statistics.csv",
    "style_statistics.csv",
    "model_comparison.csv",
    "transfer.csv",
    "style_reliability.csv",
    "recommendation.json",
    "recommendation.md",
    *(f"{name}.csv" for name in SCORE_TABLES),
    "persons.csv",
    "validity.csv",
    "corrected.xlsx",
    *(f"checks/{name}.csv" for name in _CHECKS),
    "checks/summary.md",
    *figures("category_shares", "person_rates").values(),
    "category_curves.csv",
    *figures(*EVIDENCE_FIGURES).values(),
    REPORT,
    SUMMARY,
)
# Files that cannot even be asked for unless the condition holds.
_ONLY_IF = {
    has_fig2: [*figures("fig2").values()],
    has_fig3: [*figures("fig3").values()],
    has_groups: ["group_contrasts.csv", *figures("groups").values()],
    has_criterion: [CRITERION],
}


def targets(study: Study) -> list[str]:
    """List the files that a plain run builds."""
    files = [*_OF_EVERY_STUDY, *in_folders(study.models, _OF_EACH_MODEL)]
    files += [file for applies, more in _ONLY_IF.items() if applies(study) for file in more]
    if study.folds:
        files += ["cross_validation.csv", "cross_validation.md"]
    if study.reference_group is not None:
        files.append(REFERENCE_CHECKED)
    if has_paper_design(study):
        files += ["published_comparison.csv", "published_comparison.md"]
    return files


def leftovers(study: Study, folder: Path) -> list[Path]:
    """List what an earlier config built, and no plain run updates."""
    names = [model for model in MODELS if model not in (*study.models, *study.crashed)]
    names += [file for applies, files in _ONLY_IF.items() if not applies(study) for file in files]
    return [folder / name for name in names if (folder / name).exists()]


def report_inputs(study: Study) -> dict[str, str]:
    data = ["data/ratings.csv", "data/codebook.json"]
    if has_own_data(study):
        data.append("data/checks.txt")
    return for_report([*targets(study), *data, *in_folders(study.models, ["measures.csv"])])


def true_persons(study: Study) -> dict[str, str]:
    return {"true_persons": "data/true_persons.csv"} if is_simulated(study) else {}


def criterion(study: Study) -> dict[str, str]:
    return {"criterion": CRITERION} if has_criterion(study) else {}


def chains(study: Study, model: str) -> dict[str, str]:
    numbers = range(1, study.sampler.chains + 1)
    return {f"chains.{chain}": f"{model}/chains/chain{chain}.pickle" for chain in numbers}


def workbook_tables(study: Study) -> dict[str, str]:
    names = ["persons", "validity", *SCORE_TABLES, *["group_contrasts"] * has_groups(study)]
    return {f"tables.{name}": f"{name}.csv" for name in names}


def prior_refits() -> dict[str, str]:
    files = {"refits": "posterior.nc", "refit_diagnostics": "diagnostics.json"}
    return {
        f"{argument}.{change}": f"checks/refits/{change}/{file}"
        for argument, file in files.items()
        for change in PRIOR_CHANGES
    }


def fold_count(study: Study) -> int:
    return study.folds or DEFAULT_FOLDS


def fold_predictions(study: Study) -> dict[str, str]:
    return {
        f"predictions.{model}.{fold}": f"cross_validation/{model}/fold{fold}.csv"
        for model in study.models
        for fold in range(1, fold_count(study) + 1)
    }
