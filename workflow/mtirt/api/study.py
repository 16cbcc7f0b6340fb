"""The results of one study."""

import os
from pathlib import Path

from mtirt.api.label_study import LabelStudyResults
from mtirt.api.model import ModelResults
from mtirt.api.study_folder import StudyFolder
from mtirt.api.tables import Table
from mtirt.errors import InputError
from mtirt.models import MODELS
from mtirt.records import why_not_current
from mtirt.spelling import suggest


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
