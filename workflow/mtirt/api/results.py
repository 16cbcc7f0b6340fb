"""The results of a study and of its models."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mtirt.api.folders import FitFolder, ResultFolder, StudyFolder, Table
from mtirt.core.errors import InputError
from mtirt.core.outputs import MODEL
from mtirt.core.text import suggest
from mtirt.io.records import why_not_current
from mtirt.labels import outputs as label_outputs
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.pipeline.files import LABELS, RATINGS
from mtirt.ratings import outputs as rating_outputs
from mtirt.ratings.model import MODELS

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mtirt.api.scoring import NewScores
    from mtirt.io.formats.frames import Data
    from mtirt.pipeline.figures import Drawings


class ModelResults(FitFolder):
    """One rating model's fit, as `StudyResults.model` returns it."""

    _outputs = rating_outputs.OUTPUTS

    persons = Table("persons.csv")
    items = Table("items.csv")
    ratings = Table("ratings.csv")
    measures = Table("measures.csv")
    pointwise = Table("pointwise.csv")

    @property
    def notes(self) -> str:
        """The caveats that apply to this model on these data, as Markdown."""
        return self._file("notes.md").read_text(encoding="utf-8")


class StudyResults(StudyFolder[ModelResults]):
    """A rating study, as `fit` and `open_study` return it. Each table is read on access.

    Examples
    --------
    >>> study.recommendation["reason"]
    >>> study.scale_scores
    >>> study.model("mtGPCM_RSt").persons
    """

    _outputs = rating_outputs.OUTPUTS
    _codebook = RATINGS[1]
    _comparison = "table3.csv"
    _examined = "examined"
    _known = MODELS
    _model_class = ModelResults

    ratings = Table("data/ratings.csv")
    table3 = Table("table3.csv")
    basic_statistics = Table("basic_statistics.csv")
    style_statistics = Table("style_statistics.csv")
    category_curves = Table("category_curves.csv")

    model_comparison = Table("model_comparison.csv")
    transfer = Table("transfer.csv")
    style_reliability = Table("style_reliability.csv")
    cross_validation = Table("cross_validation.csv")

    persons = Table("persons.csv")
    validity = Table("validity.csv")
    corrected = Table("corrected.csv")
    plausible = Table("plausible.csv")
    item_means = Table("item_means.csv")
    norm_correlations = Table("norm_correlations.csv")
    scale_scores = Table("scale_scores.csv")
    scale_correlations = Table("scale_correlations.csv")
    correction_summary = Table("correction_summary.csv")
    scale_reliability = Table("scale_reliability.csv")

    group_contrasts = Table("group_contrasts.csv")
    group_means = Table("group_means.csv")
    group_tests = Table("group_tests.csv")
    group_pairs = Table("group_pairs.csv")
    group_item_means = Table("group_item_means.csv")
    dif = Table("dif.csv")
    covariate_effects = Table("covariate_effects.csv")

    category_shares = Table("checks/category_shares.csv")
    person_rates = Table("checks/person_rates.csv")
    person_fit = Table("checks/person_fit.csv")
    item_fit = Table("checks/item_fit.csv")
    drift = Table("checks/drift.csv")
    prior_sensitivity = Table("checks/prior_sensitivity.csv")

    def score(self, frame: Data | Sequence[Data]) -> NewScores:
        """Correct and score new persons, with the study's items and population, and no refit.

        Parameters
        ----------
        frame
            Their answers, laid out as the study's were; or the path of a file, or several.

        Raises
        ------
        InputError
            For an item or group that the study lacks, or an answer that is off its scale.

        Examples
        --------
        >>> new = study.score(pd.read_csv("wave2.csv"))
        >>> new.scale_scores[["person", "scale", "estimate"]]
        """
        from mtirt.api.scoring import score

        self.recommendation  # noqa: B018 - it warns of a fit that did not converge
        return score(self._files(), self.provenance["config"], frame)

    def _drawings(self) -> Drawings:
        from mtirt.pipeline.figures import RATING_FIGURES

        return RATING_FIGURES


class LabelTables(ResultFolder):
    _outputs = label_outputs.OUTPUTS
    _prefix = f"{MODEL}/"

    items = Table("items.csv")
    annotators = Table("annotators.csv")


class LabelModelResults(LabelTables, FitFolder):
    """One annotator model's fit, as `LabelStudyResults.model` returns it."""

    confusion = Table("confusion.csv")
    prevalence = Table("prevalence.csv")
    coefficients = Table("coefficients.csv")
    pointwise = Table("pointwise.csv")
    vote_check = Table("vote_check.csv")


class LabelStudyResults(LabelTables, StudyFolder[LabelModelResults]):
    """A label study, as `fit_labels` and `open_study` return it. Each table is read on access.

    Examples
    --------
    >>> study.items[["item", "label"]]
    >>> study.model("dawid_skene").confusion
    """

    _prefix = ""
    _codebook = LABELS[1]
    _comparison = "comparison.csv"
    _examined = "leading"
    _known = LABEL_MODELS
    _model_class = LabelModelResults

    labels = Table("data/labels.csv")
    comparison = Table("comparison.csv")
    needs_label = Table("needs_label.csv")
    gold_scores = Table("gold_scores.csv")
    gold_calibration = Table("gold_calibration.csv")

    @property
    def majority_vote(self) -> LabelTables:
        """The baseline, which has no fit."""
        return LabelTables(self.path / MAJORITY_VOTE)

    def _drawings(self) -> Drawings:
        from mtirt.pipeline.figures import LABEL_FIGURES

        return LABEL_FIGURES


def open_study(folder: str | os.PathLike[str]) -> StudyResults | LabelStudyResults:
    """Open a study's results. Files are read when they are asked for.

    Parameters
    ----------
    folder
        The folder `<results>/<study>` of a run, or the `results` of `fit` or `fit_labels`.

    Examples
    --------
    >>> study = mtirt.open_study("results/films")
    >>> study.corrected
    """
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
