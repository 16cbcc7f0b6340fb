"""Judge the scores on public data, by evidence that no fit saw, beside raw means, z and sureal.

    ./run python benchmarks/validity.py RESULTS [--data FOLDER] [--only PART]...

FOLDER holds emobank.csv, soundtracks.csv, headlines.csv, maths.csv and the criteria. Finished fits
in RESULTS are reused.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pandas as pd
from norm_coverage import coverage_table
from peer_environment import install_peer
from validity_studies import (
    Study,
    analyse,
    distorted,
    maths_sample,
    panel,
    with_random_responders,
)

from mtirt.io.tables import read_own_csv
from mtirt.locations import ROOT
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.model import DEFAULT_MODELS
from mtirt.ratings.scores.norms import estimate_norms, stimulus_tasks
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed, with_se
from mtirt.sampling.compile import build_program

SUREAL = "0.9.0"
PARTS = ("items", "random", "coverage", "persons", "whole")
SAMPLES = 5
PANELS = {"emobank": (15, 10), "soundtracks": (12, 5)}  # raters in a panel, and panels
_ITEM = ["task", "item"]


def _show(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    click.echo(f"\n## {title}\n\n{markdown_table(header, list(rows))}")


def _validity(scores: pd.DataFrame, study: Study, versions: list[str]) -> pd.DataFrame:
    """Return Pearson's r by task and version."""
    by_task = scores.merge(study.criterion).groupby("task")
    with np.errstate(invalid="ignore", divide="ignore"):
        return by_task.apply(lambda own: own[versions].corrwith(own["criterion"]))


def _gain(gains: pd.Series) -> str:
    return with_se(gains.mean(), gains.sem(), 3) if len(gains) > 1 else fixed(gains.mean(), 3)


def _item_scores(study: Study, folder: Path) -> pd.DataFrame:
    """`always` is the correction even where it was withheld. Raw means are of unbinned answers."""
    script, output = Path(__file__).with_name("sureal_fit.py"), folder / "sureal.csv"
    command = [
        install_peer("sureal", SUREAL),
        "-I",
        "-Wignore",
        script,
        folder / "input.csv",
        output,
    ]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    model = Recommendation.read(folder / "recommendation.json").examined
    always = read_own_csv(folder / model / "ratings.csv").groupby(_ITEM)["corrected"].mean()
    means = read_own_csv(folder / "item_means.csv").rename(columns={"raw": "as_read"})
    raw = study.ratings.groupby(_ITEM)["rating"].mean()
    others = pd.concat({"raw": raw, "always": always}, axis=1).reset_index()
    return means.merge(others).merge(read_own_csv(output))


def show_items(studies: list[Study], results: Path) -> None:
    versions = ["raw", "as_read", "z", "sureal", "always", "corrected", "estimate"]
    rows = []
    for kind in dict.fromkeys(study.kind for study in studies):
        own = [(study, study.folder(results)) for study in studies if study.kind == kind]
        r = pd.DataFrame(_validity(_item_scores(*each), each[0], versions).mean() for each in own)
        tasks = pd.concat(read_own_csv(folder / "correction_summary.csv") for _, folder in own)
        gains = _gain(r["corrected"] - r["as_read"]), _gain(r["estimate"] - r["raw"])
        corrected = f"{(tasks['model'] != 'none').sum()} of {len(tasks)}"
        rows.append([kind, *(fixed(value, 3) for value in r.mean()), *gains, corrected])
    header = ["Data", "Raw", "Raw, as read", "z", "sureal", "Always corrected", "Corrected"]
    header += ["Estimate", "Corrected − as read (SE)", "Estimate − raw (SE)", "Tasks corrected"]
    _show("Item validity", header, rows)


def show_random_responders(studies: list[Study], results: Path) -> None:
    def validity(study: Study) -> pd.Series:
        dataset = study.read(study.folder(results))
        estimate = estimate_norms(dataset, stimulus_tasks(dataset)).estimate
        raw = study.ratings.groupby(_ITEM)["rating"].mean().reset_index(name="raw")
        scores = dataset.items[_ITEM].assign(estimate=estimate).merge(raw)
        return _validity(scores, study, ["raw", "estimate"]).mean()

    rows = []
    for kind in dict.fromkeys(study.kind for study in studies):
        lost = pd.DataFrame(
            validity(study) - validity(with_random_responders(study))
            for study in studies
            if study.kind == kind
        )
        share = fixed(lost["estimate"].mean() / lost["raw"].mean(), 2)
        rows.append([kind, _gain(lost["raw"]), _gain(lost["estimate"]), share])
    header = ["Data", "Raw loses (SE)", "Estimate loses (SE)", "Ratio"]
    _show("A fifth of each panel replaced by random responders", header, rows)


def _scale_scores(study: Study, results: Path) -> pd.DataFrame:
    return read_own_csv(study.folder(results) / "scale_scores.csv")


def show_persons(samples: list[Study], pushed: Study, results: Path) -> None:
    versions = ["raw", "z", "z_overall", "corrected", "estimate"]
    r = pd.concat(_validity(_scale_scores(s, results), s, versions).abs() for s in samples)
    r["sample"] = r.groupby("task").cumcount()
    parts = {**dict(list(r.groupby("task"))), "mean": r.groupby("sample").mean()}
    rows = (
        [
            str(name),
            *(fixed(own[v].mean(), 3) for v in versions),
            _gain(own["corrected"] - own["raw"]),
        ]
        for name, own in parts.items()
    )
    _show("Person validity, as |r|", ["Scale", *versions, "Corrected − raw (paired SE)"], rows)

    before, after = (_scale_scores(study, results) for study in (samples[0], pushed))
    targets: dict[str, Callable[[str], pd.Series]] = {
        "The undistorted raw scores": lambda version: before["raw"],
        "The same version, undistorted": lambda version: before[version],
    }
    rows = (
        [name, *(fixed(np.sqrt(((after[v] - target(v)) ** 2).mean()), 3) for v in versions)]
        for name, target in targets.items()
    )
    _show("RMSE of scale scores after a known distortion", ["Against", *versions], rows)


def show_convergence(studies: list[Study], results: Path) -> None:
    fits = pd.DataFrame(
        json.loads((study.folder(results) / model / "diagnostics.json").read_text("utf-8"))
        | {"kind": study.kind, "model": model}
        for study in studies
        for model in study.models
    )
    rows = (
        [
            f"{own['kind'].iloc[0]}, {own['model'].iloc[0]}",
            f"{own['converged'].sum()} of {len(own)}",
            str((own["converged"] & (own["attempts"] == 1)).sum()),
            fixed(own["rhat_max"].max(), 3),
            fixed(own["ess_bulk_min"].min(), 0),
            str(own["divergences"].sum()),
        ]
        for _, own in fits.groupby(["kind", "model"], sort=False)
    )
    header = ["Fits", "Converged", "Without the retry", "Largest R-hat", "Least ESS", "Divergences"]
    _show("Convergence", header, rows)


@click.command()
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="MTIRT_TEST_DATA",
    default=ROOT.parent / "shared" / "data",
)
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--cores", type=click.IntRange(1), default=os.cpu_count())
def main(results: Path, data: Path, only: tuple[str, ...], cores: int) -> None:
    data = data / "ratings" if (data / "ratings").is_dir() else data
    panels = [
        panel(data, name, size, n + 1)
        for name, (size, count) in PANELS.items()
        for n in range(count)
    ]
    samples = [maths_sample(data, n + 1) for n in range(SAMPLES)]
    whole = replace(panel(data, "emobank", None, 1), kind="emobank_whole", models=DEFAULT_MODELS)
    parts = {
        "whole": [whole],
        "persons": [*samples, distorted(samples[0])],
        "items": [*panels, panel(data, "headlines", None, 1)],
    }
    studies = [study for part, own in parts.items() if part in only for study in own]
    if studies:
        build_program("ratings")
        with ProcessPoolExecutor(cores, mp_context=get_context("spawn")) as pool:
            for folder in pool.map(partial(analyse, results=results), studies):
                click.echo(f"Finished {folder.name}", err=True)
    if "items" in only:
        show_items(parts["items"], results)
    if "random" in only:
        show_random_responders(panels, results)
    if "coverage" in only:
        _show("Coverage of the norms' 95% intervals (simulated)", *coverage_table())
    if "persons" in only:
        show_persons(samples, parts["persons"][-1], results)
    if studies:
        show_convergence(studies, results)


if __name__ == "__main__":
    main()
