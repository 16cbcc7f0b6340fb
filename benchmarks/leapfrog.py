"""Time a leapfrog step of the tuned program against the textbook one, on the paper's design.

    ./run python benchmarks/leapfrog.py [MODEL ...]

Both programs take NUTS transitions of 31 steps from the same point, in alternating rounds, so that
a busy machine slows both. The time is CmdStan's own, and includes writing the draws.
"""

import argparse
import logging
import statistics
import tempfile
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel

from mtirt.data.simulate import simulate
from mtirt.fit.compile import build_program
from mtirt.fit.layout import Floats, Layout
from mtirt.fit.problem import build_problem
from mtirt.fit.stan_output import read_cost
from mtirt.fit.whitening import Whitening
from mtirt.models import MODELS
from mtirt.settings.fitting import PaperPriors

ROUNDS = 5
TRANSITIONS = {"textbook": 3, "ratings": 150}


def seconds_per_step(program: str, data: dict[str, Any], start: Floats) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        fit = CmdStanModel(exe_file=build_program(program)).sample(
            data,
            chains=1,
            seed=1,
            inits={"white": start},
            metric="unit_e",
            step_size=0.05,
            max_treedepth=5,
            adapt_engaged=False,
            iter_warmup=0,
            iter_sampling=TRANSITIONS[program],
            output_dir=scratch,
            save_profile=True,
            show_progress=False,
        )
        evaluations, seconds = read_cost(fit)
    return seconds / evaluations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=["mtGPCM_RSt", "mtGPCM_RSj"], metavar="MODEL")
    logging.disable(logging.WARNING)  # the fixed trajectory length would warn on every round
    dataset = simulate("paper", seed=1).dataset
    print(f"{len(dataset.ratings):,} simulated ratings; medians of {ROUNDS} rounds")
    for name in parser.parse_args().models:
        problem = build_problem(Layout.of(dataset, MODELS[name], "centred"), PaperPriors())
        whitening = Whitening.diagonal(problem.spread)
        data = problem.data | whitening.stan_data()
        start = whitening.white(problem.start(np.random.default_rng(1)))
        rounds = [[seconds_per_step(p, data, start) for p in TRANSITIONS] for _ in range(ROUNDS)]
        textbook, tuned = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        ratios = [slow / fast for slow, fast in rounds]
        print(
            f"{name}: textbook {textbook:.1f} ms, tuned {tuned:.2f} ms, "
            f"ratio {statistics.median(ratios):.0f} ({min(ratios):.0f} to {max(ratios):.0f})"
        )


if __name__ == "__main__":
    main()
