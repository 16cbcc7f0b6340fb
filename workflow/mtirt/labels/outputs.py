"""The files of a label study. The targets, `open_study` and the captions all go by this table."""

from mtirt.core.outputs import PAGES, RECOMMENDATION, Output, figure, never
from mtirt.labels.settings import LabelsFile, LabelStudy

_NEEDS_GOLD = "`mtirt run` writes it for a study that sets `gold`."


def has_own_data(study: LabelStudy) -> bool:
    return isinstance(study.source, LabelsFile)


def has_gold(study: LabelStudy) -> bool:
    return study.gold is not None or not has_own_data(study)


OUTPUTS = [
    Output("data/labels.csv", "The labels as they were read or simulated."),
    Output("data/label_codebook.json", "The classes, items and annotators, as the fits used them."),
    Output("data/applicable_models.json", "The models that suit the classes.", wanted=never),
    Output("data/checks.txt", "The design, and cautions about the data.", possible=has_own_data),
    Output("data/gold.csv", "The gold labels as they were read.", possible=has_gold),
    Output("data/true_annotators.csv", "A simulation's annotators.", wanted=never),
    Output("data/true_items.csv", "A simulation's true items.", wanted=never),
    # Each model
    Output("{model}/posterior.nc", "The draws, with named dimensions."),
    Output("{model}/diagnostics.json", "R-hat, ESS, divergences and the sampler's settings."),
    Output("{model}/items.csv", "Each item's most probable class, and the probability of each."),
    Output("{model}/annotators.csv", "Each annotator's accuracy."),
    Output("{model}/confusion.csv", "Each annotator's chance of each label, by true class."),
    Output("{model}/prevalence.csv", "The share of each class."),
    Output("{model}/coefficients.csv", "The regression of difficulty on the predictors."),
    Output("{model}/vote_check.csv", "Observed and predicted votes per item."),
    Output("{model}/pointwise.csv", "How well each left-out item is predicted.", wanted=never),
    Output("majority_vote/items.csv", "Each item's shares of the votes."),
    Output("majority_vote/annotators.csv", "Each annotator's agreement with the vote."),
    # The result
    Output(RECOMMENDATION, "The model or mixture behind the result, and why."),
    Output(
        "comparison.csv",
        "Each model's log predictive density of left-out items (elpd; higher is better), and its "
        "weight in the recommended result. It judges the prediction of annotators' labels, not of "
        "the truth. Gold labels have no part in it.",
        "Model comparison",
    ),
    *figure(
        "model_comparison",
        "Model comparison",
        "Log predictive density of left-out items (elpd) for each model, less that of the best "
        "single one, converged models coming first. Higher is better. A difference within two "
        "standard errors of zero could be chance.",
    ),
    Output(
        "items.csv",
        "The recommended result: each item's most probable class, the probability of each class, "
        "and the chance that one more annotator mislabels it. The probabilities allow for errors "
        "that annotators share, as far as labels can show them.",
        "Items and their classes",
    ),
    Output("annotators.csv", "Each annotator's accuracy."),
    Output("needs_label.csv", "The items, ranked by their need of another label."),
    *figure(
        "confusion",
        "Confusion matrices",
        "The estimated probability of each label, given the true class: on average, and for up to "
        "nine annotators.",
    ),
    *figure(
        "difficulty",
        "Item difficulty",
        "The items by their difficulty, which is the chance that one more annotator mislabels "
        "them. The hardest are named.",
    ),
    *figure(
        "votes",
        "Predictive check: votes",
        "How each item's labels divide, as observed and as simulated from the posterior. A model "
        "that lacks the data's spread of difficulty predicts too few unanimous items and too few "
        "evenly split ones.",
    ),
    # Against gold
    Output(
        "gold_scores.csv",
        "Accuracy, log loss and Brier score against the gold labels, with standard errors, for the "
        "recommended result, each model and the baselines. Items with a known label are not "
        "scored.",
        "Scores against gold",
        has_gold,
        advice=_NEEDS_GOLD,
    ),
    Output(
        "gold_calibration.csv",
        "Stated probabilities beside the shares that are right.",
        possible=has_gold,
        advice=_NEEDS_GOLD,
    ),
    *figure(
        "calibration",
        "Calibration against gold",
        "How often the chosen class agrees with gold, against the probability that was stated for "
        "it. Accuracy below the stated probability means too much confidence.",
        has_gold,
    ),
    *PAGES,
]
# The two tables that README.txt points to.
MAIN_TABLES = {
    "items.csv": "One row an item: its most probable class, and the probability of each.",
    "annotators.csv": "One row an annotator, with their accuracy.",
}
