"""The jobs of a rating study. Each function has the name of its rule in rules/ratings.smk.

A job's work loads its inputs, calls a stage, and writes what that returns.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtirt.core import versions
from mtirt.core.outputs import README, RECOMMENDATION, REPORT, SUMMARY, figure_files, readme
from mtirt.pipeline.files import FIT, RATINGS, Files
from mtirt.pipeline.jobs import PAGES, Job, of_each
from mtirt.pipeline.studies import (
    as_record,
    data_files,
    joint_checksum,
    rating_sources,
    report_inputs,
)
from mtirt.ratings import outputs as has
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import DEFAULT_FOLDS, RatingsFile, Simulation, Study

if TYPE_CHECKING:
    from mtirt.ratings.fit.fitting import Fitting
    from mtirt.ratings.scores.versions import Applied

DOWNLOADS = "downloads"
PROGRAM = "stan/ratings.json"
FITS = (versions.RATING_MODELS,)
FOLDS = "cross_validation/folds.csv"
HELD_OUT = "checks/held_out_raters.csv"
CRITERION = "data/criterion.csv"
PRIOR_CHANGES = ("halved", "doubled")
SCORE_TABLES = (
    *("corrected", "plausible", "item_means", "scale_scores"),
    *("scale_correlations", "scale_reliability", "norm_correlations", "correction_summary"),
)
GROUP_TABLES = (
    *("group_contrasts", "group_means", "group_tests", "group_pairs", "group_item_means", "dif"),
)
EFFECTS = "covariate_effects.csv"
PREDICTIVE_CHECKS = ["checks/category_shares.csv", "checks/person_rates.csv"]
FIT_FLAGS = ["checks/person_fit.csv", "checks/item_fit.csv", "checks/drift.csv"]


def jobs_of(study: Study, folder: Path) -> list[Job]:
    """List every job that the study can have, with whole fits, each after those that it needs."""
    own, models = has.has_own_data(study), study.models
    downloads = dict.fromkeys(each.download_name for each in rating_sources(study) if each.url)
    jobs = [download(study, folder, file) for file in downloads]
    reading = {
        ingest: own,
        simulate: not own,
        check_reference_group: has.has_reference_group(study),
        read_criterion: has.has_criterion(study),
        describe: True,
        assign_folds: True,
        compile: True,
    }
    jobs += [rule(study, folder) for rule, applies in reading.items() if applies]
    for model in models:
        jobs += [rule(study, folder, model) for rule in (fit, predict, summarise, measure)]
    jobs += [fit_fold(study, folder, model, fold) for model in models for fold in _folds(study)]
    always = (
        *(summarise_folds, measure_style, table3, decide, explain_decision, score),
        *(judge_scores, check_fit, check_priors, draw_checks, summarise_checks, tabulate_persons),
        *(category_curves, draw_evidence),
    )
    later = dict.fromkeys(always, True) | {
        fig2: has.has_fig2(study),
        fig3: has.has_fig3(study),
        compare_published: has.has_paper_design(study),
        contrast_groups: has.has_groups(study),
        group_figure: has.has_groups(study),
        tabulate_covariates: has.has_covariates(study),
        covariate_figure: has.has_covariates(study),
        workbook: True,
        write_report: True,
    }
    jobs += [rule(study, folder) for rule, applies in later.items() if applies]
    jobs += [prior_refit(study, folder, change) for change in PRIOR_CHANGES]
    return [*jobs, compare_prior_refits(study, folder)]


def _priors(study: Study) -> dict[str, Any]:
    return {
        "priors": study.priors,
        "prior_scales": study.prior_scales,
        "style_weights": study.style_weights,
    }


def _sampling(study: Study) -> dict[str, Any]:
    """Return what decides a fit, apart from the data and the model."""
    return _priors(study) | {"sampler": asdict(study.sampler)}


def _correction(study: Study) -> dict[str, Any]:
    return {"remove_shift": study.remove_shift, "seed": study.sampler.seed}


def _headlines(study: Study) -> dict[str, Any]:
    return {"remove_shift": study.remove_shift, "reference_group": study.reference_group}


def _drawing(rule: str, study: Study, folder: Path, inputs: Sequence[str], *names: str) -> Job:
    def work(files: Files) -> None:
        from mtirt.pipeline.figures import RATING_FIGURES, save_figures

        save_figures(RATING_FIGURES, names, files)

    return Job(rule, study, folder, work, inputs, figure_files(*names), versions=PAGES)


def _folds(study: Study) -> list[str]:
    return [str(fold + 1) for fold in range(study.folds or DEFAULT_FOLDS)]


# The data


def download(study: Study, folder: Path, file: str) -> Job:
    source = next(each for each in rating_sources(study) if each.url and each.download_name == file)
    output = f"{DOWNLOADS}/{file}"

    def work(files: Files) -> None:
        from mtirt.io.files import download

        download(str(source.url), str(source.sha256), files[output])

    # No version: the checksum alone decides the result.
    settings = {"url": source.url, "sha256": source.sha256}
    return Job("download", study, folder, work, [], [output], settings, (), {"file": file})


def ingest(study: Study, folder: Path) -> Job:
    source, checks = study.source, "data/checks.txt"
    assert isinstance(source, RatingsFile)

    def work(files: Files) -> None:
        from mtirt.ratings.study import ingest

        dataset, text = ingest(source, files.folder / DOWNLOADS)
        dataset.write(*files.at(*RATINGS))
        files.write(checks, text)

    own, outputs = data_files(study), [*RATINGS, checks]
    inputs = [f"{DOWNLOADS}/{each.download_name}" for each in source.sources if each.url]
    settings = asdict(source) | {"content": joint_checksum(own)}
    return Job("ingest", study, folder, work, inputs, outputs, settings, user_files=own)


def simulate(study: Study, folder: Path) -> Job:
    source = study.source
    assert isinstance(source, Simulation)
    truths = ["data/true_persons.csv", "data/true_items.csv", "data/true_ratings.csv"]

    def work(files: Files) -> None:
        from mtirt.ratings.data.simulate import simulate

        drawn = simulate(source.design, source.seed, source.persons)
        drawn.dataset.write(*files.at(*RATINGS))
        tables = drawn.true_persons, drawn.true_items, drawn.true_ratings
        files.write_all(truths, (table.assign(simulated=True) for table in tables), exact=True)

    return Job("simulate", study, folder, work, [], [*RATINGS, *truths], asdict(source))


def check_reference_group(study: Study, folder: Path) -> Job:
    codebook, passed = RATINGS[1], "data/.reference_group_checked"

    def work(files: Files) -> None:
        from mtirt.ratings.data.persons import check_reference_group

        groups = files.record(codebook).get("groups", {})
        check_reference_group(groups, str(study.reference_group), study.name)
        files.write(passed, "")

    settings = {"reference_group": study.reference_group}
    return Job("check_reference_group", study, folder, work, [codebook], [passed], settings)


def read_criterion(study: Study, folder: Path) -> Job:
    assert isinstance(study.source, RatingsFile) and study.criterion
    file, columns = study.criterion, study.source.columns

    def work(files: Files) -> None:
        from mtirt.ratings.study import ingest_criterion

        files.write(CRITERION, ingest_criterion(files.ratings(), file, columns), exact=True)

    settings = {"file": file, "columns": columns, "content": joint_checksum([file])}
    return Job(
        "read_criterion", study, folder, work, RATINGS, [CRITERION], settings, user_files=[file]
    )


# The fits


def compile(study: Study, folder: Path) -> Job:
    def work(files: Files) -> None:
        from mtirt.sampling.compile import compile_program

        compile_program("ratings", files[PROGRAM])

    return Job("compile", study, folder, work, RATINGS[:1], [PROGRAM], {"name": "ratings"}, FITS)


def _fitting(study: Study, files: Files, model: str) -> Fitting:
    from mtirt.ratings.fit.fitting import Fitting

    settings = study.sampler, study.priors, study.prior_scales, study.style_weights
    return Fitting(files.ratings(), MODELS[model], *settings, f"{study.name}/{model}")


def fit(study: Study, folder: Path, model: str) -> Job:
    outputs, settings = of_each([model], *FIT), {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        _fitting(study, files, model).run(files.threads).write(*files.at(*outputs))

    return Job(
        "fit", study, folder, work, [*RATINGS, PROGRAM], outputs, settings, FITS, {"model": model}
    )


def warm_up(study: Study, folder: Path, model: str) -> Job:
    state, settings = f"{model}/chains/warm.pickle", {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.fit.fitting import warm_up

        warm_up(_fitting(study, files, model), files[state], files.threads)

    inputs, wildcards = [*RATINGS, PROGRAM], {"model": model}
    return Job("warm_up", study, folder, work, inputs, [state], settings, FITS, wildcards)


def sample_chain(study: Study, folder: Path, model: str, chain: str) -> Job:
    state, draws = f"{model}/chains/warm.pickle", f"{model}/chains/chain{chain}.pickle"

    def work(files: Files) -> None:
        from mtirt.ratings.fit.fitting import sample_chain

        sample_chain(files[state], int(chain), files[draws], files.threads)

    settings, wildcards = {"chain": int(chain)}, {"model": model, "chain": chain}
    return Job("sample_chain", study, folder, work, [state], [draws], settings, FITS, wildcards)


def gather_chains(study: Study, folder: Path, model: str) -> Job:
    state, outputs = f"{model}/chains/warm.pickle", of_each([model], *FIT)
    chains = [f"{model}/chains/chain{chain + 1}.pickle" for chain in range(study.sampler.chains)]
    settings = {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.fit.fitting import gather_chains

        fitting = _fitting(study, files, model)
        fit = gather_chains(fitting, files[state], files.at(*chains), files.threads)
        fit.write(*files.at(*outputs))

    inputs = [*RATINGS, PROGRAM, state, *chains]
    return Job(
        "gather_chains", study, folder, work, inputs, outputs, settings, FITS, {"model": model}
    )


def predict(study: Study, folder: Path, model: str) -> Job:
    inputs = [*RATINGS, *of_each([model], *FIT)]
    outputs = of_each([model], "ratings.csv", "pointwise.csv", "recovered_icc.csv")

    def work(files: Files) -> None:
        from mtirt.ratings.study import predict_ratings

        fit, seed = files.fits([model])[model], study.sampler.seed
        files.write_all(outputs, predict_ratings(files.ratings(), fit, study.remove_shift, seed))

    wildcards = {"model": model}
    return Job(
        "predict", study, folder, work, inputs, outputs, _correction(study), wildcards=wildcards
    )


def summarise(study: Study, folder: Path, model: str) -> Job:
    inputs = [*RATINGS, *of_each([model], *FIT)]
    outputs = of_each([model], "persons.csv", "items.csv", "notes.md")

    def work(files: Files) -> None:
        from mtirt.ratings.study import summarise_parameters

        fit = files.fits([model])[model]
        files.write_all(outputs, summarise_parameters(files.ratings(), fit, study.remove_shift))

    settings = {"remove_shift": study.remove_shift}
    return Job(
        "summarise", study, folder, work, inputs, outputs, settings, wildcards={"model": model}
    )


# The paper's analyses


def describe(study: Study, folder: Path) -> Job:
    output = "basic_statistics.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import describe

        files.write(output, describe(files.ratings()), exact=True)

    return Job("describe", study, folder, work, RATINGS, [output])


def measure(study: Study, folder: Path, model: str) -> Job:
    ratings, pointwise, diagnostics = own = of_each([model], "ratings.csv", "pointwise.csv", FIT[1])
    output, settings = f"{model}/measures.csv", {"model": model, "main_tasks": study.main_tasks}

    def work(files: Files) -> None:
        from mtirt.ratings.study import measure
        from mtirt.sampling.psis import CRITERIA

        predicted = files.table(ratings, ["task", "rating", "predicted"])
        criteria = files.table(pointwise, [*CRITERIA, "pareto_k_limit"])
        converged = files.record(diagnostics)["converged"]
        row = measure(files.ratings(), model, converged, predicted, criteria, study.main_tasks)
        files.write(output, row, exact=True)

    inputs, wildcards = [*RATINGS, *own], {"model": model}
    return Job("measure", study, folder, work, inputs, [output], settings, wildcards=wildcards)


def measure_style(study: Study, folder: Path) -> Job:
    own, output = ["persons.csv", "recovered_icc.csv"], "style_statistics.csv"
    truths = [] if has.has_own_data(study) else ["data/true_persons.csv"]

    def work(files: Files) -> None:
        from mtirt.ratings.study import measure_style

        converged = {model: files.diagnostics(model)["converged"] for model in study.models}
        persons, recovered = (files.tables(study.models, name) for name in own)
        truth = next(map(files.table, truths), None)
        table = measure_style(files.ratings(), converged, persons, recovered, truth, study.priors)
        files.write(output, table, exact=True)

    # Inputs are compared as a set, which would miss a new order of rows.
    settings = {"priors": study.priors, "order": study.models}
    inputs = [*RATINGS, *of_each(study.models, *own, FIT[1]), *truths]
    return Job("measure_style", study, folder, work, inputs, [output], settings)


def table3(study: Study, folder: Path) -> Job:
    inputs = of_each(study.models, "measures.csv")
    outputs = ["table3.csv", "table3.md", "table3.tex"]

    def work(files: Files) -> None:
        from mtirt.ratings.paper.statistics import read_statistics
        from mtirt.ratings.paper.table3 import Table3, table3_latex, table3_markdown

        table = Table3(
            dict(zip(study.models, map(read_statistics, files.at(*inputs)), strict=True))
        )
        forms = table.wide(), table3_markdown(table), table3_latex(table)
        files.write_all(outputs, forms, exact=True)

    return Job("table3", study, folder, work, inputs, outputs, {"order": study.models}, PAGES)


def fig2(study: Study, folder: Path) -> Job:
    return _drawing("fig2", study, folder, ["style_statistics.csv"], "fig2")


def fig3(study: Study, folder: Path) -> Job:
    inputs = ["style_statistics.csv", "mtGPCM_RSt/persons.csv"]
    return _drawing("fig3", study, folder, inputs, "fig3")


def compare_published(study: Study, folder: Path) -> Job:
    inputs = ["basic_statistics.csv", "style_statistics.csv"]
    inputs += of_each(study.models, "measures.csv")
    outputs = ["published_comparison.csv", "published_comparison.md"]

    def work(files: Files) -> None:
        from mtirt.ratings.paper.published import compare, comparison_markdown
        from mtirt.ratings.paper.statistics import read_statistics

        table = compare([read_statistics(path) for path in files.at(*inputs)])
        files.write_all(outputs, (table, comparison_markdown(table)), exact=True)

    return Job("compare_published", study, folder, work, inputs, outputs, versions=PAGES)


# The decision

_EVIDENCE = ["model_comparison.csv", "transfer.csv", "style_reliability.csv"]


def decide(study: Study, folder: Path) -> Job:
    pointwise = {model: f"{model}/pointwise.csv" for model in study.models}
    tables = [*_EVIDENCE, HELD_OUT]

    def work(files: Files) -> None:
        from mtirt.ratings.study import decide

        # Every model's table is held at once, so the ids are kept as codes.
        ids = {"person": "category", "task": "category"}
        columns = [*ids, "elpd_loo", "pareto_k", "pareto_k_limit"]
        left_out = {m: files.table(name, columns).astype(ids) for m, name in pointwise.items()}
        found = decide(files.ratings(), files.fits(study.models), left_out, study)
        found.recommendation.write(files[RECOMMENDATION])
        files.write_all(
            tables, (found.comparison, found.transfer, found.reliability, found.held_out)
        )

    settings = _correction(study) | _priors(study)
    settings |= {"correct_with": study.correct_with, "stimuli": study.stimuli}
    inputs = [*RATINGS, *of_each(study.models, *FIT), *pointwise.values()]
    return Job("decide", study, folder, work, inputs, [*tables, RECOMMENDATION], settings)


def explain_decision(study: Study, folder: Path) -> Job:
    output, settings = "recommendation.md", {"priors": study.priors}

    def work(files: Files) -> None:
        from mtirt.ratings.decide.comparison import OVERALL
        from mtirt.ratings.report.recommendation import recommendation_markdown

        compared, tested, measured = (files.table(n).fillna({"task": OVERALL}) for n in _EVIDENCE)
        given = files.ratings(), files.recommendation(), compared, tested, measured
        files.write(output, recommendation_markdown(*given, study.priors))

    inputs = [*RATINGS, RECOMMENDATION, *_EVIDENCE]
    return Job("explain_decision", study, folder, work, inputs, [output], settings, PAGES)


def assign_folds(study: Study, folder: Path) -> Job:
    n_folds, seed = len(_folds(study)), study.sampler.seed

    def work(files: Files) -> None:
        from mtirt.ratings.study import fold_table

        files.write(FOLDS, fold_table(files.ratings(), n_folds, seed))

    return Job(
        "assign_folds", study, folder, work, RATINGS, [FOLDS], {"n_folds": n_folds, "seed": seed}
    )


def fit_fold(study: Study, folder: Path, model: str, fold: str) -> Job:
    outputs = [f"cross_validation/{model}/fold{fold}.{kind}" for kind in ("csv", "json")]
    settings = {"model": model, "fold": int(fold), **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.study import fit_fold

        dataset, folds = files.ratings(), files.table(FOLDS, ["fold"])["fold"]
        files.write_all(outputs, fit_fold(dataset, folds, int(fold), model, study, files.threads))

    inputs, wildcards = [*RATINGS, FOLDS, PROGRAM], {"model": model, "fold": fold}
    version = versions.RATING_MODELS, versions.OUTPUTS
    return Job("fit_fold", study, folder, work, inputs, outputs, settings, version, wildcards)


def summarise_folds(study: Study, folder: Path) -> Job:
    folds, outputs = _folds(study), ["cross_validation.csv", "cross_validation.md"]
    held_out = {m: [f"cross_validation/{m}/fold{fold}.csv" for fold in folds] for m in study.models}

    def work(files: Files) -> None:
        from mtirt.ratings.study import summarise_folds

        predictions = {model: list(map(files.table, names)) for model, names in held_out.items()}
        files.write_all(outputs, summarise_folds(files.ratings(), predictions))

    settings = {"models": study.models, "n_folds": len(folds), "asked_for": study.folds}
    inputs = [*RATINGS, *(name for names in held_out.values() for name in names)]
    return Job("summarise_folds", study, folder, work, inputs, outputs, settings)


# The scores


def _decided(study: Study, *more: str) -> list[str]:
    """Name the data, the recommendation and every fit, since it is not yet known which counts."""
    return [*RATINGS, RECOMMENDATION, *of_each(study.models, *FIT, *more)]


def _applied(study: Study, files: Files) -> Applied:
    from mtirt.ratings.study import apply_correction

    advice, fits, corrected = files.recommendation(), files.fits(study.models), None
    if advice.model:
        corrected = files.table(f"{advice.model}/ratings.csv", ["corrected"])["corrected"]
    settings = study.remove_shift, study.sampler.seed
    return apply_correction(files.ratings(), advice, fits, corrected, *settings)


def score(study: Study, folder: Path) -> Job:
    outputs = [f"{name}.csv" for name in SCORE_TABLES]

    def work(files: Files) -> None:
        from mtirt.ratings.study import score

        examined = files.fits(study.models)[files.recommendation().examined]
        for name, table in score(_applied(study, files), examined):
            files.write(f"{name}.csv", table)

    return Job(
        "score", study, folder, work, _decided(study, "ratings.csv"), outputs, _correction(study)
    )


def judge_scores(study: Study, folder: Path) -> Job:
    tables, output = [HELD_OUT, "item_means.csv", "scale_scores.csv"], "validity.csv"
    tables += [CRITERION] * has.has_criterion(study)

    def work(files: Files) -> None:
        from mtirt.ratings.study import judge_scores

        files.write(output, judge_scores(files.recommendation(), *map(files.table, tables)))

    return Job("judge_scores", study, folder, work, [RECOMMENDATION, *tables], [output])


def tabulate_persons(study: Study, folder: Path) -> Job:
    parameters = {model: f"{model}/persons.csv" for model in study.models}
    tables, output = ["scale_scores.csv", FIT_FLAGS[0]], "persons.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import tabulate_persons

        advice = files.recommendation()
        given = map(files.table, (parameters[advice.examined], *tables))
        files.write(output, tabulate_persons(files.ratings(), advice, *given))

    inputs = [*RATINGS, RECOMMENDATION, *tables, *parameters.values()]
    return Job("tabulate_persons", study, folder, work, inputs, [output])


def contrast_groups(study: Study, folder: Path) -> Job:
    outputs = [f"{name}.csv" for name in GROUP_TABLES]

    def work(files: Files) -> None:
        from mtirt.ratings.study import compare_groups

        applied, fits = _applied(study, files), files.fits(study.models)
        for name, table in compare_groups(applied, fits, study.reference_group).items():
            files.write(f"{name}.csv", table)

    settings = _correction(study) | {"reference_group": study.reference_group}
    return Job(
        "contrast_groups", study, folder, work, _decided(study, "ratings.csv"), outputs, settings
    )


def group_figure(study: Study, folder: Path) -> Job:
    inputs = ["group_contrasts.csv", "group_means.csv", RATINGS[1]]
    return _drawing("group_figure", study, folder, inputs, "groups", "group_styles")


def tabulate_covariates(study: Study, folder: Path) -> Job:
    def work(files: Files) -> None:
        from mtirt.ratings.study import tabulate_covariates

        model = files.recommendation().examined
        files.write(
            EFFECTS, tabulate_covariates(files.ratings(), model, files.fits([model])[model])
        )

    return Job("tabulate_covariates", study, folder, work, _decided(study), [EFFECTS])


def covariate_figure(study: Study, folder: Path) -> Job:
    return _drawing("covariate_figure", study, folder, [EFFECTS], "covariates")


def workbook(study: Study, folder: Path) -> Job:
    names = ["persons", "validity", *SCORE_TABLES, *GROUP_TABLES * has.has_groups(study)]
    names += ["covariate_effects"] * has.has_covariates(study)
    tables, output = {name: f"{name}.csv" for name in names}, "corrected.xlsx"

    def work(files: Files) -> None:
        from mtirt.ratings.scores.workbook import write_xlsx

        sheets = {name: files[file] for name, file in tables.items()}
        write_xlsx(files.recommendation(), sheets, files[output])

    return Job("workbook", study, folder, work, [RECOMMENDATION, *tables.values()], [output])


# The checks


def check_fit(study: Study, folder: Path) -> Job:
    outputs, seed = [*PREDICTIVE_CHECKS, *FIT_FLAGS], study.sampler.seed

    def work(files: Files) -> None:
        from mtirt.ratings.study import check_fit

        model, fits = files.recommendation().examined, files.fits(study.models)
        files.write_all(outputs, check_fit(files.ratings(), model, fits, study.remove_shift, seed))

    settings = {"seed": seed, "remove_shift": study.remove_shift}
    return Job("check_fit", study, folder, work, _decided(study), outputs, settings)


def check_priors(study: Study, folder: Path) -> Job:
    output = "checks/prior_sensitivity.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import check_priors

        model = files.recommendation().examined
        fit, settings = files.fits([model])[model], (study.remove_shift, study.reference_group)
        files.write(output, check_priors(files.ratings(), model, fit, *settings))

    return Job("check_priors", study, folder, work, _decided(study), [output], _headlines(study))


def prior_refit(study: Study, folder: Path, change: str) -> Job:
    outputs = of_each([f"checks/refits/{change}"], *FIT)
    settings = {"change": change, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.checks.priors import FACTORS, multiplied_scales

        first = _fitting(study, files, files.recommendation().examined)
        scales = multiplied_scales(study.priors, study.prior_scales, FACTORS[change])
        again = replace(first, prior_scales=scales, label=f"{first.label} with {change} priors")
        again.run(files.threads).write(*files.at(*outputs))

    inputs = [*RATINGS, RECOMMENDATION, PROGRAM]
    return Job(
        "prior_refit", study, folder, work, inputs, outputs, settings, FITS, {"change": change}
    )


def compare_prior_refits(study: Study, folder: Path) -> Job:
    refits = {change: f"checks/refits/{change}" for change in PRIOR_CHANGES}
    output = "checks/prior_refits.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import compare_refits

        model = files.recommendation().examined
        fits = files.fits([model, *refits.values()])
        again = {change: fits[name] for change, name in refits.items()}
        settings = study.remove_shift, study.reference_group
        files.write(output, compare_refits(files.ratings(), model, fits[model], again, *settings))

    inputs = [*_decided(study), *of_each(refits.values(), *FIT)]
    return Job("compare_prior_refits", study, folder, work, inputs, [output], _headlines(study))


def draw_checks(study: Study, folder: Path) -> Job:
    figures = "category_shares", "person_rates"
    return _drawing("draw_checks", study, folder, PREDICTIVE_CHECKS, *figures)


def summarise_checks(study: Study, folder: Path) -> Job:
    inputs = [*PREDICTIVE_CHECKS, *FIT_FLAGS, "checks/prior_sensitivity.csv"]
    output = "checks/summary.md"

    def work(files: Files) -> None:
        from mtirt.ratings.report.checks import check_summary

        files.write(output, check_summary(*map(files.table, inputs)))

    return Job("summarise_checks", study, folder, work, inputs, [output], versions=PAGES)


# The report


def category_curves(study: Study, folder: Path) -> Job:
    comparison, output = "model_comparison.csv", "category_curves.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import style_curves

        model, fits = files.recommendation().examined, files.fits(study.models)
        files.write(output, style_curves(files.ratings(), model, fits, files.table(comparison)))

    return Job("category_curves", study, folder, work, [*_decided(study), comparison], [output])


def draw_evidence(study: Study, folder: Path) -> Job:
    tables = ["validity.csv", "category_curves.csv", "corrected.csv", "model_comparison.csv"]
    figures = "validity", "category_curves", "raw_corrected", "model_comparison"
    return _drawing("draw_evidence", study, folder, [RATINGS[1], *tables], *figures)


def write_report(study: Study, folder: Path) -> Job:
    """It also reads provenance.json, which as an input would put it out of date after every run."""
    inputs, record = report_inputs(study), as_record(study)

    def work(files: Files) -> None:
        from mtirt.ratings.report.page import build_page
        from mtirt.render.html import write_page
        from mtirt.render.markup import write_summary
        from mtirt.render.provenance import StudyFiles

        page = build_page(StudyFiles({name: files[name] for name in inputs}), record)
        write_page(page, files[REPORT])
        write_summary(page, files[SUMMARY])
        advice = files.recommendation()
        tables = has.main_tables(bool(advice.stimuli))
        files.write(README, readme(tables, advice.simulated, advice.converged))

    outputs = [REPORT, SUMMARY, README]
    # The report states every setting, so any change writes it again.
    return Job("write_report", study, folder, work, inputs, outputs, {"study": record}, PAGES)
