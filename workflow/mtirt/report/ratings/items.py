"""The section with a row for each item."""

import numpy as np

from mtirt.models import MODELS
from mtirt.report.page.blocks import Block, Column, Section
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.tables import interval_columns, table_of

_ITEM = ["task", "item"]


def items_section(results: Results) -> Section:
    examined, used = results.decision.examined, results.decision.model
    frame = (
        results.table("item_means.csv")
        .merge(results.table("checks/item_fit.csv")[[*_ITEM, "flags"]], on=_ITEM, how="left")
        .merge(results.dataset.items[[*_ITEM, "key"]], on=_ITEM, how="left")
    )
    frame["wording"] = np.where(frame["key"] < 0, "reversed", "")
    columns = {"task": Column("Task"), "item": Column("Item")}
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
