"""Time the fast fit of mtGPCM_RSt beside mirt's fit of the same model, scores included.

The data are the Big Five items of the first 1,000 persons of maths.csv. Each side is one new
process on one core, from the file to the persons' scores, and the times are of the CPU.
"""

import os
import resource
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd
from timed_run import Plan, read_diagnostics, verdict
from validity_studies import Study, analyse, maths_study

from mtirt.io.tables import read_own_csv
from mtirt.locations import cache_folder
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed
from mtirt.sampling.compile import build_program

MODEL = "mtGPCM_RSt"
_PERSONS, _TRAITS = 1000, list("OCEAN")


def install_mirt() -> Path:
    """Return the Rscript of an environment in the user's cache."""
    prefix = cache_folder() / "r-mirt"
    rscript, finished = prefix / "bin" / "Rscript", prefix / "finished"
    if not (finished.exists() and rscript.exists()):
        client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if client is None:
            raise click.ClickException("Installing mirt needs micromamba; or give --rscript.")
        shutil.rmtree(prefix, ignore_errors=True)
        flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        command = [client, "create", *flags, "--prefix", str(prefix), "r-mirt"]
        subprocess.run(command, check=True, stdout=sys.stderr)
        finished.touch()
    return rscript


def _big_five(maths: Path) -> Study:
    study = maths_study(pd.read_csv(maths, dtype={"id": str}, nrows=_PERSONS), 0)
    ratings = study.ratings[study.ratings["task"].isin(_TRAITS)]
    tasks = [task for task in study.tasks if task["name"] in _TRAITS]
    return replace(study, ratings=ratings, tasks=tasks, models=(MODEL,))


def _cpu_seconds(*command: Path | str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, check=True, stdout=sys.stderr, env=one_core)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def against_mirt(plan: Plan, rscript: Path, maths: Path) -> str:
    folder, study = plan.results / "peer", _big_five(maths)
    folder.mkdir()
    wide = study.ratings.pivot(index="person", columns="item", values="rating")
    wide.to_csv(answers := folder / "answers.csv", index=False)
    build_program("ratings")
    ours = _cpu_seconds(sys.executable, __file__, maths, folder)
    script, scores = Path(__file__).with_name("mirt_fit.R"), folder / "mirt.csv"
    theirs = _cpu_seconds(rscript, "--vanilla", script, answers, scores)

    peer = pd.read_csv(scores).set_axis(wide.index)
    persons = read_own_csv(study.folder(folder) / MODEL / "persons.csv").set_index("person")
    gamma = persons.loc[persons["parameter"] == "gamma", "mean"]
    row = {
        "Ours passed": verdict(read_diagnostics(study.folder(folder), MODEL)),
        f"mirt {peer['version'].iloc[0]} converged": "yes" if peer["converged"].all() else "NO",
        "Our seconds": fixed(ours, 1),
        "mirt's": fixed(theirs, 0),
        "Ratio": fixed(theirs / ours, 1),
        "|r| of γ": fixed(abs(gamma.corr(peer["gamma"])), 4),
    }
    return markdown_table(list(row), [list(row.values())], n_text_columns=2)


if __name__ == "__main__":
    analyse(_big_five(Path(sys.argv[1])), Path(sys.argv[2]), "laplace", targets=())
