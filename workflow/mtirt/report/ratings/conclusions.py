"""What a correction did to correlations and to differences between groups, in sentences."""

import pandas as pd

from mtirt.report.number_format import fixed
from mtirt.report.ratings import changes
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.wording import quoted_list
from mtirt.report.shared.wording import listing
from mtirt.spelling import counted

_CORRELATION, _DIFFERENCE = "correlation", "group difference"
_IN_WORDS = {
    changes.LOST: "lost significance",
    changes.GAINED: "became significant",
    changes.REVERSED: "became significant in the opposite direction",
}


class Conclusions:
    """Only those count that have a raw and a corrected interval, and a scale that was corrected."""

    def __init__(self, results: Results) -> None:
        found = {_CORRELATION: changes.correlations(results)}
        if results.contrasts is not None:
            found[_DIFFERENCE] = changes.paired_contrasts(results.contrasts, ["scale_score"])
        traits = results.dataset.traits
        unchanged = list(traits.loc[traits["task"].isin(results.decision.withheld), "trait"])
        self._compared = {}
        for noun, rows in found.items():
            touched = ~rows.filter(["scale", "other_scale"]).isin(unchanged).all(axis=1)
            if len(kept := rows[rows["compared"] & touched]):
                self._compared[noun] = kept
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
        return f"Significance changed for {listing(parts)}."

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
