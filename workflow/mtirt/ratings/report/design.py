"""The sections on the design, and on each person and item."""

import numpy as np
import pandas as pd

from mtirt.core.text import counted
from mtirt.ratings.data.dataset import trial_number
from mtirt.ratings.data.design import design_summary
from mtirt.ratings.model import MODELS, SHIFT, TERMS
from mtirt.ratings.predict.correction import keyed_both_ways
from mtirt.ratings.report.results import Results, interval_columns, table_of
from mtirt.render.blocks import (
    Block,
    Bullets,
    Column,
    Copyable,
    Details,
    Heading,
    Paragraph,
    Section,
    Table,
)
from mtirt.render.provenance import with_settings_marked
from mtirt.render.wording import listing

_MOST_OPEN_WARNINGS = 8
_AGREEMENT = {
    "inter_rater_icc": Column("Between raters: ICC(2,1)", 2),
    "retest_agreement": Column("Same answer", 2, group="Between repeats"),
    "retest_fleiss_kappa": Column("Fleiss' κ", 2, group="Between repeats"),
    "retest_r": Column("r", 2, group="Between repeats"),
}
_THETA = (
    "θ is the trait. A higher value means higher answers, or lower ones to reverse-worded items."
)
# A study of many tasks would otherwise have hundreds of columns.
_MOST_STYLES = 6
_MOST_TRAITS = 10
_ITEM = ["task", "item"]


def design_in_brief(results: Results) -> str:
    dataset = results.dataset
    sizes = (
        counted(len(dataset.persons), "person"),
        counted(len(dataset.tasks), "task"),
        counted(len(dataset.items), "item"),
        counted(int((dataset.category >= 0).sum()), "simulated " * dataset.simulated + "answer"),
    )
    return listing(sizes)


def design_section(results: Results) -> Section:
    blocks: list[Block] = [
        Paragraph(f"The study has {design_in_brief(results)}."),
        _tasks(results),
        *_groups(results),
        Details(
            "Each task's items and answer categories",
            [Copyable(design_summary(results.dataset), code=True)],
        ),
        Details("Agreement in the raw ratings", [_agreement(results)]),
        *_warnings(results),
    ]
    return Section("design", "Design and data", blocks)


def _tasks(results: Results) -> Table:
    dataset = results.dataset
    answered = dataset.category >= 0
    rows = pd.DataFrame(
        {
            "person": pd.Series(dataset.person_index).where(answered),
            "answers": answered,
            "missing": ~answered,
            "repeats": trial_number(dataset) > 1,
        }
    ).groupby(dataset.task_index)
    items = dataset.items.assign(reversed=dataset.items["key"] < 0).groupby("task_index")
    frame = pd.DataFrame(
        [
            (
                t.name,
                f"{t.low} to {t.high}",
                np.nan if t.slider else t.n_categories,
                len(t.subscales),
            )
            for t in dataset.tasks
        ],
        columns=["task", "scale", "categories", "subscales"],
    ).assign(persons=rows["person"].nunique(), items=items.size(), reversed=items["reversed"].sum())
    frame = frame.join(rows[["answers", "missing", "repeats"]].sum())
    frame = frame.fillna({name: 0 for name in frame if name != "categories"})
    counts = ["categories", "persons", "items", "reversed", "subscales", "answers", "missing"]
    counts = [name for name in [*counts, "repeats"] if name == "missing" or frame[name].any()]
    columns = {"task": Column("Task"), "scale": Column("Scale")}
    columns |= {name: Column(name.capitalize(), 0) for name in counts}
    caption = "The tasks. Missing counts the rows of data/ratings.csv that have no answer."
    if "reversed" in counts:
        caption += " Reversed counts the reverse-worded items."
    if "repeats" in counts:
        caption += " Repeats are those of the answers that a person gave to an item again."
    return table_of(caption, frame, columns)


def _groups(results: Results) -> list[Block]:
    dataset = results.dataset
    if not dataset.groups:
        return []
    sizes = pd.Series(dataset.persons).map(dataset.groups).value_counts(dropna=False)
    frame = pd.DataFrame({"group": sizes.index.fillna("(no group)"), "persons": sizes.to_numpy()})
    columns = {"group": Column("Group"), "persons": Column("Persons", 0)}
    return [table_of("The groups.", frame, columns)]


def _agreement(results: Results) -> Table:
    statistics = results.table("basic_statistics.csv")
    values = statistics.pivot(index="task", columns="statistic", values="value")
    frame = values.reindex(statistics["task"].unique()).reset_index()
    repeats = frame["retest_agreement"].notna().any()
    columns = {n: c for n, c in _AGREEMENT.items() if repeats or not n.startswith("retest")}
    caption = "Agreement between raters' first answers"
    caption += ", and between a person's first and second answer to an item" if repeats else ""
    caption += ". No model is involved. basic_statistics.csv gives the reason for any dash."
    return table_of(caption, frame, {"task": Column("Task"), **columns})


def _warnings(results: Results) -> list[Block]:
    if "data/checks.txt" not in results.files:
        return []
    cautions = [with_settings_marked(caution) for caution in results.data_cautions]
    if not cautions:
        return [Paragraph("Reading the data gave no warnings.")]
    blocks: list[Block] = [
        Heading("Warnings about the data"),
        Bullets(cautions[:_MOST_OPEN_WARNINGS]),
    ]
    if rest := cautions[_MOST_OPEN_WARNINGS:]:
        blocks.append(Details(counted(len(rest), "more warning"), [Bullets(rest)]))
    return blocks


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
    terms = MODELS[model].worded_terms(results.dataset.tasks)
    headings = {term.name: term.heading for term in terms}
    values, more, cut = _estimates(estimates, list(results.study["main_tasks"]), headings)
    caption = f"The persons under {results.label(model)}: posterior means"
    caption += (
        "." if (estimates["parameter"] == "theta").all() else ", with 95% intervals of style."
    )
    if estimates["prior_only"].any():
        caption += " A dash for an estimate means that no answer informs it."
    if cut:
        caption += f" Not every task fits here: {model}/persons.csv has them all."
    parameters, meanings = (
        set(estimates["parameter"]),
        {term.name: term.meaning for term in terms} | {"theta": _THETA},
    )
    if not keyed_both_ways(results.dataset, MODELS[model]).all():
        meanings[SHIFT.name] += (
            " Without items keyed both ways, it is whatever a person's traits have in common."
        )
    blocks: list[Block] = [
        *results.unconverged([model]),
        Paragraph(f"The estimates come from {results.examined}. {_zero(results, parameters)}"),
        Bullets([meaning for name, meaning in meanings.items() if name in parameters]),
        table_of(caption, frame.assign(**values), columns | more, searchable=True),
    ]
    return Section("persons", "Persons", blocks)


def _zero(results: Results, parameters: set[str]) -> str:
    if results.study["priors"] == "paper":
        return "Only the priors place their zero, so compare persons, and do not read the signs."
    others = "".join(
        f" (for {term.symbol}, at about {term.neutral:g})"
        for term in TERMS
        if term.neutral and term.name in parameters
    )
    return f"The average person of this sample is at 0{others}."


def _estimates(
    estimates: pd.DataFrame, main_tasks: list[str], headings: dict[str, str]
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
        heading = headings[key[0]] + (f" in {key[1]}" if key[1] else "")
        values |= {f"style{number}{name}": column for name, column in parts[key].items()}
        columns |= interval_columns(f"style{number}mean", "Mean", heading, f"style{number}")
    for number, key in enumerate(traits[:_MOST_TRAITS]):
        values[f"trait{number}"] = parts[key]["mean"]
        columns[f"trait{number}"] = Column(": ".join(filter(None, key[1:])), 2, group="Trait θ")
    return values, columns, len(styles) > _MOST_STYLES or len(traits) > _MOST_TRAITS


def items_section(results: Results) -> Section:
    examined, used = results.decision.examined, results.decision.model
    frame = (
        results.table("item_means.csv")
        .merge(results.table("checks/item_fit.csv")[[*_ITEM, "flags"]], on=_ITEM, how="left")
        .merge(results.dataset.items[[*_ITEM, "key"]], on=_ITEM, how="left")
    )
    frame["wording"] = frame["key"].map({-1: "reversed", 0: "vignette", 1: ""})
    columns = {"item": Column("Item"), "task": Column("Task")}
    columns |= {n: Column(n.capitalize()) for n in ("subscale", "wording") if any(frame[n] != "")}
    columns |= {"n_ratings": Column("Answers", 0), "flags": Column("Flags")}
    columns |= interval_columns("estimate", "Value", "Estimate", "estimate_")
    columns["raw"] = Column("Raw", 2, group="Mean")
    caption = "The items' estimates, scored as in data/ratings.csv, with 95% intervals."
    if used:
        columns["corrected"] = Column("Corrected", 2, group="Mean")
    if MODELS[examined].slopes:
        fitted = results.table(f"{examined}/items.csv")
        slopes = fitted[(fitted["parameter"] == "alpha") & ~fitted["prior_only"]]
        frame = frame.merge(slopes[[*_ITEM, "mean"]], on=_ITEM, how="left")
        columns["mean"] = Column("Slope", 2)
        caption += " An item with a larger slope follows the person's trait more closely."
    fitted_parts = ["corrected means"] * bool(used) + ["slopes"] * MODELS[examined].slopes
    source = ", ".join(fitted_parts) + " and flags" if fitted_parts else "flags"
    caption += f" The {source} come from {results.examined}."
    blocks: list[Block] = [
        *results.unconverged([examined]),
        table_of(caption, frame, columns, searchable=True),
    ]
    return Section("items", "Items", blocks)
