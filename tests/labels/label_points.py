"""Small awkward sets of labels, and the Stan program evaluated at chosen points."""

from functools import cache

import numpy as np
from cmdstanpy import CmdStanModel

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.effects import Grid
from mtirt.labels.fit.posterior import Coordinates
from mtirt.labels.fit.problem import build_problem, guess_from_votes
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.settings import LabelPriors
from mtirt.sampling.compile import build_program
from mtirt.sampling.whitening import Whitening

# Model, classes, and whether the effects are summed over a grid.
CASES = [
    ("dawid_skene", 2, True),
    ("dawid_skene", 5, True),
    ("dawid_skene_pooled", 3, True),
    *(("binary_irt", 2, on_grid) for on_grid in (True, False)),
    *(("flattening", 3, on_grid) for on_grid in (True, False)),
    *(("additive", size, on_grid) for size in (2, 3) for on_grid in (True, False)),
    ("additive", 5, False),
    *(("multiplicative", 2, on_grid) for on_grid in (True, False)),
    ("multiplicative", 4, False),
]


@cache
def program(name):
    return CmdStanModel(exe_file=build_program(name))


def awkward_labels(n_classes, with_predictors=False, most=70):
    """Items with 0, 1 and many labels, twins, repeats, known labels, and a one-label annotator."""
    rng = np.random.default_rng(n_classes)
    counts = [0, 0, 1, 1, 1, 2, 3, 3, 4, 5, 7, most, 2, 2]
    item = np.repeat(np.arange(len(counts)), counts)
    annotator, label = rng.integers(4, size=len(item)), rng.integers(n_classes, size=len(item))
    annotator[0] = 4
    annotator[-2:], label[-2:] = annotator[-4:-2], label[-4:-2]
    known = np.full(len(counts), -1)
    known[[1, 6]] = 1, 0
    order = rng.permutation(len(item))
    return LabelData(
        [f"i{i}" for i in range(len(counts))],
        list("vwxyz"),
        list("abcde")[:n_classes],
        item[order],
        annotator[order],
        label[order],
        known=known,
        predictors=rng.normal(3, 2, (len(counts), 2 * with_predictors)),
    )


def stan_data_and_points(data, name, on_grid, priors=None, n_points=2):
    priors = priors or LabelPriors()
    coordinates = Coordinates(LABEL_MODELS[name], len(data.classes))
    guess = guess_from_votes(data, coordinates, priors)
    n_effects = len(guess.centre.basis)
    grid = Grid.of(n_effects, 130 // max(n_effects, 1), 7.5) if on_grid else None
    problem = build_problem(data, coordinates, priors, guess, grid)
    rng = np.random.default_rng(0)
    points = problem.centre + rng.normal(0, 0.5, (n_points, len(problem.centre)))
    return problem.data | Whitening.diagonal(np.ones_like(problem.spread)).stan_data(), points


def density_and_gradient(stan_data, point, name="labels"):
    row = program(name).log_prob({"white": point}, stan_data, sig_figs=18).to_numpy()[0]
    return row[0], row[1:]


def outputs_at(stan_data, points):
    """Return the program's variables at each point."""
    values = (
        program("labels")
        .sample(
            stan_data,
            chains=len(points),
            inits=[{"white": point} for point in points],
            fixed_param=True,
            adapt_engaged=False,
            iter_sampling=1,
            sig_figs=18,
            show_progress=False,
        )
        .stan_variables()
    )
    return [{name: v[n] for name, v in values.items() if v.size} for n in range(len(points))]
