"""The results printed in Kumano & Nomura, ACII 2019, doi:10.1109/ACII.2019.8925539."""

import math
from dataclasses import dataclass

TASKS = ("valence", "arousal")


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
