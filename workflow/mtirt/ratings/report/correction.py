"""What the correction did to the ratings, to the conclusions, and to groups' differences."""

from typing import Literal

import numpy as np
import pandas as pd

from mtirt.core.text import counted
from mtirt.ratings.report.recommendation import PRIORS_ZERO
from mtirt.ratings.report.results import (
    Results,
    extent,
    interval_columns,
    quoted_list,
    table_of,
)
from mtirt.ratings.scores.means import ICC_CAVEAT
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Column,
    Details,
    Heading,
    Paragraph,
    Picture,
    Section,
    Tone,
)
from mtirt.render.wording import fixed, listing, percent, sentences

LOST, GAINED, REVERSED = "now includes zero", "now excludes zero", "changes sign"
SIGNIFICANCE_CAUTION = (
    "A change in significance need not itself be significant, so compare the estimates."
)
_FEWEST_RANKED = 3
_VISIBLE = 0.005  # a smaller change of an ICC prints as 0.00
_NOTABLE_SHIFT = 0.1  # scale points
_RANKED = {"items": ("item_means.csv", "task"), "persons": ("scale_scores.csv", "scale")}
_CORRELATION, _DIFFERENCE = "correlation", "group difference"
_IN_WORDS = {
    LOST: "lost significance",
    GAINED: "became significant",
    REVERSED: "became significant in the opposite direction",
}
_QUESTION = "How much did the ratings and the conclusions change?"
_MOST_SENTENCES = 3
_MOVED, _ICC = "Change in scale points", "Agreement between raters (ICC)"
_MOVEMENT = {
    "task": Column("Task"),
    "mean_absolute_change": Column("Mean size", 2, group=_MOVED),
    "mean_change": Column("Net", 2, group=_MOVED),
    "largest_change": Column("Largest", 2, group=_MOVED),
    "percent_moved": Column("% moved", 1),
    "rho": Column("Item order ρ", 3),
    "icc_raw": Column("Raw", 3, group=_ICC),
    "icc_corrected": Column("Corrected", 3, group=_ICC),
    "icc_plausible": Column("Plausible", 3, group=_ICC),
    "icc_z": Column("z-scores", 3, group=_ICC),
}


def rank_agreement(means: pd.DataFrame, by: str) -> pd.Series:
    """Spearman's rho of `raw` with `corrected` in each `by`; NaN where there is no order."""
    both = means.dropna(subset=["raw", "corrected"])
    ranks = both.groupby(by, sort=False)[["raw", "corrected"]].rank()
    found = {
        name: part["raw"].corr(part["corrected"])
        for name, part in ranks.groupby(both[by], sort=False)
        if len(part) >= _FEWEST_RANKED and part.nunique().min() > 1
    }
    return pd.Series(found, dtype=float).reindex(means[by].unique())


def with_interval_change(table: pd.DataFrame) -> pd.DataFrame:
    """Add `compared`, true where both intervals exist, and `change`, how they lie beside zero."""
    ends = [f"{version}_{end}" for version in ("raw", "corrected") for end in ("low", "high")]
    compared = table[ends].notna().all(axis=1)
    before, after = (
        (table[f"{version}_low"] > 0).astype(int) - (table[f"{version}_high"] < 0)
        for version in ("raw", "corrected")
    )
    cases = [~compared | (before == after), after == 0, before == 0]
    return table.assign(compared=compared, change=np.select(cases, ["", LOST, GAINED], REVERSED))


def correlations(results: Results) -> pd.DataFrame:
    return with_interval_change(results.table("scale_correlations.csv"))


def paired_contrasts(contrasts: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """One row for each measure, scale and group, with raw and corrected side by side."""
    rows = contrasts[contrasts["measure"].isin(measures)]
    keys = ["measure", "scale", "group", "reference", "n_persons", "n_reference"]
    raw, corrected = (
        rows.loc[rows["version"] == version, [*keys, "difference", "low", "high", "note"]].rename(
            columns={"difference": version}
            | {name: f"{version}_{name}" for name in ("low", "high", "note")}
        )
        for version in ("raw", "corrected")
    )
    paired = raw.merge(corrected, on=keys)
    note = paired["corrected_note"].where(paired["corrected_note"] != "", paired["raw_note"])
    return with_interval_change(paired.assign(note=note))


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
        unlike = len({task.high - task.low for task in results.dataset.tasks}) > 1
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
        if any(task.slider for task in self._results.dataset.tasks):
            text += " (on a slider, by a twentieth of its range)"
        points = tasks["task"].map({each.name: each.point for each in self._results.dataset.tasks})
        sizes = tasks["mean_change"].abs() / points
        net = tasks.loc[sizes.idxmax()]
        shift = net["mean_change"]
        if sizes.max() < _NOTABLE_SHIFT:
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


class Conclusions:
    """Only those count that have a raw and a corrected interval, and a scale that was corrected."""

    def __init__(self, results: Results) -> None:
        found = {_CORRELATION: correlations(results)}
        if results.contrasts is not None:
            found[_DIFFERENCE] = paired_contrasts(results.contrasts, ["scale_score"])
        traits = results.dataset.traits
        unchanged = list(traits.loc[traits["task"].isin(results.decision.withheld), "trait"])
        self._compared = {}
        for noun, rows in found.items():
            touched = ~rows.filter(["scale", "other_scale"]).isin(unchanged).all(axis=1)
            if len(kept := rows[rows["compared"] & touched]):
                self._compared[noun] = kept
        self._reference = found[_DIFFERENCE]["reference"][:1] if _DIFFERENCE in found else []
        self._among = " of a corrected scale" * bool(unchanged)
        self._crossed = {
            noun: rows[rows["change"] != ""]
            for noun, rows in self._compared.items()
            if (rows["change"] != "").any()
        }

    @property
    def headline(self) -> str:
        if not self._compared:
            return ""
        if not self._crossed:
            return f"No {' or '.join(self._compared)}{self._among} changed in significance."
        sizes = {noun: len(rows) for noun, rows in self._compared.items()}
        parts = [
            f"{len(rows):,} of {counted(sizes[noun], noun)}" if sizes[noun] > 1 else f"the {noun}"
            for noun, rows in self._crossed.items()
        ]
        each = f", each being one scale in one group against {quoted_list(self._reference)}"
        several = _DIFFERENCE in self._crossed and sizes[_DIFFERENCE] > 1
        return f"Significance changed for {listing(parts)}{each * several}."

    @property
    def example(self) -> str:
        """Give the largest change in significance, of a group difference if there is one."""
        if not self._crossed:
            return ""
        noun, rows = list(self._crossed.items())[-1]
        row = _largest(rows)
        return (
            f"The {_name(row, noun)} went {_move(row)} and {_IN_WORDS[row['change']]}; compare "
            "the estimates, since a change in significance need not itself be significant."
        )

    @property
    def in_full(self) -> list[str]:
        return [self._of_kind(noun, rows) for noun, rows in self._compared.items()]

    def _of_kind(self, noun: str, rows: pd.DataFrame) -> str:
        row = _largest(rows)
        significant = not row["raw_low"] <= 0 <= row["raw_high"]
        same = "stayed significant" if significant else "stayed non-significant"
        went = f"went {_move(row)}, and {_IN_WORDS.get(row['change'], same)}."
        if len(rows) == 1:
            return f"The {_name(row, noun)} {went}"
        counts = rows["change"].value_counts()
        kinds = [f"{counts[kind]:,} {words}" for kind, words in _IN_WORDS.items() if kind in counts]
        return (
            f"Of {counted(len(rows), noun)}, {listing(kinds) or 'none changed in significance'} at "
            f"the 5% level. The {_name(row, noun)} moved most: it {went}"
        )


def _largest(rows: pd.DataFrame) -> pd.Series:
    return rows.iloc[int((rows["corrected"] - rows["raw"]).abs().argmax())]


def _name(row: pd.Series, noun: str) -> str:
    if noun == _CORRELATION:
        return (
            f"correlation of {quoted_list([row['scale']])} with {quoted_list([row['other_scale']])}"
        )
    group, reference, scale = (quoted_list([row[name]]) for name in ("group", "reference", "scale"))
    return f"difference in {scale} ({group} less {reference})"


def _move(row: pd.Series) -> str:
    return f"from {fixed(row['raw'], 2)} to {fixed(row['corrected'], 2)}"


def change_answer(results: Results) -> Answer:
    model = results.decision.model
    if model is None:
        detail = (
            "Every corrected rating equals the raw one, so the persons' scores, their correlations "
            "and any group differences still hold whatever response style the persons have."
        )
        headline = "No rating changed, because no correction was applied."
        return Answer(_QUESTION, headline, detail, "neutral", "correction")
    movement = Movement(results)
    if not results.decision.converged:
        headline = f"The changes cannot be trusted, because {model} did not converge."
        detail = f"As the fit stands, ratings moved by {movement.size}. Draw no conclusion from it."
        return Answer(_QUESTION, headline, detail, "bad", "correction")

    conclusions, n_fell, n_tasks = Conclusions(results), len(movement.fell), len(movement.tasks)
    headline = f"{movement.subject} moved by {movement.size}"
    if n_fell:
        where = f" in {n_fell} of {n_tasks} tasks" if n_fell < n_tasks else ""
        headline += f", and agreement between raters fell{where}"
    # Every warning is given. The rest fills what room they leave, and is all in the evidence.
    warnings = [movement.agreement if n_fell else "", conclusions.example, movement.zero]
    warnings = list(filter(None, warnings))
    rest = list(filter(None, [movement.share, movement.order("persons")]))
    detail = sentences(*rest[: max(1, _MOST_SENTENCES - len(warnings))], *warnings)
    tone: Tone = "caution" if conclusions.example or n_fell else "neutral"
    headline = sentences(f"{headline}.", conclusions.headline)
    return Answer(_QUESTION, headline, detail, tone, "correction")


def change_findings(results: Results) -> list[str]:
    """Say all that a correction changed, for the head of the evidence."""
    movement = Movement(results)
    found = [
        f"{movement.subject} moved by {movement.size}. {movement.share}",
        sentences(movement.order("items"), movement.order("persons")),
        movement.agreement,
        *Conclusions(results).in_full,
        movement.zero,
    ]
    return list(filter(None, found))


def correction_section(results: Results) -> Section:
    model = results.decision.model
    blocks: list[Block]
    if model is None:
        text = "No correction was applied, so the corrected ratings equal the raw ones."
        blocks = [Paragraph(text)]
    else:
        # No conclusion is drawn from a fit that failed.
        blocks = [*results.unconverged([model])] or [Bullets(change_findings(results))]
        blocks += _movement(results, model)
    blocks += [*_correlations(results), _reliability(results)]
    return Section("correction", "Raw against corrected", blocks)


def _reliability(results: Results) -> Block:
    columns = {"scale": Column("Scale"), "n_items": Column("Items", 0)}
    for name in ("raw", "corrected")[: 1 + bool(results.decision.model)]:
        columns[f"alpha_{name}"] = Column(name.capitalize(), 2, group="Cronbach's α")
    caption = (
        "Style inflates or deflates raw α. The trait's reliability is the share of its variance "
        f"that all of a person's answers reveal, under {results.label(results.decision.examined)}."
    )
    columns["reliability"] = Column("Trait's reliability", 2)
    table = table_of(caption, results.table("scale_reliability.csv"), columns)
    return Details("Reliability of the scales", [table])


def _movement(results: Results, model: str) -> list[Block]:
    tasks = results.table("correction_summary.csv")
    rho = rank_agreement(results.table("item_means.csv"), "task")
    frame = tasks.assign(percent_moved=100 * tasks["share_moved"], rho=tasks["task"].map(rho))
    caption = (
        f"What the correction with {model} did. “% moved” counts changes of half a point or more. "
        "ρ is Spearman's correlation between the items' raw and corrected means. Corrected ratings "
        "are averages and so smoother than real answers; the plausible sets are not. z-scores "
        f"within each person and task are the baseline that needs no model. {ICC_CAVEAT}."
    )
    if withheld := results.decision.withheld:
        caption += f" The correction was withheld in {quoted_list(withheld)}."
    if any(task.slider for task in results.dataset.tasks):
        caption += " On a slider, “% moved” counts changes of a twentieth of its range."
    if not results.scored_as_given:
        caption += " Where answers are binned or listed as categories, a point is one category."
    picture = Picture(
        results.files.paths["figures/raw_corrected.png"],
        f"How far {model} moved the answers of each raw rating. Above zero they were raised, and "
        "below it lowered. A long bar means that the same answer moved by different amounts.",
        "The change from raw to corrected, for each raw rating",
    )
    scores = rank_agreement(results.table("scale_scores.csv"), "scale")
    order = table_of(
        f"Spearman's correlation between the persons' raw scores and those corrected with {model}. "
        "At 1, everyone keeps their rank.",
        scores.rename_axis("scale").reset_index(name="rho"),
        {"scale": Column("Scale"), "rho": Column("Person order ρ", 3)},
    )
    return [
        picture,
        table_of(caption, frame, _MOVEMENT),
        Details("Did the persons keep their order?", [order]),
    ]


def _correlations(results: Results) -> list[Block]:
    pairs, model = correlations(results), results.decision.model
    if pairs.empty:
        return []
    columns = {
        "scale": Column("Scale"),
        "other_scale": Column("Other scale"),
        "n_persons": Column("Persons", 0),
        **interval_columns("raw", "r", "Raw", "raw_"),
    }
    caption = "Pearson's r between the persons' scores, with 95% intervals."
    if model:
        columns |= interval_columns("corrected", "r", "Corrected", "corrected_")
        caption += f" The corrected values pool the plausible sets of {model}."
    if pairs["latent"].notna().any():
        columns |= interval_columns("latent", "r", "Latent", "latent_")
        examined = results.label(results.decision.examined)
        caption += f" The latent ones are of the traits in {examined}, free of measurement error."
    if (crossed := pairs["change"] != "").any():
        columns["change"] = Column("The interval")
        caption += f" {SIGNIFICANCE_CAUTION}"
    if not pairs["compared"].all():
        caption += " A dash means too few persons with both scores, or scores that do not vary."
    return [Heading("Correlations between scales"), table_of(caption, pairs, columns, crossed)]
