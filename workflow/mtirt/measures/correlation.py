"""Correlation between two person-level series, over the persons whom both have."""

from functools import partial

import pandas as pd

from mtirt.measures.statistic import Statistic

MIN_PERSONS = 4


def correlate(
    statistic: str, first: pd.Series, second: pd.Series, method: str, note: str = "", **labels: str
) -> Statistic:
    """`labels` are the model and task fields of the result; `method` is pearson or spearman."""
    from scipy import stats  # takes a second, which the per-model jobs are spared

    pairs = pd.concat([first, second], axis=1, join="inner", keys=["x", "y"]).dropna()
    row = partial(Statistic, statistic=statistic, n=len(pairs), **labels)  # type: ignore[arg-type]
    if len(pairs) < MIN_PERSONS:
        return row(note=join_notes(f"fewer than {MIN_PERSONS} persons have both values", note))
    if pairs.nunique().min() == 1:
        return row(note=join_notes("one of the two values is the same for every person", note))
    test = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}[method]
    result = test(*pairs.to_numpy(dtype=float).T)
    return row(value=result.statistic, p_value=result.pvalue, note=note)


def join_notes(*notes: str) -> str:
    return "; ".join(dict.fromkeys(note for note in notes if note))
