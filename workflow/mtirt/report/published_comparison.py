"""Each published value beside the one from the simulated study."""

import math
from typing import Any

import pandas as pd

from mtirt.report.markdown import escape_markdown, markdown_table
from mtirt.report.number_format import fixed, p_text
from mtirt.report.published_values import Published, published_values

INTRODUCTION = """# Published values beside ours (simulated data)

The published values are from Kumano & Nomura, ACII 2019, doi:10.1109/ACII.2019.8925539. Their data
are not public, so ours come from **simulated** ratings of the same design. This is no replication.
The simulation is calibrated to the descriptive figures of section V-A, so agreement there is by
construction. It is not tuned to anything else. `kappa` is percent agreement; it, `r`, `mae` and
`icc` are in-sample. Parentheses hold standard errors, and brackets 95% intervals."""


def compare(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """`tables` are the study's basic statistics, style statistics and measures of each model."""
    rows = [row for table in tables for row in table.to_dict("records")]
    ours = {(row["statistic"], row["model"], row["task"]): row for row in rows}
    models = {row["model"] for row in rows}
    comparison = []
    for published in published_values():
        found = ours.get((published.statistic, published.model, published.task))
        # A statistic that lacks one of its models is stored without a model, with the reason.
        found = found or ours.get((published.statistic, "", ""))
        if found is None:
            fitted = published.model in models
            why = "not measured in this study" if fitted else "the model is not in this study"
            found = {"note": why}
        comparison.append(_side_by_side(published, found))
    return pd.DataFrame(comparison).assign(simulated=any(row["simulated"] for row in rows))


def comparison_markdown(comparison: pd.DataFrame) -> str:
    parts = [INTRODUCTION]
    header = ["Statistic", "Model", "Task", "Published", "Ours (simulated)", "Note"]
    for section, part in comparison.groupby("section", sort=False):
        notes = [note for note in part["note"].unique() if note]
        rows = [
            [
                row["statistic"],
                row["model"],
                row["task"],
                _cell(row, "published"),
                _cell(row, "ours") + (", not converged" if row["converged"] is False else ""),
                str(notes.index(row["note"]) + 1) if row["note"] else "",
            ]
            for row in part.to_dict("records")
        ]
        parts += [f"## {section}", markdown_table(header, rows, n_text_columns=3)]
        if notes:
            numbered = (f"{n}. {escape_markdown(note)}" for n, note in enumerate(notes, start=1))
            parts.append("\n".join(numbered))
    return "\n\n".join(parts) + "\n"


def _side_by_side(published: Published, ours: dict[str, Any]) -> dict[str, object]:
    return {
        "section": published.section,
        "statistic": published.statistic,
        "model": published.model,
        "task": published.task,
        "published": published.value,
        "ours": ours.get("value", math.nan),
        **{
            f"published_{name}": getattr(published, name)
            for name in ("se", "low", "high", "p_below")
        },
        **{f"ours_{name}": ours.get(name, math.nan) for name in ("se", "low", "high", "p_value")},
        "note": ours["note"],
        "converged": ours.get("converged") if ours.get("model") else None,
    }


def _cell(row: dict[str, Any], side: str) -> str:
    def number(value: float) -> str:
        if row["statistic"] in ("waic", "loo"):
            return fixed(value, 0)
        text = fixed(value, 3)
        # Outside Table III and the retest figures, the paper prints two decimals.
        two_decimals = row["section"] != "Table III" and not row["statistic"].startswith("retest")
        return fixed(value, 2) if side == "published" and two_decimals else text

    text = number(row[side])
    if not math.isnan(row[f"{side}_se"]):
        text += f" ({number(row[f'{side}_se'])})"
    if not math.isnan(row[f"{side}_low"]):
        text += f" [{number(row[f'{side}_low'])}, {number(row[f'{side}_high'])}]"
    if side == "published" and not math.isnan(row["published_p_below"]):
        text += f", p < {row['published_p_below']}"
    if side == "ours" and not math.isnan(row["ours_p_value"]):
        text += f", {p_text(row['ours_p_value'])}"
    return text
