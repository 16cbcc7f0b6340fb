"""How far a correction moved the ratings, their order and the raters' agreement, in sentences."""

from typing import Literal

import numpy as np
import pandas as pd

from mtirt.decide.caveats import PRIORS_ZERO
from mtirt.report.number_format import percent
from mtirt.report.ratings.changes import rank_agreement
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.wording import extent, quoted_list

_VISIBLE = 0.005  # a smaller change of an ICC prints as 0.00
_NOTABLE_SHIFT = 0.1  # scale points
_RANKED = {"items": ("item_means.csv", "task"), "persons": ("scale_scores.csv", "scale")}


class Movement:
    """A sentence is empty where there is nothing to say."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.tasks = self._where_corrected("correction_summary.csv").dropna(
            subset="mean_absolute_change"
        )
        self._iccs = self.tasks.dropna(subset=["icc_raw", "icc_corrected"]).set_index("task")
        change = self._iccs["icc_corrected"] - self._iccs["icc_raw"]
        self.rose, self.fell = change[change >= _VISIBLE], change[change <= -_VISIBLE]

    def _where_corrected(self, file: str) -> pd.DataFrame:
        table = self._results.table(file)
        return table[~table["task"].isin(self._results.decision.withheld)]

    @property
    def subject(self) -> str:
        return "The corrected tasks' ratings" if self._results.decision.withheld else "Ratings"

    @property
    def size(self) -> str:
        """Points of scales of different lengths are not averaged."""
        sizes, results = self.tasks["mean_absolute_change"], self._results
        unit = "scale points" if results.scored_as_given else "categories"
        unlike = len({task.n_categories for task in results.dataset.tasks}) > 1
        if unlike and sizes.round(2).nunique() > 1:
            return f"{extent(sizes)} {unit} on average, depending on the task"
        return f"{np.average(sizes, weights=self.tasks['n_ratings']):.2f} {unit} on average"

    @property
    def share(self) -> str:
        tasks = self.tasks
        share = float(np.average(tasks["share_moved"], weights=tasks["n_ratings"]))
        some = percent(share, 0).capitalize() if share else "None"
        unit = "point" if self._results.scored_as_given else "category"
        text = f"{some} of the ratings moved by half a {unit} or more"
        net = tasks.loc[tasks["mean_change"].abs().idxmax()]
        if abs(shift := net["mean_change"]) < _NOTABLE_SHIFT:
            return f"{text}."
        way = "rose" if shift > 0 else "fell"
        most = ", the most of any task" * (len(tasks) > 1)
        link = "and" if share else "but"
        mean = f"the mean of {quoted_list([net['task']])} {way} by {abs(shift):.2f}{most}"
        return f"{text}, {link} {mean}."

    def order(self, whose: Literal["items", "persons"]) -> str:
        file, by = _RANKED[whose]
        rho = rank_agreement(self._where_corrected(file), by).dropna()
        if rho.empty:
            return ""
        # A changed order never reads as 1.
        shown = extent(rho.mask(rho.between(0.999, 1 - 1e-12), 0.999), 3)
        return f"The {whose}' raw and corrected ranks correlate {shown}."

    @property
    def agreement(self) -> str:
        rose, fell, iccs = self.rose, self.fell, self._iccs
        if iccs.empty:
            return ""
        if rose.empty and fell.empty:
            where = self._where(iccs.index) if len(iccs) < len(self.tasks) else ""
            return f"Agreement between raters (ICC) hardly changed{where}."
        parts = [f"fell by {extent(-fell)}{self._where(fell.index)}"] if len(fell) else []
        if len(rose):
            parts.append(f"rose by {extent(rose)}{self._where(rose.index)}")
        text = f"Agreement between raters (ICC) {', and '.join(parts)}"
        if rose.empty:
            return f"{text}."
        # `corrected` is an average, and that smoothing alone can raise an ICC.
        smoothed = rose.index[(iccs["icc_plausible"] <= iccs["icc_raw"])[rose.index]]
        if len(smoothed):
            where = self._where(smoothed) if len(smoothed) < len(rose) else ""
            return f"{text}; the rise{where} vanishes in the unsmoothed plausible sets."
        return f"{text}; a rise is no proof of a better correction."

    @property
    def zero(self) -> str:
        return PRIORS_ZERO if self._results.study["priors"] == "paper" else ""

    def _where(self, names: pd.Index) -> str:
        if len(names) < len(self.tasks):
            return f" in {quoted_list(names)}"
        every = " in every corrected task" if self._results.decision.withheld else " in every task"
        return every * (len(self.tasks) > 1)
