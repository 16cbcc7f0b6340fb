"""The section with a row for each person."""

import pandas as pd

from mtirt.report.page.blocks import Block, Bullets, Column, Paragraph, Section
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.tables import interval_columns, table_of

_SYMBOLS = {"gamma": "Style γ", "gamma_scale": "Stretch λ", "gamma_shift": "Shift δ"}
_MEANINGS = {
    "gamma": "γ is the style. A higher value favours the middle of the scale, and a lower one "
    "its ends.",
    "gamma_scale": "λ stretches the thresholds. With a higher value, answers keep closer to what "
    "is usual for each item; near 0, they hardly depend on the item.",
    "gamma_shift": "δ shifts the thresholds. A higher value means higher answers, however the item "
    "is worded. Without items keyed both ways, it is whatever a person's traits have in common.",
    "theta": "θ is the trait. A higher value means higher answers, or lower ones to reverse-worded "
    "items.",
}
# A study of many tasks would otherwise have hundreds of columns.
_MOST_STYLES = 6
_MOST_TRAITS = 10


def persons_section(results: Results) -> Section:
    model, groups = results.decision.examined, results.dataset.groups
    frame = results.table("checks/person_fit.csv").set_index("person", drop=False)
    columns = {"person": Column("Person")}
    if groups:
        frame["group"], columns["group"] = frame["person"].map(groups), Column("Group")
    columns |= {"n_ratings": Column("Answers", 0), "flags": Column("Flags")}
    if results.decision.stimuli:
        frame["weight"] = results.table("persons.csv").set_index("person")["weight"]
        columns["weight"] = Column("Weight in norms", 2)
    estimates = results.table(f"{model}/persons.csv")
    values, more, cut = _estimates(estimates, list(results.study["main_tasks"]))
    caption = f"The persons under {results.label(model)}: posterior means"
    caption += (
        "." if (estimates["parameter"] == "theta").all() else ", with 95% intervals of style."
    )
    if estimates["prior_only"].any():
        caption += " A dash for an estimate means that no answer informs it."
    if cut:
        caption += f" Not every task fits here: {model}/persons.csv has them all."
    parameters = set(estimates["parameter"])
    blocks: list[Block] = [
        *results.unconverged([model]),
        Paragraph(f"The estimates come from {results.examined}. {_zero(results, parameters)}"),
        Bullets([meaning for name, meaning in _MEANINGS.items() if name in parameters]),
        table_of(caption, frame.assign(**values), columns | more, searchable=True),
    ]
    return Section("persons", "Persons", blocks)


def _zero(results: Results, parameters: set[str]) -> str:
    if results.study["priors"] == "paper":
        return "Only the priors place their zero, so compare persons, and do not read the signs."
    stretch = " (for λ, at about 1)" * ("gamma_scale" in parameters)
    return f"The average person of this sample is at 0{stretch}."


def _estimates(
    estimates: pd.DataFrame, main_tasks: list[str]
) -> tuple[dict[str, pd.Series], dict[str, Column], bool]:
    """Return columns by person, their headings, and whether some were left out.

    The columns are keyed by number, since a task can have any name.
    """
    known = estimates.set_index("person")
    numbers = known[["mean", "low", "high"]].mask(known["prior_only"], axis=0)
    keys = [known[name].to_numpy() for name in ("parameter", "task", "subscale")]
    parts = {tuple(map(str, key)): part for key, part in numbers.groupby(keys, sort=False)}
    place = {
        name: n for n, name in enumerate(dict.fromkeys([*main_tasks, *known["task"].unique()]))
    }
    ordered = sorted(parts, key=lambda key: place[key[1]])
    styles = [key for key in ordered if key[0] != "theta"]
    traits = [key for key in ordered if key[0] == "theta"]
    values: dict[str, pd.Series] = {}
    columns: dict[str, Column] = {}
    for number, key in enumerate(styles[:_MOST_STYLES]):
        heading = _SYMBOLS[key[0]] + (f" in {key[1]}" if key[1] else "")
        values |= {f"style{number}{name}": column for name, column in parts[key].items()}
        columns |= interval_columns(f"style{number}mean", "Mean", heading, f"style{number}")
    for number, key in enumerate(traits[:_MOST_TRAITS]):
        values[f"trait{number}"] = parts[key]["mean"]
        columns[f"trait{number}"] = Column(": ".join(filter(None, key[1:])), 2, group="Trait θ")
    return values, columns, len(styles) > _MOST_STYLES or len(traits) > _MOST_TRAITS
