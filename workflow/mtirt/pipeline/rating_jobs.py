"""The jobs of a rating study. Each function has the name of its rule in rules/ratings/."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtirt.core import versions
from mtirt.core.outputs import RECOMMENDATION, REPORT, SUMMARY, figure_files
from mtirt.pipeline import user_files
from mtirt.pipeline.jobs import PAGES, Files, Job, of_each
from mtirt.pipeline.studies import as_record, rating_sources, report_inputs
from mtirt.ratings import outputs as has
from mtirt.ratings.model import programs_of
from mtirt.ratings.settings import DEFAULT_FOLDS, RatingsFile, Simulation, Study

DATA = ["data/ratings.csv", "data/codebook.json"]
PROGRAM = "stan/ratings.json"
FIT = ["posterior.nc", "diagnostics.json"]
FITS = (versions.RATING_MODELS,)
FOLDS = "cross_validation/folds.csv"
HELD_OUT = "checks/held_out_raters.csv"
CRITERION = "data/criterion.csv"
PRIOR_CHANGES = ("halved", "doubled")
SCORE_TABLES = (
    *("corrected", "plausible", "item_means", "scale_scores"),
    *("scale_correlations", "norm_correlations", "correction_summary"),
)
PREDICTIVE_CHECKS = ["checks/category_shares.csv", "checks/person_rates.csv"]
FIT_FLAGS = ["checks/person_fit.csv", "checks/item_fit.csv"]


def jobs_of(study: Study, folder: Path, separate_chains: bool = False) -> list[Job]:
    """List every job that the study can have, each after those that it depends on."""
    own, models = has.has_own_data(study), study.models
    downloads = dict.fromkeys(each.download_name for each in rating_sources(study) if each.url)
    jobs = [download(study, folder, file) for file in downloads]
    reading = {
        ingest: own,
        simulate: not own,
        check_reference_group: has.has_reference_group(study),
        read_criterion: has.has_criterion(study),
        compile: True,
    }
    jobs += [rule(study, folder) for rule, applies in reading.items() if applies]
    for model in models:
        if separate_chains:
            jobs.append(warm_up(study, folder, model))
            jobs += [sample_chain(study, folder, model, chain) for chain in _chains(study)]
        first = gather_chains if separate_chains else fit
        jobs += [rule(study, folder, model) for rule in (first, predict, summarise, measure)]
    jobs.append(assign_folds(study, folder))
    jobs += [fit_fold(study, folder, model, fold) for model in models for fold in _folds(study)]
    always = (
        *(summarise_folds, describe, measure_style, table3, decide, explain_decision, score),
        *(judge_scores, check_fit, check_priors, draw_checks, summarise_checks, tabulate_persons),
        *(category_curves, draw_evidence),
    )
    later = dict.fromkeys(always, True) | {
        fig2: has.has_fig2(study),
        fig3: has.has_fig3(study),
        compare_published: has.has_paper_design(study),
        contrast_groups: has.has_groups(study),
        group_figure: has.has_groups(study),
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


def _chains(study: Study) -> list[str]:
    return [str(chain + 1) for chain in range(study.sampler.chains)]


def _folds(study: Study) -> list[str]:
    return [str(fold + 1) for fold in range(study.folds or DEFAULT_FOLDS)]


# The data


def download(study: Study, folder: Path, file: str) -> Job:
    source = next(each for each in rating_sources(study) if each.url and each.download_name == file)
    output = f"{user_files.DOWNLOADS}/{file}"

    def work(files: Files) -> None:
        from mtirt.io.files import download

        download(str(source.url), str(source.sha256), files[output])

    # No version: the checksum alone decides the result.
    settings = {"url": source.url, "sha256": source.sha256}
    return Job("download", study, folder, work, [], [output], settings, (), {"file": file})


def ingest(study: Study, folder: Path) -> Job:
    source, outputs = study.source, [*DATA, "data/checks.txt"]
    assert isinstance(source, RatingsFile)
    sources = [asdict(each) for each in source.sources]

    def work(files: Files) -> None:
        from mtirt.ratings.study import ingest_study

        ratings, codebook, report = files.at(*outputs)
        downloads = str(files.folder / user_files.DOWNLOADS)
        ingest_study(sources, source.tasks, source.exclude, ratings, codebook, report, downloads)

    own = user_files.data_files(study)
    inputs = [f"{user_files.DOWNLOADS}/{each.download_name}" for each in source.sources if each.url]
    settings = {"sources": sources, "tasks": source.tasks, "excluded": source.exclude}
    content = {"content": user_files.joint_checksum(own)}
    return Job("ingest", study, folder, work, inputs, outputs, settings | content, user_files=own)


def simulate(study: Study, folder: Path) -> Job:
    source = study.source
    assert isinstance(source, Simulation)
    outputs = [*DATA, "data/true_persons.csv", "data/true_items.csv", "data/true_ratings.csv"]

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_simulation

        write_simulation(source.design, source.seed, source.persons, *files.at(*outputs))

    return Job("simulate", study, folder, work, [], outputs, asdict(source))


def check_reference_group(study: Study, folder: Path) -> Job:
    codebook, passed = DATA[1], "data/.reference_group_checked"

    def work(files: Files) -> None:
        from mtirt.ratings.study import check_codebook

        check_codebook(files[codebook], str(study.reference_group), study.name, files[passed])

    settings = {"reference_group": study.reference_group}
    return Job("check_reference_group", study, folder, work, [codebook], [passed], settings)


def read_criterion(study: Study, folder: Path) -> Job:
    assert isinstance(study.source, RatingsFile) and study.criterion
    file, columns = study.criterion, study.source.columns

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_criterion

        write_criterion(files[DATA[0]], files[DATA[1]], file, columns, files[CRITERION])

    settings = {"file": file, "columns": columns, "content": user_files.joint_checksum([file])}
    return Job(
        "read_criterion", study, folder, work, DATA, [CRITERION], settings, user_files=[file]
    )


# The fits


def compile(study: Study, folder: Path) -> Job:
    names = programs_of(study.models)

    def work(files: Files) -> None:
        from mtirt.sampling.compile import compile_programs

        compile_programs(names, files[PROGRAM])

    return Job("compile", study, folder, work, DATA[:1], [PROGRAM], {"name": " ".join(names)}, FITS)


def fit(study: Study, folder: Path, model: str) -> Job:
    outputs, settings = of_each([model], *FIT), {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.study import fit_model

        posterior, diagnostics = files.at(*outputs)
        fit_model(
            files[DATA[0]],
            files[DATA[1]],
            threads=files.threads,
            posterior=posterior,
            diagnostics=diagnostics,
            label=f"{study.name}/{model}",
            **settings,
        )

    return Job(
        "fit", study, folder, work, [*DATA, PROGRAM], outputs, settings, FITS, {"model": model}
    )


def warm_up(study: Study, folder: Path, model: str) -> Job:
    state, settings = f"{model}/chains/warm.pickle", {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.fit.separate import warm_up

        warm_up(
            files[DATA[0]],
            files[DATA[1]],
            files[state],
            files.threads,
            label=f"{study.name}/{model}",
            **settings,
        )

    return Job(
        "warm_up", study, folder, work, [*DATA, PROGRAM], [state], settings, FITS, {"model": model}
    )


def sample_chain(study: Study, folder: Path, model: str, chain: str) -> Job:
    state, draws = f"{model}/chains/warm.pickle", f"{model}/chains/chain{chain}.pickle"

    def work(files: Files) -> None:
        from mtirt.ratings.fit.separate import sample_chain

        sample_chain(files[state], int(chain), files[draws], files.threads)

    settings, wildcards = {"chain": int(chain)}, {"model": model, "chain": chain}
    return Job("sample_chain", study, folder, work, [state], [draws], settings, FITS, wildcards)


def gather_chains(study: Study, folder: Path, model: str) -> Job:
    state, outputs = f"{model}/chains/warm.pickle", of_each([model], *FIT)
    chains = [f"{model}/chains/chain{chain}.pickle" for chain in _chains(study)]
    settings = {"model": model, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.fit.separate import gather_chains

        own = dict(zip(_chains(study), files.at(*chains), strict=True))
        gather_chains(
            files[DATA[0]],
            files[DATA[1]],
            files[state],
            own,
            files[outputs[0]],
            files[outputs[1]],
            files.threads,
            label=f"{study.name}/{model}",
            **settings,
        )

    inputs = [*DATA, PROGRAM, state, *chains]
    return Job(
        "gather_chains", study, folder, work, inputs, outputs, settings, FITS, {"model": model}
    )


def predict(study: Study, folder: Path, model: str) -> Job:
    inputs = [*DATA, *of_each([model], *FIT)]
    outputs = of_each([model], "ratings.csv", "pointwise.csv", "recovered_icc.csv")

    def work(files: Files) -> None:
        from mtirt.ratings.study import predict_model

        a, b, c, d = files.at(*inputs)
        predict_model(a, b, c, d, study.remove_shift, study.sampler.seed, *files.at(*outputs))

    wildcards = {"model": model}
    return Job(
        "predict", study, folder, work, inputs, outputs, _correction(study), wildcards=wildcards
    )


def summarise(study: Study, folder: Path, model: str) -> Job:
    inputs = [*DATA, *of_each([model], *FIT)]
    outputs = of_each([model], "persons.csv", "items.csv", "notes.md")

    def work(files: Files) -> None:
        from mtirt.ratings.study import summarise_parameters

        a, b, c, d, e, f, g = files.at(*inputs, *outputs)
        summarise_parameters(a, b, c, d, e, f, g, study.remove_shift)

    settings = {"remove_shift": study.remove_shift}
    return Job(
        "summarise", study, folder, work, inputs, outputs, settings, wildcards={"model": model}
    )


# The paper's analyses


def describe(study: Study, folder: Path) -> Job:
    output = "basic_statistics.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import describe_ratings

        describe_ratings(*files.at(*DATA, output))

    return Job("describe", study, folder, work, DATA, [output])


def measure(study: Study, folder: Path, model: str) -> Job:
    inputs = [*DATA, *of_each([model], "ratings.csv", "pointwise.csv", "diagnostics.json")]
    output = f"{model}/measures.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import measure_model

        a, b, c, d, e = files.at(*inputs)
        measure_model(a, b, c, d, e, model, study.main_tasks, files[output])

    settings = {"model": model, "main_tasks": study.main_tasks}
    return Job(
        "measure", study, folder, work, inputs, [output], settings, wildcards={"model": model}
    )


def measure_style(study: Study, folder: Path) -> Job:
    own, output = ["persons.csv", "diagnostics.json", "recovered_icc.csv"], "style_statistics.csv"
    truth = [] if has.has_own_data(study) else ["data/true_persons.csv"]

    def work(files: Files) -> None:
        from mtirt.ratings.study import measure_style

        a, b, c = (files.each(study.models, name) for name in own)
        measure_style(
            files[DATA[0]],
            files[DATA[1]],
            a,
            b,
            c,
            files[truth[0]] if truth else None,
            study.priors,
            files[output],
        )

    # Inputs are compared as a set, which would miss a new order of rows.
    settings = {"priors": study.priors, "order": study.models}
    inputs = [*DATA, *of_each(study.models, *own), *truth]
    return Job("measure_style", study, folder, work, inputs, [output], settings)


def table3(study: Study, folder: Path) -> Job:
    outputs = ["table3.csv", "table3.md", "table3.tex"]

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import write_table3

        write_table3(files.each(study.models, "measures.csv"), *files.at(*outputs))

    inputs = of_each(study.models, "measures.csv")
    return Job("table3", study, folder, work, inputs, outputs, {"order": study.models}, PAGES)


def fig2(study: Study, folder: Path) -> Job:
    inputs, outputs = ["style_statistics.csv"], figure_files("fig2")

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import draw_fig2

        draw_fig2(*files.at(*inputs, *outputs))

    return Job("fig2", study, folder, work, inputs, outputs, versions=PAGES)


def fig3(study: Study, folder: Path) -> Job:
    inputs, outputs = ["style_statistics.csv", "mtGPCM_RSt/persons.csv"], figure_files("fig3")

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import draw_fig3

        draw_fig3(*files.at(*inputs, *outputs))

    return Job("fig3", study, folder, work, inputs, outputs, versions=PAGES)


def compare_published(study: Study, folder: Path) -> Job:
    inputs = [
        "basic_statistics.csv",
        "style_statistics.csv",
        *of_each(study.models, "measures.csv"),
    ]
    outputs = ["published_comparison.csv", "published_comparison.md"]

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import compare_published

        compare_published(
            files[inputs[0]],
            files[inputs[1]],
            files.each(study.models, "measures.csv"),
            *files.at(*outputs),
        )

    return Job("compare_published", study, folder, work, inputs, outputs, versions=PAGES)


# The decision

_EVIDENCE = ["model_comparison.csv", "transfer.csv", "style_reliability.csv"]


def decide(study: Study, folder: Path) -> Job:
    own, outputs = (
        ["pointwise.csv", "diagnostics.json", "posterior.nc"],
        [*_EVIDENCE, HELD_OUT, RECOMMENDATION],
    )
    settings = _correction(study) | _priors(study)
    settings |= {"correct_with": study.correct_with, "stimuli": study.stimuli}

    def work(files: Files) -> None:
        from mtirt.ratings.study import decide

        a, b, c = (files.each(study.models, name) for name in own)
        decide(
            files[DATA[0]],
            files[DATA[1]],
            a,
            b,
            c,
            study.correct_with,
            study.remove_shift,
            study.stimuli,
            study.priors,
            study.prior_scales,
            study.style_weights,
            study.sampler.seed,
            study.name,
            *files.at(*outputs),
        )

    return Job(
        "decide", study, folder, work, [*DATA, *of_each(study.models, *own)], outputs, settings
    )


def explain_decision(study: Study, folder: Path) -> Job:
    inputs, output = [*DATA, RECOMMENDATION, *_EVIDENCE], "recommendation.md"

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import write_recommendation_page

        a, b, c, d, e, f = files.at(*inputs)
        write_recommendation_page(a, b, c, d, e, study.priors, files[output], f)

    return Job(
        "explain_decision", study, folder, work, inputs, [output], {"priors": study.priors}, PAGES
    )


def assign_folds(study: Study, folder: Path) -> Job:
    n_folds, seed = len(_folds(study)), study.sampler.seed

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_folds

        write_folds(files[DATA[0]], files[DATA[1]], n_folds, seed, files[FOLDS])

    return Job(
        "assign_folds", study, folder, work, DATA, [FOLDS], {"n_folds": n_folds, "seed": seed}
    )


def fit_fold(study: Study, folder: Path, model: str, fold: str) -> Job:
    outputs = [f"cross_validation/{model}/fold{fold}.{kind}" for kind in ("csv", "json")]
    settings = {"model": model, "fold": int(fold), **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.study import fit_fold

        fit_fold(
            files[DATA[0]],
            files[DATA[1]],
            files[FOLDS],
            threads=files.threads,
            label=f"{study.name}/{model}, fold {fold}",
            predictions=files[outputs[0]],
            diagnostics=files[outputs[1]],
            **settings,
        )

    inputs, wildcards = [*DATA, FOLDS, PROGRAM], {"model": model, "fold": fold}
    version = versions.RATING_MODELS, versions.OUTPUTS
    return Job("fit_fold", study, folder, work, inputs, outputs, settings, version, wildcards)


def summarise_folds(study: Study, folder: Path) -> Job:
    folds, outputs = _folds(study), ["cross_validation.csv", "cross_validation.md"]
    held_out = {
        f"{m}.{fold}": f"cross_validation/{m}/fold{fold}.csv"
        for m in study.models
        for fold in folds
    }

    def work(files: Files) -> None:
        from mtirt.ratings.study import summarise_folds

        summarise_folds(
            files[DATA[0]],
            files[DATA[1]],
            {k: files[v] for k, v in held_out.items()},
            study.models,
            len(folds),
            *files.at(*outputs),
        )

    settings = {"models": study.models, "n_folds": len(folds), "asked_for": study.folds}
    return Job(
        "summarise_folds", study, folder, work, [*DATA, *held_out.values()], outputs, settings
    )


# The scores


def _decided(study: Study, *more: str) -> list[str]:
    """Name the data, the recommendation and every fit, since it is not yet known which counts."""
    return [*DATA, RECOMMENDATION, *of_each(study.models, *FIT, *more)]


def _given(files: Files, study: Study) -> tuple[Path, Path, Path, dict[str, Path]]:
    return files[DATA[0]], files[DATA[1]], files[RECOMMENDATION], files.each(study.models, FIT[0])


def score(study: Study, folder: Path) -> Job:
    outputs = [f"{name}.csv" for name in SCORE_TABLES]

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_scores

        write_scores(
            *_given(files, study),
            files.each(study.models, "ratings.csv"),
            files.each(study.models, FIT[1]),
            study.remove_shift,
            study.sampler.seed,
            {name: files[f"{name}.csv"] for name in SCORE_TABLES},
        )

    return Job(
        "score", study, folder, work, _decided(study, "ratings.csv"), outputs, _correction(study)
    )


def judge_scores(study: Study, folder: Path) -> Job:
    inputs, output = (
        [RECOMMENDATION, HELD_OUT, "item_means.csv", "scale_scores.csv"],
        "validity.csv",
    )
    criterion = [CRITERION] * has.has_criterion(study)

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_validity

        write_validity(*files.at(*inputs, output, *criterion))

    return Job("judge_scores", study, folder, work, [*inputs, *criterion], [output])


def tabulate_persons(study: Study, folder: Path) -> Job:
    inputs, output = [*DATA, RECOMMENDATION, "scale_scores.csv", FIT_FLAGS[0]], "persons.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_persons

        a, b, c, d, e = files.at(*inputs)
        write_persons(a, b, c, d, e, files.each(study.models, "persons.csv"), files[output])

    return Job(
        "tabulate_persons",
        study,
        folder,
        work,
        [*inputs, *of_each(study.models, "persons.csv")],
        [output],
    )


def contrast_groups(study: Study, folder: Path) -> Job:
    output = "group_contrasts.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_group_contrasts

        write_group_contrasts(
            *_given(files, study),
            files.each(study.models, "ratings.csv"),
            files.each(study.models, FIT[1]),
            study.remove_shift,
            study.sampler.seed,
            study.reference_group,
            files[output],
        )

    settings = _correction(study) | {"reference_group": study.reference_group}
    return Job(
        "contrast_groups", study, folder, work, _decided(study, "ratings.csv"), [output], settings
    )


def group_figure(study: Study, folder: Path) -> Job:
    inputs, outputs = ["group_contrasts.csv", DATA[1]], figure_files("groups")

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import draw_groups

        draw_groups(*files.at(*inputs, *outputs))

    return Job("group_figure", study, folder, work, inputs, outputs, versions=PAGES)


def workbook(study: Study, folder: Path) -> Job:
    names = ["persons", "validity", *SCORE_TABLES, *["group_contrasts"] * has.has_groups(study)]
    tables, output = {name: f"{name}.csv" for name in names}, "corrected.xlsx"

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import write_workbook

        sheets = {name: files[file] for name, file in tables.items()}
        write_workbook(files[RECOMMENDATION], sheets, files[output])

    return Job("workbook", study, folder, work, [RECOMMENDATION, *tables.values()], [output])


# The checks


def check_fit(study: Study, folder: Path) -> Job:
    outputs, seed = [*PREDICTIVE_CHECKS, *FIT_FLAGS], study.sampler.seed

    def work(files: Files) -> None:
        from mtirt.ratings.study import check_fit

        check_fit(
            *_given(files, study), files.each(study.models, FIT[1]), seed, *files.at(*outputs)
        )

    return Job("check_fit", study, folder, work, _decided(study), outputs, {"seed": seed})


def check_priors(study: Study, folder: Path) -> Job:
    output = "checks/prior_sensitivity.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import check_priors

        check_priors(
            *_given(files, study),
            files.each(study.models, FIT[1]),
            study.remove_shift,
            study.reference_group,
            files[output],
        )

    return Job("check_priors", study, folder, work, _decided(study), [output], _headlines(study))


def prior_refit(study: Study, folder: Path, change: str) -> Job:
    outputs = of_each([f"checks/refits/{change}"], *FIT)
    settings = {"change": change, **_sampling(study)}

    def work(files: Files) -> None:
        from mtirt.ratings.study import refit

        refit(
            files[DATA[0]],
            files[DATA[1]],
            files[RECOMMENDATION],
            threads=files.threads,
            posterior=files[outputs[0]],
            diagnostics=files[outputs[1]],
            label=study.name,
            **settings,
        )

    inputs = [*DATA, RECOMMENDATION, PROGRAM]
    return Job(
        "prior_refit", study, folder, work, inputs, outputs, settings, FITS, {"change": change}
    )


def compare_prior_refits(study: Study, folder: Path) -> Job:
    refits = {change: f"checks/refits/{change}" for change in PRIOR_CHANGES}
    output = "checks/prior_refits.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import compare_refits

        a, b = ({k: files[f"{v}/{name}"] for k, v in refits.items()} for name in FIT)
        compare_refits(
            *_given(files, study),
            files.each(study.models, FIT[1]),
            a,
            b,
            study.remove_shift,
            study.reference_group,
            files[output],
        )

    inputs = [*_decided(study), *of_each(refits.values(), *FIT)]
    return Job("compare_prior_refits", study, folder, work, inputs, [output], _headlines(study))


def draw_checks(study: Study, folder: Path) -> Job:
    outputs = figure_files("category_shares", "person_rates")

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import draw_checks

        draw_checks(*files.at(*PREDICTIVE_CHECKS, *outputs))

    return Job("draw_checks", study, folder, work, PREDICTIVE_CHECKS, outputs, versions=PAGES)


def summarise_checks(study: Study, folder: Path) -> Job:
    inputs = [*PREDICTIVE_CHECKS, *FIT_FLAGS, "checks/prior_sensitivity.csv"]
    output = "checks/summary.md"

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import summarise_checks

        summarise_checks(*files.at(*inputs, output))

    return Job("summarise_checks", study, folder, work, inputs, [output], versions=PAGES)


# The report


def category_curves(study: Study, folder: Path) -> Job:
    comparison, output = "model_comparison.csv", "category_curves.csv"

    def work(files: Files) -> None:
        from mtirt.ratings.study import write_category_curves

        write_category_curves(
            *_given(files, study),
            files.each(study.models, FIT[1]),
            files[output],
            files[comparison],
        )

    return Job("category_curves", study, folder, work, [*_decided(study), comparison], [output])


def draw_evidence(study: Study, folder: Path) -> Job:
    tables = ["category_curves.csv", "corrected.csv", "validity.csv", "model_comparison.csv"]
    outputs = figure_files("validity", "category_curves", "raw_corrected", "model_comparison")

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import draw_evidence

        a, b, c, d = files.at(*tables)
        draw_evidence(
            files[DATA[1]], a, b, c, d, {Path(n).name.replace(".", "_"): files[n] for n in outputs}
        )

    return Job("draw_evidence", study, folder, work, [DATA[1], *tables], outputs, versions=PAGES)


def write_report(study: Study, folder: Path) -> Job:
    """It also reads provenance.json, which as an input would put it out of date after every run."""
    inputs, record = report_inputs(study), as_record(study)

    def work(files: Files) -> None:
        from mtirt.ratings.exhibits import write_report

        write_report({name: files[name] for name in inputs}, record, files[REPORT], files[SUMMARY])

    # The report states every setting, so any change writes it again.
    return Job(
        "write_report", study, folder, work, inputs, [REPORT, SUMMARY], {"study": record}, PAGES
    )
