"""Time a leapfrog step of the tuned program against the textbook one, on the paper's design.

    ./run python benchmarks/leapfrog.py [MODEL ...]

Both programs take NUTS transitions of 31 steps from the same point, in alternating rounds, so that
a busy machine slows both. The time is CmdStan's own, and includes writing the draws.
A textbook fit takes too long to repeat, so its effective draws a second are derived from our ESS
and gradients. That credits it with our starts and metric.
"""

import argparse
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel, write_stan_json

from mtirt.core.arrays import Floats
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.simulate import simulate
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PaperPriors
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed
from mtirt.sampling.chains import read_cost
from mtirt.sampling.compile import build_program
from mtirt.sampling.whitening import Whitening

ROUNDS = 5
COMPARED = ("mtGPCM_RSt", "mtGPCM_RSj")
_DEPTH = 5


@dataclass(frozen=True)
class Contender:
    """`transitions` is chosen so that a turn takes about a second."""

    program: str
    dataset: Dataset
    model: str
    transitions: int


def _write_inputs(contender: Contender, folder: Path) -> None:
    layout = Layout.of(contender.dataset, MODELS[contender.model], "centred")
    problem = build_problem(layout, PaperPriors())
    whitening = Whitening.diagonal(problem.spread)
    start = whitening.white(problem.start(np.random.default_rng(1)))
    folder.mkdir()
    write_stan_json(str(folder / "data.json"), problem.data | whitening.stan_data())
    write_stan_json(str(folder / "start.json"), {"white": start})


def _seconds_per_step(contender: Contender, folder: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        fit = CmdStanModel(exe_file=build_program(contender.program)).sample(
            str(folder / "data.json"),
            chains=1,
            seed=1,
            inits=str(folder / "start.json"),
            metric="unit_e",
            step_size=0.02,
            max_treedepth=_DEPTH,
            adapt_engaged=False,
            iter_warmup=0,
            iter_sampling=contender.transitions,
            output_dir=scratch,
            sig_figs=7,
            save_profile=True,
            show_progress=False,
        )
        evaluations, seconds = read_cost(fit)
    if evaluations < (2**_DEPTH - 1) * contender.transitions:
        raise RuntimeError(f"{contender.program} ended trajectories early; steps do not compare.")
    return seconds / evaluations


def alternate(contenders: list[Contender], rounds: int) -> Floats:
    """Return the seconds of a step, by contender and round."""
    logging.getLogger("cmdstanpy").disabled = True  # it would warn of the fixed trajectory length
    with tempfile.TemporaryDirectory() as scratch:
        turns = [(own, Path(scratch, str(at))) for at, own in enumerate(contenders)]
        for turn in turns:
            _write_inputs(*turn)
        return np.array([[_seconds_per_step(*turn) for turn in turns] for _ in range(rounds)]).T


def milliseconds(seconds: Floats) -> str:
    return fixed(1000 * float(np.median(seconds)), 2)


def ratio_cells(ratios: Floats) -> list[str]:
    return [fixed(float(np.median(ratios)), 1), f"{ratios.min():.1f} to {ratios.max():.1f}"]


def against_textbook(models: tuple[str, ...], rounds: int) -> tuple[str, dict[str, float]]:
    """Return the table, and each model's seconds for a textbook step."""
    dataset = simulate("paper", seed=1).dataset
    rows, textbook_steps = [], {}
    for model in models:
        pair = [Contender("textbook", dataset, model, 1), Contender("ratings", dataset, model, 80)]
        textbook, tuned = alternate(pair, rounds)
        cells = [milliseconds(textbook), milliseconds(tuned), *ratio_cells(textbook / tuned)]
        rows.append([f"{model} (simulated)", *cells])
        textbook_steps[model] = float(np.median(textbook))
    header = ["Model", "Textbook ms", "Tuned ms", "Ratio", "Its range over rounds"]
    return markdown_table(header, rows), textbook_steps


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=COMPARED, metavar="MODEL")
    print(against_textbook(tuple(parser.parse_args().models), ROUNDS)[0])
