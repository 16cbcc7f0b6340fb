"""A study with invented draws, taken through every stage that a report reads. Nothing is drawn."""

import json
from dataclasses import asdict, replace

import xarray as xr
from PIL import Image

from mtirt.config.settings import Sampler
from mtirt.pipeline.rating_jobs import SCORE_TABLES
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.exhibits import summarise_checks, write_table3
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PaperPriors, Simulation, Study
from mtirt.ratings.study import (
    check_fit,
    check_priors,
    decide,
    describe_ratings,
    measure_model,
    predict_model,
    summarise_parameters,
    write_category_curves,
    write_criterion,
    write_group_contrasts,
    write_persons,
    write_scores,
    write_validity,
)
from mtirt.sampling.draws import write_posterior
from predict.predict_cases import random_posterior, write_inputs

CHECKS = "category_shares person_rates person_fit item_fit prior_sensitivity"
FIGURES = "category_shares person_rates groups category_curves raw_corrected model_comparison"
FIGURES += " validity"
SCALES = asdict(PaperPriors())


def whole_study(
    folder,
    dataset,
    models,
    correct_with="auto",
    converged=True,
    stimuli="auto",
    criterion=None,
    withheld=(),
):
    """Return the arguments `files` and `study` of the report's job."""
    for name in ("data", "checks", "figures", *models):
        (folder / name).mkdir()

    def at(names, pattern="{}"):
        return [folder / pattern.format(name) for name in names.split()]

    def each(name):
        return {model: folder / model / name for model in models}

    data = at("data/ratings.csv data/codebook.json")
    dataset.write(*data)
    for model in models:
        _fit(folder / model, dataset, data, converged)
    fits, records = each("fit.nc"), each("diagnostics.json")
    decided = at("model_comparison.csv transfer.csv style_reliability.csv recommendation.json")
    decided.insert(-1, folder / "checks/held_out_raters.csv")
    choices = correct_with, "auto", stimuli, "paper", SCALES, "centred", 1, ""
    decide(*data, each("pointwise.csv"), records, fits, *choices, *decided)
    if withheld:
        advice = Recommendation.read(decided[-1])
        replace(advice, forced=False, verdict="shared", withheld=withheld).write(decided[-1])
    given = *data, decided[-1], fits
    scored = *given, each("ratings.csv"), records, "auto", 1
    write_scores(*scored, {name: folder / f"{name}.csv" for name in SCORE_TABLES})
    means, scores, validity, persons = at("item_means scale_scores validity persons", "{}.csv")
    if criterion is not None:
        criterion.to_csv(folder / "outside.csv", index=False)
        write_criterion(*data, str(folder / "outside.csv"), {}, folder / "data/criterion.csv")
    outside = None if criterion is None else folder / "data/criterion.csv"
    write_validity(decided[-1], decided[-2], means, scores, validity, outside)
    if dataset.groups:
        write_group_contrasts(*scored, None, folder / "group_contrasts.csv")
    checks = at(CHECKS, "checks/{}.csv")
    check_fit(*given, records, 1, *checks[:4])
    write_persons(*data, decided[-1], scores, checks[2], each("persons.csv"), persons)
    check_priors(*given, records, "auto", None, checks[4])
    summarise_checks(*checks, folder / "checks/summary.md")
    write_category_curves(*given, records, folder / "category_curves.csv", decided[0])
    write_table3(each("measures.csv"), *at("csv md tex", "table3.{}"))
    describe_ratings(*data, folder / "basic_statistics.csv")
    for path in at(FIGURES, "figures/{}.png"):
        Image.new("RGB", (8, 8)).save(path)

    settings = "paper", SCALES, "centred", "auto", Sampler(), correct_with
    tasks = [task.name for task in dataset.tasks]
    study = Study("made_up", Simulation("quick"), tasks, models, *settings)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}
    return files, asdict(study)


def _fit(folder, dataset, data, converged):
    posterior = random_posterior(dataset, MODELS[folder.name], n_draws=40)
    fit = write_inputs(dataset, posterior, folder, converged)[2:]
    tree = xr.load_datatree(fit[0], engine="h5netcdf")
    tree.attrs["prior_scales"] = json.dumps(SCALES)
    write_posterior(tree, fit[0])
    ratings, pointwise, recovered, persons, items, measures = (
        folder / f"{name}.csv"
        for name in ("ratings", "pointwise", "recovered_icc", "persons", "items", "measures")
    )
    predict_model(*data, *fit, "auto", 1, ratings, pointwise, recovered)
    summarise_parameters(*data, *fit, persons, items, folder / "notes.md")
    measure_model(*data, ratings, pointwise, fit[1], folder.name, [], measures)
