"""The results of a label study and of its models."""

from mtirt.api.model import FitFolder
from mtirt.api.study_folder import StudyFolder
from mtirt.api.tables import ResultFolder, Table
from mtirt.labels.models import LABEL_MODELS, MAJORITY_VOTE

_NEEDS_GOLD = "`mtirt run` writes it for a study that sets `gold`."


class LabelTables(ResultFolder):
    _text_columns = (
        "item",
        "annotator",
        "predictor",
        "bin",
        "label",
        "class",
        "true_class",
        "truth",
    )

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
