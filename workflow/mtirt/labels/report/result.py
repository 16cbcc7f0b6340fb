"""A label study's result, read once for all sections, and what several of them say."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide import LabelRecommendation, class_probabilities, in_order, is_converged
from mtirt.labels.model import LABEL_MODELS
from mtirt.render.provenance import StudyFiles
from mtirt.render.wording import fixed

# What became of an item's vote. No word holds another, so that a search finds one kind.
SAME, CHANGED, TIE_BROKEN, KNOWN, NO_VOTES = "same", "changed", "tie broken", "known", "no votes"
WITHOUT_GOLD = "No gold label had a part in this choice."


def count_repeats(data: LabelData) -> int:
    """Count the labels that an annotator gave to an item after their first."""
    return len(data.item) - len(np.unique(data.item * len(data.annotators) + data.annotator))


@dataclass(frozen=True, eq=False)
class LabelResult:
    files: StudyFiles

    def table(self, name: str) -> pd.DataFrame:
        return self.files.table(name)

    @cached_property
    def data(self) -> LabelData:
        paths = self.files.paths
        return LabelData.read(paths["data/labels.csv"], paths["data/label_codebook.json"])

    @cached_property
    def decision(self) -> LabelRecommendation:
        return LabelRecommendation.read(self.files.paths["recommendation.json"])

    @cached_property
    def diagnostics(self) -> dict[str, dict[str, Any]]:
        return self.files.diagnostics(list(LABEL_MODELS))

    def model_name(self, model: str) -> str:
        return flagged_name(model, is_converged(self.diagnostics[model]))

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return self.table("comparison.csv")

    @cached_property
    def annotators(self) -> pd.DataFrame:
        return self.table("annotators.csv")

    @cached_property
    def winners(self) -> np.ndarray:
        """By item and class of the fit: whether the class has the most votes, alone or not."""
        votes = self.data.votes
        return (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)

    @cached_property
    def items(self) -> pd.DataFrame:
        """items.csv, with the label's `probability`, the `outcome`, and the `vote` unless tied."""
        data = self.data
        items = in_order(self.table("items.csv"), data.items)
        n_winners = self.winners.sum(axis=1)
        is_label = items["label"].to_numpy(object)[:, None] == np.array(data.classes, object)
        overruled = ~(self.winners & is_label).any(axis=1)
        first = np.array(data.classes, object)[self.winners.argmax(axis=1)]
        return items.assign(
            probability=class_probabilities(items, data.all_classes).max(axis=1),
            vote=np.where(n_winners == 1, first, ""),
            outcome=np.select(
                [data.known >= 0, n_winners == 0, overruled, n_winners > 1],
                [KNOWN, NO_VOTES, CHANGED, TIE_BROKEN],
                SAME,
            ),
        )

    @property
    def inferred(self) -> pd.DataFrame:
        return self.items[self.items["outcome"] != KNOWN]

    @property
    def voted(self) -> pd.DataFrame:
        """The items on which the result and the vote can be compared."""
        return self.items[~self.items["outcome"].isin([KNOWN, NO_VOTES])]


def flagged_name(model: str, converged: bool) -> str:
    return model if converged else f"{model} (did not converge)"


def accuracy_with_interval(row: pd.Series) -> str:
    return f"{row['accuracy']:.2f} ({row['accuracy_low']:.2f} to {row['accuracy_high']:.2f})"


def annotators_in_brief(annotators: pd.DataFrame, model: str) -> str:
    guess, invert = (int(annotators[flag].sum()) for flag in ("guesses", "inverts"))
    return (
        f"Under {model}, the median accuracy is {fixed(annotators['accuracy'].median(), 2)}. "
        f"Of {len(annotators):,} annotators, flagged as guessing: {guess:,}; as inverting: "
        f"{invert:,}. These flags rest on an annotator's own labels, while priors raise the "
        "accuracy of a poor one who has few."
        + " One who seems to guess may be merely weak; `exclude` leaves annotators out."
        * (guess > 0)
        + " One who inverts swaps classes reliably. Such labels carry information: recode "
        "them, and do not drop them." * (invert > 0)
    )


def flags_of(annotators: pd.DataFrame) -> pd.Series:
    kinds = ["inverts", "guesses"]
    return pd.Series(np.select([annotators[kind] for kind in kinds], kinds, ""), annotators.index)


def thin_design(items: pd.DataFrame, n_annotators: int) -> list[str]:
    """Such fits converge as well as any, so nothing else on the page would warn of them."""
    labelled = items[items["n_labels"] > 0]
    thin = ~labelled["known"] & ((labelled["n_labels"] < 3) | (n_annotators < 3))
    if 2 * thin.sum() <= len(thin):  # a known class shows who is right, however few the labels
        return []
    if n_annotators < 3:
        fault = f"There {'is one annotator' if n_annotators == 1 else 'are two annotators'}"
    else:
        fault = "Most items have fewer than three labels"
    return [
        f"{fault}, so the labels say little about who is right. Accuracies, probabilities and the "
        "choice of model lean on the priors."
    ]
