"""The results printed in Kumano & Nomura (2019), beside those of their simulated design."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mtirt.render.blocks import (
    Block,
    Bullets,
    Details,
    Paragraph,
    Strong,
    Table,
    marked,
    text_then_numbers,
)
from mtirt.render.markup import markdown
from mtirt.render.wording import fixed, p_text

TITLE = "Published values beside ours (simulated data)"
_INTRODUCTION = marked(
    "The published values are from Kumano & Nomura, ACII 2019, doi:10.1109/ACII.2019.8925539. "
    "Their data are not public, so ours come from {} ratings of the same design. This is no "
    "replication. The simulation is calibrated to the descriptive figures of section V-A, so "
    "agreement there is by construction. It is not tuned to anything else. `kappa` is percent "
    "agreement; it, `r`, `mae` and `icc` are in-sample. Parentheses hold standard errors, and "
    "brackets 95% intervals.",
    Strong("simulated"),
)
TASKS = ("valence", "arousal")
# Valence, then arousal.
_BASIC = {
    "share_1": (0.09, 0.09),
    "share_2": (0.32, 0.25),
    "share_3": (0.35, 0.31),
    "share_4": (0.20, 0.28),
    "share_5": (0.04, 0.07),
    "retest_agreement": (0.525, 0.475),
    "retest_fleiss_kappa": (0.345, 0.300),
    "retest_r": (0.556, 0.550),
    "inter_rater_icc": (0.48, 0.35),
    "accuracy_bound": (0.83, 0.81),
}
# WAIC, SE, LOO, SE; then percent agreement, r, MAE and ICC for valence and for arousal.
_TABLE3 = {
    "PCM": (78771, 272, 78957, 277, 0.599, 0.672, 0.457, 0.664, 0.466, 0.557, 0.665, 0.552),
    "GPCM": (77016, 277, 77273, 283, 0.606, 0.687, 0.446, 0.681, 0.482, 0.582, 0.638, 0.576),
    "PCM_RSt": (73683, 284, 73870, 289, 0.645, 0.699, 0.415, 0.696, 0.515, 0.590, 0.621, 0.589),
    "GPCM_RSt": (72438, 287, 72698, 292, 0.653, 0.717, 0.401, 0.714, 0.523, 0.599, 0.606, 0.598),
    "mtPCM_RSt": (76589, 279, 76773, 284, 0.615, 0.681, 0.443, 0.676, 0.484, 0.570, 0.649, 0.567),
    "mtGPCM_RSt": (75126, 283, 75361, 288, 0.623, 0.700, 0.429, 0.695, 0.498, 0.596, 0.624, 0.594),
    "mtPCM_RSj": (72117, 245, 72345, 248, 0.599, 0.670, 0.456, 0.660, 0.463, 0.555, 0.661, 0.546),
    "mtGPCM_RSj": (74881, 240, 74949, 241, 0.616, 0.680, 0.441, 0.674, 0.490, 0.596, 0.620, 0.589),
}
_STYLE = "Fig. 3 and V-D"
_RECOVERED = {
    ("with", "valence"): (0.49, 0.47, 0.51),
    ("with", "arousal"): (0.36, 0.34, 0.38),
    ("without", "valence"): (0.51, 0.49, 0.54),
    ("without", "arousal"): (0.41, 0.38, 0.44),
}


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
    return markdown(TITLE, comparison_blocks(comparison))


def comparison_blocks(comparison: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = [Paragraph(_INTRODUCTION)]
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
        inside: list[Block] = [
            Table("Published and simulated values.", text_then_numbers(header, 3), rows)
        ]
        if notes:
            inside.append(Bullets([f"Note {n}. {note}" for n, note in enumerate(notes, start=1)]))
        blocks.append(Details(f"Published: {section}", inside))
    return blocks


@dataclass(frozen=True)
class Published:
    """`statistic`, `model` and `task` name the row of our own tables that matches."""

    section: str
    statistic: str
    value: float
    model: str = ""
    task: str = ""
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_below: float = math.nan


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


def published_values() -> list[Published]:
    values = [
        Published("V-A", name, pair[index], task=task)
        for index, task in enumerate(TASKS)
        for name, pair in _BASIC.items()
    ]
    columns = [(task, name) for task in TASKS for name in ("kappa", "r", "mae", "icc")]
    for model, (waic, waic_se, loo, loo_se, *by_task) in _TABLE3.items():
        values.append(Published("Table III", "waic", waic, model, se=waic_se))
        values.append(Published("Table III", "loo", loo, model, se=loo_se))
        for (task, name), value in zip(columns, by_task, strict=True):
            values.append(Published("Table III", name, value, model, task))
    values += [
        Published(_STYLE, "gamma_mean", 0.42, "mtGPCM_RSt", se=0.07, p_below=0.001),
        Published(_STYLE, "gamma_d", 0.81, "mtGPCM_RSt"),
        Published(_STYLE, "gamma_extreme_share_rho", -0.91, "mtGPCM_RSt", p_below=0.001),
        Published(_STYLE, "gamma_scale_rho", 0.78, "GPCM_RSt", p_below=0.001),
    ]
    for (style, task), (mean, low, high) in _RECOVERED.items():
        name = f"recovered_icc_{style}_style"
        values.append(Published(_STYLE, name, mean, "mtGPCM_RSt", task, low=low, high=high))
    return values
