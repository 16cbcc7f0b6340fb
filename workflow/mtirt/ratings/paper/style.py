"""The statistics of Fig. 2, Fig. 3 and section V-D of Kumano & Nomura (2019)."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.model import MODELS
from mtirt.ratings.paper.statistics import Statistic

# The models that the paper's figures and correlations use.
SINGLE_TASK = "GPCM_RSt"
MULTITASK = "mtGPCM_RSt"
SCALING = "PCM_RSj"
ARBITRARY_ZERO = "style is removed relative to a zero that only the priors place"
MEAN_CAVEAT = (
    "the priors alone place the mean of gamma, so it is no evidence of an overall midpoint or "
    "extreme style"
)
CENTRED = "pooled priors centre gamma on zero by construction"
UNCENTRED = "under paper priors each posterior SD includes the uncertainty of the common mean"
OF_THE_MEAN = ("gamma_mean", "gamma_t", "gamma_d")
OF_THE_SPREAD = ("gamma_sd", "gamma_posterior_sd", "gamma_reliability")
MIN_PERSONS = 4


def style_statistics(
    dataset: Dataset, persons: dict[str, pd.DataFrame], truth: pd.DataFrame | None, priors: str
) -> list[Statistic]:
    """`persons` maps each model to its persons.csv; `truth` is a simulation's true_persons.csv."""
    gammas = {model: person_estimates(table, model, "gamma") for model, table in persons.items()}
    statistics = []
    for gamma in (gamma for by_task in gammas.values() for gamma in by_task):
        statistics += gamma_distribution(gamma, priors)
        shares = extreme_shares(dataset, gamma.task)
        statistics.append(_with_series("gamma_extreme_share_rho", gamma, shares, "spearman"))
        if truth is not None:
            shared = truth[(truth["parameter"] == "gamma") & truth["task"].isna()]
            true_style = shared.set_index("person")["value"]
            statistics.append(_with_series("gamma_true_style_r", gamma, true_style, "pearson"))

    single, multi = gammas.get(SINGLE_TASK, []), gammas.get(MULTITASK, [])
    scales = (
        person_estimates(persons[SCALING], SCALING, "gamma_scale") if SCALING in persons else []
    )
    return (
        statistics
        + _between_tasks(single)
        + _with_multitask(single, multi)
        + _with_scale(single, scales)
    )


def extreme_shares(dataset: Dataset, task: str = "") -> pd.Series:
    """Each person's share of answers at either end of the scale, in one task or in all.

    Tasks with two categories are left out, since every answer there is an end.
    """
    top = np.array([each.n_categories - 1 for each in dataset.tasks])[dataset.task_index]
    used = (dataset.category >= 0) & (top > 1)
    if task:
        used &= dataset.task_index == [each.name for each in dataset.tasks].index(task)
    extreme = pd.Series((dataset.category == 0) | (dataset.category == top))[used]
    shares = extreme.groupby(dataset.person_index[used]).mean()
    return shares.set_axis(pd.Index(dataset.persons)[shares.index]).sort_index()


def recovered_iccs(table: pd.DataFrame, model: str, priors: str) -> list[Statistic]:
    """Restate a recovered_icc.csv as statistics."""
    caveats = {"without": ARBITRARY_ZERO} if priors == "paper" and MODELS[model].has_style else {}
    return [
        Statistic(
            statistic=f"recovered_icc_{row['style']}_style",
            model=model,
            task=row["task"],
            value=row["mean"],
            low=row["low"],
            high=row["high"],
            note=join_notes(row["note"], caveats.get(row["style"], "")),
        )
        for row in table.assign(note=table["note"].astype("string").fillna("")).to_dict("records")
    ]


@dataclass(frozen=True, eq=False)
class PersonEstimates:
    """Posterior means and SDs, indexed by person, without the `prior_only` rows."""

    model: str
    task: str  # "" for shared style
    mean: pd.Series
    sd: pd.Series
    n_prior_only: int

    @property
    def note(self) -> str:
        if not self.n_prior_only:
            return ""
        where = f"{self.model} in {self.task}" if self.task else self.model
        total = self.n_prior_only + len(self.mean)
        return (
            f"{self.n_prior_only} of {total} persons left out of {where}: their estimate is the "
            "prior alone (no answers, or only two categories)"
        )


def _between_tasks(single: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_between_tasks_r"
    if len(single) < 2:
        why = "one task has no pair to correlate" if single else f"needs the model {SINGLE_TASK}"
        return [Statistic(statistic=name, model=SINGLE_TASK if single else "", note=why)]
    return [_with_estimates(name, *pair, "pearson") for pair in combinations(single, 2)]


def _with_multitask(single: list[PersonEstimates], multi: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_multitask_r"
    if not single or not multi:
        return [Statistic(statistic=name, note=f"needs the models {SINGLE_TASK} and {MULTITASK}")]
    return [_with_estimates(name, gamma, multi[0], "pearson") for gamma in single]


def _with_scale(single: list[PersonEstimates], scales: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_scale_rho"
    if not single or not scales:
        return [Statistic(statistic=name, note=f"needs the models {SINGLE_TASK} and {SCALING}")]
    scale_of = {scale.task: scale for scale in scales}
    per_task = [_with_estimates(name, gamma, scale_of[gamma.task], "spearman") for gamma in single]
    # Only the priors place each task's means, so they must not enter a correlation across tasks.
    gammas = pd.concat({gamma.task: gamma.mean for gamma in single})
    log_scales = np.log(pd.concat({scale.task: scale.mean for scale in scales}))
    note = join_notes(
        "all person-task pairs, with gamma and log gamma_scale centred within each task",
        "no p value, since a person's pairs are not independent",
        *(estimates.note for estimates in single + scales),
    )
    centred = [
        values - values.groupby(level=0).transform("mean") for values in (gammas, log_scales)
    ]
    overall = correlate(
        name, centred[0], centred[1], "spearman", note, model=SINGLE_TASK, other_model=SCALING
    )
    return [replace(overall, p_value=math.nan), *per_task]


def _with_series(name: str, gamma: PersonEstimates, values: pd.Series, method: str) -> Statistic:
    return correlate(
        name, gamma.mean, values, method, gamma.note, model=gamma.model, task=gamma.task
    )


def _with_estimates(
    name: str, first: PersonEstimates, second: PersonEstimates, method: str
) -> Statistic:
    return correlate(
        name,
        first.mean,
        second.mean,
        method,
        join_notes(first.note, second.note),
        model=first.model,
        task=first.task,
        other_model=second.model,
        other_task=second.task,
    )


def gamma_distribution(gamma: PersonEstimates, priors: str) -> list[Statistic]:
    row = partial(Statistic, model=gamma.model, task=gamma.task, n=len(gamma.mean))
    if gamma.mean.nunique() < 2:
        why = join_notes("fewer than two persons with different estimates", gamma.note)
        return [row(statistic=name, note=why) for name in OF_THE_MEAN + OF_THE_SPREAD]

    sd = row(statistic="gamma_sd", value=gamma.mean.std(), note=gamma.note)
    width = partial(row, statistic="gamma_posterior_sd", value=gamma.sd.mean(), se=gamma.sd.sem())
    if priors == "pooled":
        reliability = gamma.mean.var() / (gamma.mean.var() + (gamma.sd**2).mean())
        return [
            *(row(statistic=name, note=CENTRED) for name in OF_THE_MEAN),
            sd,
            width(note=gamma.note),
            row(statistic="gamma_reliability", value=reliability, note=gamma.note),
        ]

    from scipy.stats import ttest_1samp  # takes a second, which the per-model jobs are spared

    test = ttest_1samp(gamma.mean.to_numpy(), 0.0)
    placed = partial(row, note=join_notes(MEAN_CAVEAT, gamma.note))
    return [
        placed(
            statistic="gamma_mean",
            value=gamma.mean.mean(),
            se=gamma.mean.sem(),
            p_value=test.pvalue,
        ),
        placed(statistic="gamma_t", value=test.statistic, p_value=test.pvalue),
        placed(statistic="gamma_d", value=gamma.mean.mean() / gamma.mean.std()),
        sd,
        width(note=join_notes(UNCENTRED, gamma.note)),
        row(statistic="gamma_reliability", note=UNCENTRED),
    ]


def person_estimates(persons: pd.DataFrame, model: str, parameter: str) -> list[PersonEstimates]:
    """Split a persons.csv by task. The list is empty if the model lacks the parameter."""
    rows = persons[persons["parameter"] == parameter].set_index("person")
    estimates = []
    for task, part in rows.groupby(rows["task"].fillna("").to_numpy(), sort=False):
        informed = part[~part["prior_only"].astype(bool)]
        left_out = len(part) - len(informed)
        estimates.append(
            PersonEstimates(model, str(task), informed["mean"], informed["sd"], left_out)
        )
    return estimates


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
