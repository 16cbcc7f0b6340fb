"""Judge the families on real ratings: by held-out answers, by outside criteria, and against mirt.

    ./run python benchmarks/families.py RESULTS [--data FOLDER] [--only SET]...

Each model is fitted once, without a tenth of the answers. A slider is scored on the seven bins that
the other families fit. Validity is that of corrected means, beside raw ones of the same answers.
Finished fits in RESULTS are reused.
"""

import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pandas as pd
import xarray as xr
from peer import install_mirt
from validity_studies import COMBINED, Study, maths_sample, panel

from mtirt.config.settings import Sampler
from mtirt.locations import ROOT
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.cross_validation import assign_folds, blank, predict_rows
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import posterior_of, thin
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.versions import as_ratings, corrected_ratings, keyed
from mtirt.sampling.compile import build_program

FAMILIES = {"partial credit": COMBINED, "graded": "mtGRM_RSj", "tree": "mtIRTree"}
SAMPLER, PERSONS, BINS = Sampler(chains=2, warmup=300, draws=1000), 400, 7
_CHECKS = ["gad7_q08", "7u7d_q15", "shaps_q15", "bisbas_q13"]


def questionnaire(data: Path, name: str, items: str = "") -> Study:
    """A sample of persons. A wide file names its one task's `items` by a pattern."""
    table = pd.read_csv(data / f"{name}.csv")
    if items:
        wide = table.filter(regex=items).replace(0, np.nan).rename_axis("person").reset_index()
        table = wide.melt("person", var_name="item", value_name="rating").assign(task=name)
    table = table[~table["item"].isin(_CHECKS)].dropna(subset="rating")
    table = table[
        table["person"].isin(table["person"].drop_duplicates().sample(PERSONS, random_state=1))
    ]
    ends = table.groupby("task")["rating"].agg(low="min", high="max").astype(int)
    tasks = [{"name": task, **own} for task, own in ends.to_dict("index").items()]
    if name == "efficacy":
        tasks[0]["vignettes"] = [f"xsay{n}" for n in range(1, 6)]
    return Study(name, 1, table[["person", "task", "item", "rating"]], tasks, pd.DataFrame())


SETS: dict[str, Callable[[Path], Study]] = {
    "emobank": partial(panel, name="emobank", size=None, number=1),
    "soundtracks": partial(panel, name="soundtracks", size=58, number=1),
    "headlines": partial(panel, name="headlines", size=None, number=1),
    "maths": partial(maths_sample, number=1),
    "tenseness": partial(questionnaire, name="tenseness"),
    "anxiety": partial(questionnaire, name="anxiety", items=r"^R\d"),
    "efficacy": partial(questionnaire, name="efficacy", items="^xsay"),
    "questionnaires": partial(questionnaire, name="questionnaires"),
}


def validity(dataset: Dataset, ratings: np.ndarray, criterion: pd.DataFrame) -> float:
    if criterion.empty:
        return np.nan
    keys = ["task", "person" if "person" in criterion else "item"]
    means = dataset.ratings.assign(mean=keyed(dataset, ratings)).groupby(keys)["mean"].mean()
    both = criterion.join(means, on=keys).groupby("task")[["mean", "criterion"]]
    return both.corr().xs("mean", level=1)["criterion"].abs().mean()


def judge(data: Path, results: Path, name: str, family: str) -> dict:
    folder, study = results / name / family, SETS[name](data)
    if (kept := folder / "scores.json").exists():
        return json.loads(kept.read_text())
    dataset = binned = study.read(folder)
    if family == "slider":
        tasks = [task | {"bins": None, "slider": True} for task in study.tasks]
        dataset = replace(study, tasks=tasks).read(folder)
    rows = np.flatnonzero(assign_folds(binned, 10, 1) == 1)
    seen = blank(dataset, rows)
    fitted = fit(seen, MODELS[FAMILIES.get(family, COMBINED)], SAMPLER, label=f"{name}, {family}")
    posterior = thin(posterior_of(fitted.tree), 500)
    chances, losses = predict_rows(dataset, posterior, rows)
    if family == "slider":
        bins = np.minimum(np.arange(chances.shape[1]) * BINS // (chances.shape[1] - 1), BINS - 1)
        losses = -np.log((chances * (bins == binned.category[rows, None])).sum(axis=1))
    scores = {
        "converged": fitted.diagnostics["converged"],
        "seconds": fitted.diagnostics["sampler_seconds"],
        "raw": validity(seen, as_ratings(seen, seen.category), study.criterion),
        "validity": validity(seen, corrected_ratings(seen, posterior), study.criterion),
        "losses": losses.tolist(),
    }
    kept.write_text(json.dumps(scores))
    return scores


def against_mirt(data: Path, results: Path) -> str:
    folder, study = results / "mirt", SETS["tenseness"](data)
    dataset = study.read(folder)
    wide = dataset.ratings.pivot(index="person", columns="item", values="rating")
    wide.loc[dataset.persons].to_csv(answers := folder / "answers.csv", index=False)
    script, scores = Path(__file__).with_name("mirt_families.R"), folder / "mirt.csv"
    subprocess.run([install_mirt(), "--vanilla", script, answers, scores], check=True)
    theirs = pd.read_csv(scores)
    as_graded = replace(dataset, tasks=[replace(dataset.tasks[0], family="graded")])
    fits = fit(as_graded, MODELS["GPCM"], SAMPLER), fit(dataset, MODELS["mtIRTree"], SAMPLER)
    graded, tree = (each.tree["posterior"].to_dataset() for each in fits)
    ours = {"graded": graded["theta"], "theta": tree["theta"], "midpoint": tree["gamma"]}
    ours["extreme"] = xr.apply_ufunc(np.log, 1 / tree["gamma_scale"])
    found = {
        name: round(
            abs(np.corrcoef(draws.mean(["chain", "draw"]).squeeze(), theirs[name])[0, 1]), 4
        )
        for name, draws in ours.items()
    }
    converged = theirs["converged"].all() and all(each.diagnostics["converged"] for each in fits)
    return f"Persons' scores against mirt's: {found}; all converged: {converged}"


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--data",
    envvar="MTIRT_TEST_DATA",
    default=ROOT.parent / "shared" / "data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The data folder; by default that of the tests, MTIRT_TEST_DATA.",
)
@click.option("--only", type=click.Choice([*SETS, "mirt"]), multiple=True, help="Just these.")
@click.option("--cores", default=2)
def main(results: Path, data: Path, only: tuple[str, ...], cores: int) -> None:
    data = data / "ratings" if (data / "ratings").is_dir() else data
    build_program("ratings")
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        peer = pool.submit(against_mirt, data, results) if "mirt" in only or not only else None
        jobs = {
            name: {
                family: pool.submit(judge, data, results, name, family)
                for family in [*FAMILIES, *["slider"] * (name == "headlines")]
            }
            for name in only or SETS
            if name in SETS
        }
        click.echo(peer.result() if peer else "")
        for name, own in jobs.items():
            first = np.array(own["partial credit"].result()["losses"])
            for family, job in own.items():
                scores = job.result()
                click.echo(
                    f"{name}, {family}: log loss {np.mean(scores['losses']):.3f} (paired SE "
                    f"{pd.Series(scores['losses'] - first).sem():.3f}), validity "
                    f"{scores['validity']:.3f} (raw {scores['raw']:.3f}), {scores['seconds']:.0f} s"
                    + ", NOT CONVERGED"
                    * (not scores["converged"])
                )


if __name__ == "__main__":
    main()
