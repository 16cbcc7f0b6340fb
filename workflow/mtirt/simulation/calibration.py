"""Simulation-based calibration: where true values fall among the posterior draws.

Their coverage is computed exactly. ArviZ simulates it, which is noisy at the small levels here.
"""

import math
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binom, poisson

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Indices
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import MODELS, TERMS, Model
from mtirt.ratings.settings import PooledPriors
from mtirt.render.figures import (
    LINE_HEIGHT,
    PALE_GREY,
    label_panels,
    new_figure,
    panel_grid,
    print_style,
    save,
    series_style,
    stacked_parts,
)
from mtirt.render.markup import markdown_table
from mtirt.render.wording import with_se
from mtirt.sampling.compile import build_program
from mtirt.sampling.diagnostics import RHAT_LIMIT, judge
from mtirt.sampling.nuts import run_nuts
from mtirt.simulation.generative import (
    Parameters,
    as_dataset,
    draw_answers,
    draw_parameters,
    log_likelihood,
)

SAMPLER = Sampler(chains=2, warmup=200, draws=500, adapt_delta=0.9)
RANKED_DRAWS = 99  # so a rank is one of 0..99
FAMILIES = (
    "beta",
    "tau",
    "alpha",
    "theta",
    *(term.name for term in TERMS),
    "sd",
    "correlation",
    "log_likelihood",
)

# The expected share of ranks at or below 0, 1, ...
EXPECTED = np.arange(1, RANKED_DRAWS + 2) / (RANKED_DRAWS + 1)

# The chance that a correct sampler leaves any band. All models and families share it equally.
OVERALL_LEVEL = 0.05
COVERAGE_TARGET = (0.92, 0.98)
_SHARES = {"coverage_95": "In 95% interval", "coverage_50": "In 50% interval", "mean_rank": "Rank"}


def replicate(
    executable: Path, model: Model, seed: int, replication: int
) -> tuple[pd.DataFrame, dict[str, object]]:
    """Return the ranks and the fit's diagnostics. The random stream is this replication's own."""
    rng = np.random.default_rng([seed, zlib.crc32(model.name.encode()), replication])
    truth = draw_parameters(rng, model, PooledPriors())
    answers = draw_answers(rng, model.family, truth)
    problem = build_problem(Layout.of(as_dataset(answers), model, "centred"), PooledPriors())
    sampler = replace(SAMPLER, seed=int(rng.integers(2**31)))
    run = run_nuts(executable, problem, sampler, truth.keys(), 1, f"{model.name} {replication}")

    chains = {name: run.draws[name].astype(np.float64) for name in truth}
    for values in (truth, chains):
        values["log_likelihood"] = log_likelihood(model.family, values, answers)
    found = judge(chains, chains.keys(), int(run.statistics["diverging"].sum()))
    # The ranks need as many effective draws as they use, of every quantity.
    mixed = (found.rhat_max or np.inf) < RHAT_LIMIT and (found.ess_bulk_min or 0) >= RANKED_DRAWS
    flags = {"converged": mixed and not found.divergences, "simulated": True}
    diagnostics = {
        "model": model.name,
        "replication": replication,
        "divergences": found.divergences,
        "rhat_max": found.rhat_max,
        "ess_bulk_min": found.ess_bulk_min,
        "ess_bulk_min_parameter": found.ess_bulk_min_parameter,
        "mixed": mixed,
    }
    draws = {name: np.concatenate(values) for name, values in chains.items()}
    ranks = rank_truth(truth, draws, replication).assign(**flags)
    ranks.insert(0, "model", model.name)
    return ranks, diagnostics | flags


def run_batch(model: str, seed: int, first: int, last: int, ranks: Path, fits: Path) -> None:
    executable = build_program("ratings")
    done = [replicate(executable, MODELS[model], seed, n) for n in range(first, last + 1)]
    pd.concat([table for table, _ in done]).to_csv(ranks, index=False, float_format="%.6g")
    pd.DataFrame([row for _, row in done]).to_csv(fits, index=False, float_format="%.6g")


def rank_truth(truth: Parameters, draws: Parameters, replication: int) -> pd.DataFrame:
    """One row for each scalar. `draws` have one leading axis, chain after chain.

    A replication's ranks depend on each other, so one of each family is marked `tested`, in
    rotation. Intervals use all the draws, and ranks evenly spaced ones.
    """
    names = [name for name, value in truth.items() for _ in range(np.size(value))]
    true = np.concatenate(list(truth.values()), axis=None)
    values = np.hstack([draws[name].reshape(len(draws[name]), -1) for name in truth])
    thinned = values[np.linspace(0, len(values) - 1, RANKED_DRAWS).round().astype(int)]
    # With this method, an interval from independent draws has its nominal coverage.
    lowest, low, high, highest = np.quantile(
        values, [0.025, 0.25, 0.75, 0.975], axis=0, method="weibull"
    )
    table = pd.DataFrame(
        {
            "replication": replication,
            "family": ["sd" if name.startswith("sd_") else name for name in names],
            "parameter": names,
            "member": np.concatenate([np.arange(np.size(value)) for value in truth.values()]) + 1,
            "truth": true,
            "rank": (thinned < true).sum(axis=0),
            "in_50": (low <= true) & (true <= high),
            "in_95": (lowest <= true) & (true <= highest),
        }
    )
    families = table.groupby("family")["rank"]
    return table.assign(tested=families.cumcount() == replication % families.transform("size"))


def cumulative_counts(ranks: ArrayLike) -> Indices:
    return np.bincount(np.asarray(ranks), minlength=len(EXPECTED)).cumsum()


@dataclass(frozen=True, eq=False)
class Band:
    """Inclusive limits on the cumulative counts of `size` ranks."""

    size: int
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]

    @classmethod
    def pointwise(cls, size: int, level: float) -> "Band":
        lower, upper = binom.interval(1 - level, size, EXPECTED[:-1])
        return cls(size, np.append(lower, size), np.append(upper, size))

    @classmethod
    def simultaneous(cls, size: int, level: float) -> "Band":
        """Find the narrowest band that uniform ranks leave with a chance of at most `level`."""
        safe, unsafe = level / len(EXPECTED), level
        for _ in range(16):
            middle = (safe + unsafe) / 2
            if cls.pointwise(size, middle).chance_of_leaving() <= level:
                safe = middle
            else:
                unsafe = middle
        return cls.pointwise(size, safe)

    def chance_of_leaving(self) -> float:
        # Counts of uniform ranks are independent Poisson counts, given their total.
        counts = np.arange(self.size + 1)
        step = np.trim_zeros(poisson.pmf(counts, self.size / len(EXPECTED)), "b")
        inside = (counts == 0).astype(float)
        for lower, upper in zip(self.lower, self.upper, strict=True):
            inside = np.convolve(inside, step)[counts] * ((lower <= counts) & (counts <= upper))
        return 1 - inside[-1] / poisson.pmf(self.size, self.size)

    def holds(self, ranks: ArrayLike) -> bool:
        counts = cumulative_counts(ranks)
        return bool(((self.lower <= counts) & (counts <= self.upper)).all())


def shared_band(ranks: pd.DataFrame) -> Band:
    tests = ranks.groupby(["model", "family"]).ngroups
    return Band.simultaneous(ranks["replication"].nunique(), OVERALL_LEVEL / tests)


def describe(ranks: pd.DataFrame) -> dict[str, float]:
    """Standard errors come from whole replications, which are independent and of equal size."""
    shares = {
        "coverage_95": ranks["in_95"],
        "coverage_50": ranks["in_50"],
        "mean_rank": ranks["rank"] / RANKED_DRAWS,
    }
    each = pd.DataFrame(shares).groupby(ranks["replication"].to_numpy()).mean()
    figures: dict[str, float] = {"replications": len(each), "values": len(ranks)}
    for name in shares:
        figures |= {name: each[name].mean(), f"{name}_se": each[name].sem()}
    return figures


def summarise(ranks: pd.DataFrame) -> pd.DataFrame:
    band, groups = shared_band(ranks), dict(list(ranks.groupby(["model", "family"])))
    rows = []
    for model in ranks["model"].unique():
        for family in FAMILIES:
            if (own := groups.get((model, family))) is None:
                continue
            figures = describe(own)
            coverage = round(figures["coverage_95"], 10)
            rows.append(
                {
                    "model": model,
                    "family": family,
                    **figures,
                    "coverage_on_target": COVERAGE_TARGET[0] <= coverage <= COVERAGE_TARGET[1],
                    "within_band": band.holds(own.loc[own["tested"], "rank"]),
                    "band_level": OVERALL_LEVEL / len(groups),
                    "converged": own["converged"].all(),
                    "simulated": True,
                }
            )
    return pd.DataFrame(rows)


def write_summary(
    batch_ranks: dict[str, Path],
    batch_fits: dict[str, Path],
    ranks: Path,
    fits: Path,
    summary: Path,
) -> None:
    every_rank, every_fit = (
        pd.concat(map(pd.read_csv, files.values()), ignore_index=True)
        for files in (batch_ranks, batch_fits)
    )
    for table, path in ((every_rank, ranks), (every_fit, fits), (summarise(every_rank), summary)):
        table.to_csv(path, index=False, float_format="%.6g")


def _percentages(figures: dict[str, float]) -> list[str]:
    return [with_se(100 * figures[name], 100 * figures[f"{name}_se"], 1) for name in _SHARES]


def _listed(rows: pd.DataFrame) -> str:
    return ", ".join(rows["family"] + " of " + rows["model"]) or "none"


def _model_section(summary: pd.DataFrame, ranks: pd.DataFrame, fits: pd.DataFrame) -> list[str]:
    rows = [
        [row["family"], "yes" if row["within_band"] else "NO", *_percentages(row)]
        for row in summary.to_dict("records")
    ]
    rows += [
        [str(name), "not tested", *_percentages(describe(own))]
        for name, own in ranks[ranks["family"] == "sd"].groupby("parameter", sort=False)
    ]
    return [
        f"{len(fits)} replications, of which {(~fits['converged']).sum()} did not converge: "
        f"{(fits['divergences'] > 0).sum()} had divergences ({fits['divergences'].sum()} in all) "
        f"and {(~fits['mixed']).sum()} mixed poorly. All are included; `fits.csv` lists them.",
        markdown_table(["Family", "Within band", *_SHARES.values()], rows, 2),
    ]


def calibration_text(summary: pd.DataFrame, ranks: pd.DataFrame, fits: pd.DataFrame) -> str:
    low, high = COVERAGE_TARGET
    parts = [
        "# Simulation-based calibration (simulated data)",
        f"- Ranks outside their band: {_listed(summary[~summary['within_band']])}.\n"
        f"- Coverage of 95% intervals outside {low:.0%} to {high:.0%}: "
        f"{_listed(summary[~summary['coverage_on_target']])}.",
        f"A band takes one rank a replication, among {RANKED_DRAWS} draws. The {len(summary)} "
        f"bands share a level of {OVERALL_LEVEL} equally. The tables pool every member of a "
        "family, in percent with Monte Carlo SEs. The mean rank should be 50; a higher one means "
        "estimates that are too low. The last rows split the family `sd`.",
    ]
    for model in summary["model"].unique():
        own = (table[table["model"] == model] for table in (summary, ranks, fits))
        parts += [f"## {model}", *_model_section(*own)]
    return "\n\n".join(parts) + "\n"


def write_report(summary: Path, ranks: Path, fits: Path, text: Path, pdf: Path, png: Path) -> None:
    families, every_rank, every_fit = map(pd.read_csv, (summary, ranks, fits))
    text.write_text(calibration_text(families, every_rank, every_fit), encoding="utf-8")
    with print_style():
        save(calibration_figure(every_rank, every_fit), pdf, png)


def calibration_figure(ranks: pd.DataFrame, fits: pd.DataFrame) -> Figure:
    band = shared_band(ranks)
    styles = {model: series_style(n) for n, model in enumerate(ranks["model"].unique())}
    for style in styles.values():
        del style["marker"]
    tested = ranks[ranks["tested"]]
    families = [family for family in FAMILIES if family in set(tested["family"])]
    notes = [
        f"One rank from each of {band.size} replications. A correct sampler keeps every line in "
        f"the grey band with a chance of at least {1 - OVERALL_LEVEL:.0%}."
    ]
    if flagged := (~fits["converged"]).sum():
        notes.append(f"{flagged} of {len(fits)} fits diverged or mixed poorly, and are included.")
    heights = [
        0.15 + LINE_HEIGHT * math.ceil(len(styles) / 2),
        0.5 + 0.85 * math.ceil(len(families) / 2),
    ]
    figure = new_figure(sum(heights), fits, notes)
    key, plots = stacked_parts(figure, heights)
    panels = panel_grid(plots, len(families), 2, sharex=True, sharey=True)
    for panel, family in zip(panels, families, strict=True):
        lower, upper = (limit / band.size - EXPECTED for limit in (band.lower, band.upper))
        panel.fill_between(EXPECTED, lower, upper, color=PALE_GREY, linewidth=0)
        for model, own in tested[tested["family"] == family].groupby("model"):
            difference = cumulative_counts(own["rank"]) / band.size - EXPECTED
            panel.plot(EXPECTED, difference, **styles[model])
        panel.set(title=family, xticks=[0, 0.5, 1])
    for panel in panels[-2:]:
        panel.tick_params(labelbottom=True)
    label_panels(plots, "Fractional rank", "ECDF − uniform")
    handles = [Line2D([], [], **style) for style in styles.values()]
    key.legend(handles, list(styles), loc="center", ncols=2, handlelength=3)
    return figure
