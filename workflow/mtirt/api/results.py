"""The results of a study and of its models."""

import os
from pathlib import Path

from mtirt.api.folders import FitFolder, ResultFolder, StudyFolder, Table
from mtirt.core.errors import InputError
from mtirt.core.text import suggest
from mtirt.io.records import why_not_current
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.ratings.model import MODELS

_NEEDS_GOLD = "`mtirt run` writes it for a study that sets `gold`."


class ModelResults(FitFolder):
    persons = Table("persons.csv", "Each person's trait and style, one parameter a row.")
    items = Table("items.csv", "Each item's thresholds and slope, one parameter a row.")
    ratings = Table("ratings.csv", "Every answer, with its prediction and its corrected value.")
    measures = Table("measures.csv", "The model's row of Table III, one number a row.")
    pointwise = Table("pointwise.csv", "Each answer's share of WAIC and LOO.")

    @property
    def notes(self) -> str:
        """The caveats that apply to this model on these data, as Markdown."""
        return self._file("notes.md").read_text(encoding="utf-8")


class StudyResults(StudyFolder[ModelResults]):
    _codebook = "data/codebook.json"
    _comparison = "table3.csv"
    _examined = "examined"
    _known = MODELS
    _model_class = ModelResults

    ratings = Table("data/ratings.csv", "The ratings as they were read or simulated.")
    table3 = Table("table3.csv", "The comparison of the models, one a row.")
    basic_statistics = Table("basic_statistics.csv", "Category shares and agreement.")
    style_statistics = Table("style_statistics.csv", "The numbers behind the figures.")
    category_curves = Table("category_curves.csv", "Each category's chance, by response style.")

    model_comparison = Table("model_comparison.csv", "Paired LOO differences, also per task.")
    transfer = Table("transfer.csv", "Whether style from the other tasks predicts each task.")
    style_reliability = Table("style_reliability.csv", "The reliability of each style parameter.")
    cross_validation = Table(
        "cross_validation.csv",
        "Each model's scores on held-out answers.",
        "Set `folds` in the study, and run again.",
    )

    persons = Table("persons.csv", "One row a person: scores, style, weight and flags.")
    validity = Table("validity.csv", "Each version of the scores, judged from outside.")
    corrected = Table("corrected.csv", "Every answer, corrected as `recommendation` says.")
    plausible = Table("plausible.csv", "Plausible style-free data sets.")
    item_means = Table("item_means.csv", "Each item's estimate, and its raw and corrected mean.")
    norm_correlations = Table("norm_correlations.csv", "Correlations between the tasks' norms.")
    scale_scores = Table("scale_scores.csv", "Each person's estimate, raw and corrected score.")
    scale_correlations = Table("scale_correlations.csv", "Correlations between scale scores.")
    correction_summary = Table("correction_summary.csv", "How far the ratings moved.")
    group_contrasts = Table(
        "group_contrasts.csv",
        "Each group less the reference group, in style and in traits.",
        "`mtirt run` writes it for a study that sets `group`.",
    )

    category_shares = Table("checks/category_shares.csv", "Observed and predicted shares.")
    person_rates = Table("checks/person_rates.csv", "Each person's extreme and midpoint rates.")
    person_fit = Table("checks/person_fit.csv", "Flags for careless or misfitting raters.")
    item_fit = Table("checks/item_fit.csv", "Flags for misfitting items.")
    prior_sensitivity = Table("checks/prior_sensitivity.csv", "What other priors would change.")


class LabelTables(ResultFolder):
    items = Table("items.csv", "Each item's most probable class, and the probability of each.")
    annotators = Table("annotators.csv", "Each annotator's accuracy.")


class LabelModelResults(LabelTables, FitFolder):
    confusion = Table("confusion.csv", "Each annotator's chance of each label, by true class.")
    prevalence = Table("prevalence.csv", "The share of each class.")
    coefficients = Table("coefficients.csv", "The regression of difficulty on the predictors.")
    pointwise = Table("pointwise.csv", "How well each item is predicted when it is left out.")
    vote_check = Table("vote_check.csv", "Observed and predicted votes per item.")


class LabelStudyResults(LabelTables, StudyFolder[LabelModelResults]):
    _codebook = "data/label_codebook.json"
    _comparison = "comparison.csv"
    _examined = "leading"
    _known = LABEL_MODELS
    _model_class = LabelModelResults

    labels = Table("data/labels.csv", "The labels as they were read or simulated.")
    comparison = Table("comparison.csv", "The models' scores on items that are left out.")
    needs_label = Table("needs_label.csv", "The items, ranked by their need of another label.")
    gold_scores = Table("gold_scores.csv", "Each result's scores against gold.", _NEEDS_GOLD)
    gold_calibration = Table(
        "gold_calibration.csv",
        "Stated probabilities beside the shares that are right.",
        _NEEDS_GOLD,
    )

    @property
    def majority_vote(self) -> LabelTables:
        """The baseline, which has no fit."""
        return LabelTables(self.path / MAJORITY_VOTE)


def open_study(folder: str | os.PathLike[str]) -> StudyResults | LabelStudyResults:
    """Open a study's folder, such as "results/films". Files are read when they are asked for."""
    path = Path(folder).expanduser().resolve()
    kinds = (StudyResults, LabelStudyResults)
    if found := [kind for kind in kinds if (path / kind._codebook).is_file()]:
        # A name may have served for both kinds of study; the current or else later one counts.
        current = [kind for kind in found if not why_not_current(path, kind._codebook)]
        return max(current or found, key=lambda k: (path / k._codebook).stat().st_mtime)(path)
    near = path if path.is_dir() else path.parent
    studies = sorted(
        {file.parents[1].name for kind in kinds for file in near.glob(f"*/{kind._codebook}")}
    )
    advice = (
        f"Name one of the studies in {near}. {suggest(path.name, studies)}"
        if studies
        else "Name the folder results/<study> that `mtirt run` wrote."
    )
    raise InputError(f"{path} holds no study's results. {advice}")
