"""WAIC and PSIS-LOO on the deviance scale, summed from their pointwise values."""

from functools import partial

import numpy as np
import pandas as pd

from mtirt.measures.statistic import Statistic
from mtirt.spelling import counted

HIGH_P_WAIC = 0.4


def has_high_k(pointwise: pd.DataFrame) -> pd.Series:
    return pointwise["pareto_k"].astype(float) > pointwise["pareto_k_limit"]


def information_criteria(pointwise: pd.DataFrame, model: str) -> list[Statistic]:
    n = len(pointwise)
    row = partial(Statistic, model=model, n=n)
    k = pointwise["pareto_k"].astype(float)
    n_high = int(has_high_k(pointwise).sum())
    high_k = f"Pareto k is high for {counted(n_high, 'rating')}"
    statistics = []
    for name in ("waic", "loo"):
        deviance = -2 * pointwise[f"elpd_{name}"].to_numpy(dtype=float)
        penalty = pointwise[f"p_{name}"].to_numpy(dtype=float)
        broken = int((~np.isfinite(deviance + penalty)).sum())
        if broken or n < 2:
            why = f"not finite for {broken} of {n} ratings" if broken else "fewer than two ratings"
            statistics += [row(statistic=name, note=why), row(statistic=f"p_{name}", note=why)]
        else:
            se = np.sqrt(n * deviance.var(ddof=1))
            note = high_k if name == "loo" and n_high else ""
            statistics.append(row(statistic=name, value=deviance.sum(), se=se, note=note))
            statistics.append(row(statistic=f"p_{name}", value=penalty.sum()))

    failed = "" if np.isfinite(k.max()) else "the Pareto tail could not be fitted"
    return [
        *statistics,
        row(statistic="pareto_k_high", value=n_high),
        row(statistic="pareto_k_undefined", value=int(k.isna().sum())),
        row(statistic="pareto_k_above_1", value=int((k > 1).sum())),
        row(statistic="pareto_k_max", value=k.max(), note=failed),
        row(statistic="p_waic_high", value=int((pointwise["p_waic"] > HIGH_P_WAIC).sum())),
    ]
