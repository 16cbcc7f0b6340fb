"""How accurate and how well calibrated each result is on gold labels."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from mtirt.core.text import counted
from mtirt.labels.data.dataset import positions, read_text_csv
from mtirt.labels.data.item_files import gold_copies, read_gold
from mtirt.labels.decide import in_order
from mtirt.labels.gold import (
    MEASURES,
    RECOMMENDED,
    SMALLEST_PROBABILITY,
    SMOOTHED_VOTES,
    score_items,
    se_of_mean,
)
from mtirt.labels.model import MAJORITY_VOTE
from mtirt.labels.report.result import LabelResult, flagged_name
from mtirt.render.blocks import (
    Answer,
    Block,
    Cell,
    Column,
    Notice,
    Paragraph,
    Picture,
    Section,
    Table,
    Tone,
)
from mtirt.render.wording import fixed, percent, sentences
from mtirt.sampling.psis import STANDARD_ERRORS

NOT_SCORED = "Each item has a known label, which the fit is told, or no gold label."
_TITLE = "Scores against gold labels"
_QUESTION = "How good is the result against gold labels?"
_MOST_ENUMERATED = 16
_NOTHING = 1e-9


def gold_classes(result: LabelResult) -> pd.Series:
    """Return the gold class's name by the item's position."""
    table = read_text_csv(result.files.paths["data/gold.csv"])
    truth = table["truth"].set_axis(positions(result.data.items, table["item"]))
    return truth[truth.index >= 0]


def gold_cautions(result: LabelResult) -> list[str]:
    """A simulated annotator who is always right has copied nothing."""
    if result.data.simulated:
        return []
    return [text[0].upper() + text[1:] for text in gold_copies(result.data, gold_classes(result))]


def unused_gold_classes(result: LabelResult) -> str:
    truth, data = gold_classes(result), result.data
    if not (count := int((~truth[data.known[truth.index] < 0].isin(data.classes)).sum())):
        return ""
    return (
        f"For {counted(count, 'item')} the gold class is one that nobody used, so that no model "
        "can be right."
    )


def gold_section(result: LabelResult) -> Section:
    scores = result.table("gold_scores.csv")
    if not (n_items := int(scores["n_items"].max())):
        return Section("gold", _TITLE, [Paragraph(NOT_SCORED)])
    data = result.data
    text = (
        f"Items scored: {n_items:,} of {len(data.items):,}. "
        + "Their gold labels are the true classes of the simulation. " * data.simulated
        + "No model was chosen by these scores. To choose one by them now would make its score "
        "look better than it is."
    )
    text = sentences(text, unused_gold_classes(result))
    picture = Picture(
        result.files.paths["figures/calibration.png"],
        "Items are grouped by the probability of their chosen label. On the diagonal, labels are "
        "right as often as they claim; below it they are too confident, and above it too "
        "cautious. A bar that crosses the diagonal shows no clear fault.",
        "The share of labels that are right, against their stated probability.",
    )
    blocks: list[Block] = [*map(Notice, gold_cautions(result)), Paragraph(text), _scores(scores)]
    return Section("gold", _TITLE, [*blocks, picture, _calibration(result)])


def _scores(scores: pd.DataFrame) -> Table:
    rows: list[list[Cell]] = [
        [
            flagged_name(row["model"], row["converged"]),
            *(f"{fixed(row[name], 3)} ({fixed(row[f'{name}_se'], 3)})" for name in MEASURES),
        ]
        for _, row in scores.iterrows()
    ]
    titles = ("Accuracy (SE)", "Log loss (SE)", "Brier score (SE)")
    return Table(
        "Higher accuracy is better, and lower log loss and Brier score. A tie shares its credit. "
        "Raw vote shares can give the truth no chance at all, which log loss punishes heavily, so "
        "smoothed_votes adds one to every count. In log loss no probability counts as less than "
        f"{SMALLEST_PROBABILITY:f}. All rows score the same items, so these SEs are not those of "
        "the differences between rows.",
        [Column("Result"), *(Column(title, right=True) for title in titles)],
        rows,
        highlighted_rows=scores.index[scores["model"] == RECOMMENDED].tolist(),
    )


def _calibration(result: LabelResult) -> Table:
    bins = result.table("gold_calibration.csv")
    rows: list[list[Cell]] = [
        [
            f"{row['confidence_from']:g} to {row['confidence_to']:g}",
            *row[["n_items", "confidence", "accuracy", "low", "high"]],
        ]
        for _, row in bins[bins["model"] == RECOMMENDED].iterrows()
    ]
    columns = [
        Column("Probability"),
        Column("Items", 0),
        Column("Mean probability", 3),
        *(Column(title, 3, group="Right, 95% interval") for title in ("Share", "Low", "High")),
    ]
    return Table("The result's points in the figure, as numbers.", columns, rows)


def gold_answer(result: LabelResult) -> Answer:
    data, paths = result.data, result.files.paths
    tables = {
        RECOMMENDED: result.items,
        MAJORITY_VOTE: in_order(result.table(f"{MAJORITY_VOTE}/items.csv"), data.items),
    }
    scores = score_items(data, read_gold(paths["data/gold.csv"], data), tables)
    ours, vote, smoothed = (scores[name] for name in (RECOMMENDED, MAJORITY_VOTE, SMOOTHED_VOTES))
    if ours.empty:
        headline = "No item could be scored against gold labels."
        return Answer(_QUESTION, headline, NOT_SCORED, "neutral", "gold")

    gain = paired_difference(ours["accuracy"], vote["accuracy"])
    loss = paired_difference(ours["log_loss"], smoothed["log_loss"])
    excess = overconfidence(ours)
    sentences = [
        f"On {counted(len(ours), 'item')} with a gold label, the result is right for "
        f"{percent(ours['accuracy'].mean())} and the vote for {percent(vote['accuracy'].mean())}"
        f"{_accuracy_gap(gain)}.",
        _calibration_verdict(ours, excess),
        f"Its log loss, which punishes confident errors, is {ours['log_loss'].mean():.3f} against "
        f"{smoothed['log_loss'].mean():.3f} for smoothed vote shares: "
        f"{_verdict(loss, 'worse', 'better', 'a difference that could be chance')}"
        f"{_paired_se(loss.se, 3)}.",
        unused_gold_classes(result),
    ]
    faults = []
    if excess.clear and excess.mean > 0:
        faults.append("are too confident")
    if loss.clear and loss.mean > 0:
        faults.append("score worse than the vote's")
    accuracy = _verdict(gain, "more accurate", "less accurate", "not clearly more or less accurate")
    headline = f"On gold labels, the result is {accuracy} than majority vote"
    headline += f"; its probabilities {' and '.join(faults)}." if faults else "."
    if copied := bool(gold_cautions(result)):
        headline = f"Gold may have reached the fit. {headline}"
        sentences.append("An input of the fit repeats the gold labels, so this may be too good.")
    tone = _tone(gain, doubtful=bool(faults) or copied)
    return Answer(_QUESTION, headline, " ".join(filter(None, sentences)), tone, "gold")


@dataclass(frozen=True)
class Difference:
    mean: float
    se: float
    clear: bool


def _verdict(difference: Difference, above: str, below: str, unclear: str) -> str:
    if not difference.clear:
        return unclear
    return above if difference.mean > 0 else below


def _paired_se(se: float, decimals: int) -> str:
    return f" (paired SE {fixed(se, decimals)})" if math.isfinite(se) else ""


def _accuracy_gap(gain: Difference) -> str:
    if abs(gain.mean) < 1e-9:
        return ""
    decimals = 1 if abs(gain.mean) >= 0.01 else 2
    size, se = fixed(100 * abs(gain.mean), decimals), _paired_se(100 * gain.se, decimals)
    text = f", a {'gain' if gain.mean > 0 else 'loss'} of {size} percentage points{se}"
    return text if gain.clear else f"{text} that could be chance"


def _calibration_verdict(ours: pd.DataFrame, excess: Difference) -> str:
    verdict = _verdict(
        excess,
        "clearly above its accuracy",
        "clearly below its accuracy",
        "within chance of its accuracy",
    )
    claimed = percent(ours["confidence"].mean())
    return f"It gives its labels a mean probability of {claimed}, {verdict}."


def _tone(gain: Difference, doubtful: bool) -> Tone:
    if gain.clear and gain.mean < 0:
        return "bad"
    if doubtful:
        return "caution"
    return "good" if gain.clear else "neutral"


def paired_difference(first: pd.Series, second: pd.Series) -> Difference:
    """A clear difference is beyond 2 SEs and, where few items differ, passes an exact test too."""
    gaps = (first - second).to_numpy(float)
    mean, se = float(gaps.mean()), se_of_mean(gaps)
    differing = gaps[np.abs(gaps) > _NOTHING]
    enough = len(differing) > _MOST_ENUMERATED or _sign_flip_p(differing) < 0.05
    return Difference(mean, se, abs(mean) > STANDARD_ERRORS * se and enough)


def overconfidence(scores: pd.DataFrame) -> Difference:
    """Set the mean probability of the chosen labels against the share that are right.

    The test is exact, since a few errors are enough to refute near certainty, and an SE would hide
    that. Taking every probability for their mean can only widen the tails (Hoeffding 1956).
    """
    claimed = scores["confidence"].to_numpy(float).clip(0, 1)
    right = scores["accuracy"].to_numpy(float)
    if_calibrated, total = binom(len(right), claimed.mean()), right.sum()
    # Ties give fractions of an item, which are rounded against a finding.
    tails = if_calibrated.cdf(np.ceil(total - _NOTHING)), if_calibrated.sf(np.floor(total) - 1)
    gaps = claimed - right
    return Difference(float(gaps.mean()), se_of_mean(gaps), bool(2 * min(tails) < 0.05))


def _sign_flip_p(gaps: np.ndarray) -> float:
    sums = np.zeros(1)
    for gap in gaps:
        sums = np.concatenate([sums + gap, sums - gap])
    return float((np.abs(sums) >= abs(gaps.sum()) - _NOTHING).mean())
