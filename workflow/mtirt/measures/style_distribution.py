"""How gamma is distributed over persons (Fig. 3), and how precisely it is known (Fig. 2b)."""

from functools import partial

from mtirt.measures.correlation import join_notes
from mtirt.measures.person_estimates import PersonEstimates
from mtirt.measures.statistic import Statistic

MEAN_CAVEAT = (
    "the priors alone place the mean of gamma, so it is no evidence of an overall midpoint or "
    "extreme style"
)
CENTRED = "pooled priors centre gamma on zero by construction"
UNCENTRED = "under paper priors each posterior SD includes the uncertainty of the common mean"
OF_THE_MEAN = ("gamma_mean", "gamma_t", "gamma_d")
OF_THE_SPREAD = ("gamma_sd", "gamma_posterior_sd", "gamma_reliability")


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
