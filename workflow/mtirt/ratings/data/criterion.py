"""Read a criterion: outside measures of the items or the persons, by which scores are judged."""

import re

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, Mask
from mtirt.core.errors import InputError
from mtirt.core.names import Names, is_one_off, mistyped_ids
from mtirt.core.text import fold, list_some, meaning
from mtirt.io.cells import ALWAYS_MISSING, CODE_FOR_MISSING, as_number, is_number, number_fault
from mtirt.io.files import File, open_plain, stripped
from mtirt.io.findings import Findings
from mtirt.io.sheet import name_rows
from mtirt.ratings.data.dataset import Dataset

COLUMNS = ["criterion", "person", "task", "item", "value"]
_NINES = re.compile(r"99+(\.0+)?")
_FEWEST_VALUES = 4


def read_criterion(
    name: str, dataset: Dataset, columns: dict[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each value, and the cautions. `columns` are those of the ratings."""
    headers = {role: [role, columns.get(role, role)] for role in ("person", "task", "item")}
    expected = ["criterion", *(header for each in headers.values() for header in each)]
    file = open_plain(name, "criterion", expected)
    findings = Findings()
    for note in file.sheet.notes:
        findings.note(name, note)
    found = {
        role: [at for h in each for at in file.headers.find(h)] for role, each in headers.items()
    }
    roles = {role: at[0] for role, at in found.items() if at and file.claim(at[0], role)}
    if not file.problems and set(roles) not in ({"person"}, {"item"}, {"task", "item"}):
        file.fault(
            "`criterion` needs the columns task and item, or else the column person, beside its "
            f"numbers. It has {list_some(file.headers.names)}. Rename or remove columns."
        )
    if file.problems:
        raise InputError(*file.problems)

    ids = pd.DataFrame({role: stripped(file.cells(at)) for role, at in roles.items()})
    if "task" in ids:
        tasks = Names(task.name for task in dataset.tasks)
        spelled = {text: tasks.names[at] for text in set(ids["task"]) for at in tasks.find(text)}
        ids["task"] = ids["task"].replace(spelled)
    units = pd.DataFrame({"person": dataset.persons}) if "person" in ids else dataset.items
    # Stray spaces around an id, in either file, do not count.
    kind = list(ids)[-1]
    units = units.assign(as_rated=units[kind], **{kind: units[kind].str.strip()})
    known = _known_rows(file, ids, units[list(ids)], findings)
    parts = []
    for at, header in enumerate(map(str.strip, file.headers.names)):
        if at in roles.values() or at in file.headers.find("simulated") or not header:
            continue
        if (
            file.claim(at, "criterion")
            and (values := _numbers(file, at, known, findings)) is not None
        ):
            rows = ids.assign(criterion=header, value=values)[np.isfinite(values)].drop_duplicates()
            _refuse_two_values(file, rows, list(ids), findings)
            rows = rows.merge(_judged(units, header, list(ids)))
            parts.append(rows.assign(**{kind: rows["as_rated"]}))
    findings.problems += file.problems
    if not parts and not findings.problems:
        findings.problems.append(
            f"{name}: no column has numbers for at least {_FEWEST_VALUES} of the study's "
            f"{kind}s, not all alike. Add one, or remove `criterion`."
        )
    findings.stop_at_problems()
    return pd.concat(parts).reindex(columns=COLUMNS), findings.all_cautions()


def _judged(units: pd.DataFrame, header: str, keys: list[str]) -> pd.DataFrame:
    """In a file without tasks, a column that is named after one judges that one alone."""
    if keys == ["person"]:
        return units
    own = units["task"].map(fold) == fold(header)
    return units.loc[own | (keys != ["item"] or not own.any()), ["task", "item", "as_rated"]]


def _codes(numbers: dict[str, float]) -> list[str]:
    """Return what looks like a code for no value: -99, or nines far above all the rest."""
    nines = [text for text in numbers if _NINES.fullmatch(text)]
    highest = max((value for text, value in numbers.items() if text not in nines), default=np.inf)
    far = [text for text in nines if numbers[text] > 2 * abs(highest)]
    return [*filter(CODE_FOR_MISSING.fullmatch, numbers), *far]


def _place(file: File, rows: Mask) -> str:
    return f"{file.name}, {name_rows(file.rows[rows])}"


def _known_rows(file: File, ids: pd.DataFrame, units: pd.DataFrame, findings: Findings) -> Mask:
    kind = str(ids.columns[-1])
    known = pd.MultiIndex.from_frame(ids).isin(pd.MultiIndex.from_frame(units))
    ours, strangers = (
        [": ".join(row) for row in frame.drop_duplicates().to_numpy()]
        for frame in (units, ids[~known])
    )
    if not known.any():
        raise InputError(
            f"{file.name}: none of its {kind}s ({list_some(strangers, 3) or 'it has no rows'}) is "
            f"in the ratings, which have {list_some(ours, 3)}. Write them as they are there."
        )
    if is_one_off(set(ids[kind]), list(units[kind])):
        raise InputError(
            f"{file.name}: its {kind}s count from 0, and those of the ratings from 1, so they "
            "would be joined one row off. Give the ratings a column with the same ids."
        )
    if twins := mistyped_ids(ids[kind], units[kind]):
        rows = ids[kind].isin([stranger for stranger, *_ in twins]).to_numpy()
        raise InputError(
            f"{_place(file, rows)}: these ids are not in the ratings, but look like the id beside "
            f"them: {list_some(twins)}. Write them as they are in the ratings."
        )
    if strangers:
        findings.cautions.append(
            f"{_place(file, ~known)}: left out, as the ratings have no such {kind}: "
            f"{list_some(strangers, 5)}."
        )
    return known


def _numbers(file: File, position: int, known: Mask, findings: Findings) -> Floats | None:
    """Return NaN for a missing value or a stranger's, and None for a column that cannot judge."""
    header, texts = file.headers.names[position].strip(), stripped(file.cells(position))
    missing = {meaning(code) for code in (*ALWAYS_MISSING, *file.declared_missing(position))}
    given = [text for text in pd.unique(texts[known]) if meaning(text) not in missing]
    numbers = {text: as_number(text) for text in given if is_number(text)}
    values = np.where(known, pd.Series(texts).map(numbers).to_numpy(dtype=np.float64), np.nan)
    n_numbers = np.count_nonzero(~np.isnan(values))
    codes = _codes(numbers)
    fault = number_fault(given)
    if codes and not fault:
        fault = codes, f"{list_some(codes)} looks like a code for no value. Change it"
    if 2 * n_numbers < np.count_nonzero(known & pd.Index(texts).isin(given)):
        findings.note(file.name, f"left out {header!r}, which holds text.")
    elif fault:
        place = _place(file, known & pd.Index(texts).isin(fault[0]))
        findings.problems.append(f"{place}, column {header!r}: {fault[1]}, or empty the cell.")
    elif n_numbers < _FEWEST_VALUES or len(set(numbers.values())) < 2:
        findings.note(file.name, f"left out {header!r}, which has too few values that differ.")
    else:
        return values
    return None


def _refuse_two_values(file: File, rows: pd.DataFrame, keys: list[str], findings: Findings) -> None:
    if len(torn := rows[rows.duplicated(keys, keep=False)]):
        findings.problems.append(
            f"{_place(file, np.isin(np.arange(len(file.rows)), torn.index))}: these {keys[-1]}s "
            f"have more than one {torn['criterion'].iloc[0]!r}: "
            f"{list_some(torn[keys[-1]].unique())}. Keep one row for each"
            f"{', or add a column task' * (keys == ['item'])}."
        )
