"""A file with one row an item, such as gold, known labels or predictors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mtirt.data.files import Texts, stripped
from mtirt.data.findings import Findings
from mtirt.data.lookalikes import mistyped_ids
from mtirt.data.names import as_globs
from mtirt.data.sheet import name_rows
from mtirt.errors import InputError
from mtirt.labels.data.dataset import positions
from mtirt.labels.data.files import open_file
from mtirt.settings.study import Source
from mtirt.spelling import list_some, suggest


class ItemFile:
    """`item` has each row's position among the study's items, or -1. `key` names it in the config.

    `others` are the positions of the columns beside the item's.
    """

    def __init__(
        self,
        name: str,
        key: str,
        items: list[str],
        columns: Mapping[str, str],
        findings: Findings,
        expected: Sequence[str] = (),
    ) -> None:
        self.name, self.findings = name, findings
        wanted = list(dict.fromkeys([columns.get("item", "item"), "item"]))
        self.file = file = open_file(name, Source([name]), as_globs([*wanted, *expected]), key)
        for note in file.sheet.notes:
            findings.note(name, note)
        found = [position for header in wanted for position in file.headers.find(header)]
        if not found:
            raise InputError(
                f"{name}, header: there is no column {' or '.join(map(repr, wanted))}. "
                f"{suggest(wanted[0], file.headers.names)} Give the column of item ids that name."
            )
        if not file.claim(found[0], "item"):
            raise InputError(*file.problems)
        taken = {found[0], *file.headers.find("simulated")}
        self.others = [at for at in range(len(file.headers.names)) if at not in taken]
        self.ids = stripped(file.cells(found[0]))
        self.item = positions(items, list(self.ids))
        self._check_ids(items)

    def header(self, position: int) -> str:
        return self.file.headers.names[position].strip()

    def texts(self, position: int) -> Texts:
        """Return a column's cells, emptied where the file declares them missing."""
        texts = stripped(self.file.cells(position))
        return np.where(pd.Index(texts).isin(self.file.declared_missing(position)), "", texts)

    def place(self, rows: np.ndarray) -> str:
        return f"{self.name}, {name_rows(self.file.rows[rows])}"

    def by_item(self, values: Texts, rows: np.ndarray, what: str) -> pd.Series:
        """Index the selected rows' values by item. An item's rows must agree."""
        rows = rows & (self.item >= 0)
        pairs = pd.DataFrame({"item": self.item, "value": values})[rows].drop_duplicates()
        torn = rows & np.isin(self.item, pairs["item"][pairs["item"].duplicated()])
        if torn.any():
            self.findings.problems.append(
                f"{self.place(torn)}: these items have more than one {what}: "
                f"{list_some(pd.unique(self.ids[torn]))}. Keep one row for each."
            )
        return pairs.drop_duplicates("item").set_index("item")["value"]

    def _check_ids(self, items: list[str]) -> None:
        unmatched = self.item < 0
        if unmatched.all():
            held = f"Its ids are {list_some(self.ids, 3)}" if len(self.ids) else "It has no rows"
            raise InputError(
                f"{self.name}: no row names an item of the labels. {held}, and the labels have "
                f"{list_some(items, 3)}. Write the ids as they are in the labels."
            )
        if not unmatched.any():
            return
        if "0" in self.ids[unmatched] and items == [str(n + 1) for n in range(len(items))]:
            raise InputError(
                f"{self.name}: its items count from 0, and those of the labels from 1, so they "
                "would be joined one row off. Give the labels a column with the same ids."
            )
        if twins := mistyped_ids(self.ids, items):
            rows = pd.Index(self.ids).isin([ids[0] for ids in twins])
            raise InputError(
                f"{self.place(rows)}: these ids are not in the labels, but look like the id beside "
                f"them: {list_some(twins)}. Write them as they are in the labels."
            )
        self.findings.cautions.append(
            f"{self.place(unmatched)}: left out, as the labels have no such item: "
            f"{list_some(pd.unique(self.ids[unmatched]), 5)}."
        )
