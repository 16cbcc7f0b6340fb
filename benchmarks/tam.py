"""Install R and TAM apart from the product, and fit mtPCM_RSt with them."""

import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import click
import pandas as pd

from mtirt.locations import cache_folder
from mtirt.ratings.data.dataset import Dataset

NODES = 2000
_PACKAGES = ("r-tam", "r-mass", "r-sfsmisc")  # the last two make the quasi-Monte Carlo nodes


@dataclass(frozen=True, eq=False)
class TamFit:
    """`gamma` is by person, and None unless TAM finished."""

    outcome: str
    seconds: float
    iterations: int
    gamma: pd.Series | None = None


def install_tam() -> Path:
    """Return the Rscript of an environment in the user's cache."""
    prefix = cache_folder() / "r-tam"
    rscript, finished = prefix / "bin" / "Rscript", prefix / "finished"
    if not (finished.exists() and rscript.exists()):
        client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if client is None:
            raise click.ClickException("Installing TAM needs micromamba; or give --rscript.")
        shutil.rmtree(prefix, ignore_errors=True)
        flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        command = [client, "create", *flags, "--prefix", str(prefix), *_PACKAGES]
        subprocess.run(command, check=True, stdout=sys.stderr)
        finished.touch()
    return rscript


def tam_version(rscript: Path) -> str:
    command = [str(rscript), "--vanilla", "-e", "cat(format(packageVersion('TAM')))"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _answers(dataset: Dataset) -> pd.DataFrame:
    if (dataset.items["key"] < 0).any():
        raise ValueError("tam_fit.R knows no reversed items.")
    table = pd.DataFrame(
        {
            "person": dataset.person_index + 1,
            "item": dataset.item_index + 1,
            "trait": dataset.trait_index + 1,
            "category": dataset.category,
            "n_categories": dataset.items["n_categories"].to_numpy()[dataset.item_index],
        }
    ).query("category >= 0")
    repeat = table.groupby(["person", "item"]).cumcount()
    return table.assign(
        item=table.groupby("item").ngroup() + 1,
        column=table.groupby([table["item"], repeat]).ngroup() + 1,
    )


def fit_tam(rscript: Path, dataset: Dataset, folder: Path, limit: float | None) -> TamFit:
    """The time is the whole R process's, as ours is the whole job's."""
    folder.mkdir(parents=True)
    answers, result, log = (folder / name for name in ("answers.csv", "gamma.csv", "tam.log"))
    _answers(dataset).to_csv(answers, index=False)
    script = Path(__file__).with_name("tam_fit.R")
    command = [*map(str, (rscript, "--vanilla", script, answers, result, NODES))]
    start = time.perf_counter()
    with log.open("wb") as output:
        try:
            done = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT, timeout=limit)
        except subprocess.TimeoutExpired:
            done = None
    seconds = time.perf_counter() - start
    begun = len(re.findall(rb"^Iteration \d+", log.read_bytes(), re.MULTILINE))
    if done is None:
        return TamFit(f"not finished after {seconds:.0f} s", seconds, begun)
    if done.returncode:
        return TamFit(f"failed after {seconds:.0f} s; see {log.name}", seconds, begun)
    table = pd.read_csv(result).set_axis(dataset.persons)
    outcome = "finished in" if table["converged"].all() else "stopped, NOT converged, after"
    return TamFit(f"{outcome} {seconds:.0f} s", seconds, begun, table["gamma"])
