"""One number with what it describes, and the long table in which measures are stored."""

import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import pandas as pd

from mtirt.own_csv import read_csv, write_csv

TEXT_COLUMNS = ("statistic", "model", "task", "other_model", "other_task", "note")


@dataclass(frozen=True, kw_only=True)
class Statistic:
    """A value that the design cannot support is NaN, and `note` then says why."""

    statistic: str
    model: str = ""
    task: str = ""
    other_model: str = ""
    other_task: str = ""
    value: float = math.nan
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    n: int | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.value) and not self.note:
            raise ValueError(f"{self.statistic} has neither a finite value nor a note saying why")


def write_statistics(
    statistics: list[Statistic], converged: dict[str, bool] | None, simulated: bool, path: Path
) -> None:
    """A row is `converged` when every fit that it uses is. None: the table uses no fit."""
    columns = [field.name for field in fields(Statistic)]
    table = pd.DataFrame(map(asdict, statistics), columns=columns).astype({"n": "Int64"})
    if converged is not None:
        table["converged"] = [
            all(converged[model] for model in (row.model, row.other_model) if model)
            for row in statistics
        ]
    write_csv(table.assign(simulated=simulated), path)


def read_statistics(path: Path) -> pd.DataFrame:
    """Read what `write_statistics` wrote. Absent text is "", and an absent number NaN."""
    text = dict.fromkeys(TEXT_COLUMNS, str)
    table = read_csv(path, dtype=text)
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))
