"""The jobs of a label study. Each function has the name of its rule in rules/labels.smk.

Whether a model suits the classes is known only once the labels are read. One that does not has its
jobs all the same, and their files say why it is left out.
"""

import json
from dataclasses import asdict
from pathlib import Path

from mtirt.core import versions
from mtirt.core.log import progress
from mtirt.core.outputs import README, RECOMMENDATION, REPORT, SUMMARY, figure_files, readme
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE, applicable_models, why_left_out
from mtirt.labels.outputs import MAIN_TABLES, has_gold, has_own_data
from mtirt.labels.settings import LabelPriors, LabelsFile, LabelSimulation, LabelStudy
from mtirt.pipeline.files import FIT, LABELS, Files
from mtirt.pipeline.jobs import PAGES, Job, of_each
from mtirt.pipeline.studies import as_record, data_files, joint_checksum, report_inputs

APPLICABLE = "data/applicable_models.json"
GOLD = "data/gold.csv"
PROGRAM = "stan/labels.json"
_PREDICTED = (
    *("items", "annotators", "confusion", "prevalence"),
    *("pointwise", "vote_check", "coefficients"),
)
FITS = (versions.LABEL_MODELS,)


def jobs_of(study: LabelStudy, folder: Path) -> list[Job]:
    """List every job that the study can have, each after those that it depends on."""
    first = {
        ingest_labels: has_own_data(study),
        simulate_labels: not has_own_data(study),
        ingest_gold: study.gold is not None,
        compile_labels: any(_is_sampled(study, model) for model in study.models),
        count_votes: True,
    }
    later = {
        decide_labels: True,
        score_against_gold: has_gold(study),
        draw_gold_calibration: has_gold(study),
        draw_labels: True,
        explain_labels: True,
        write_label_report: True,
    }
    return [
        *(rule(study, folder) for rule, applies in first.items() if applies),
        *(rule(study, folder, m) for m in study.models for rule in (fit_labels, predict_labels)),
        *(rule(study, folder) for rule, applies in later.items() if applies),
    ]


def _is_sampled(study: LabelStudy, model: str) -> bool:
    return not LABEL_MODELS[model].is_fast(study.sampler.is_fast)


def _n_classes(files: Files) -> int:
    return len(files.record(LABELS[1])["classes"])


def _fitted(study: LabelStudy, files: Files) -> list[str]:
    return applicable_models(study.models, _n_classes(files))


def _list_applicable(files: Files) -> None:
    """List every model that applies, so that a study's choice among them reruns nothing."""
    models = applicable_models(LABEL_MODELS, _n_classes(files))
    files.write(APPLICABLE, json.dumps(models) + "\n")


def _left_out(model: str, files: Files) -> str | None:
    n_classes = _n_classes(files)
    return None if LABEL_MODELS[model].applies_to(n_classes) else why_left_out(model, n_classes)


# The data


def ingest_labels(study: LabelStudy, folder: Path) -> Job:
    source, checks = study.source, "data/checks.txt"
    assert isinstance(source, LabelsFile)

    def work(files: Files) -> None:
        from mtirt.labels.study import ingest

        data, text = ingest(source)
        data.write(*files.at(*LABELS))
        files.write(checks, text)
        _list_applicable(files)

    own, outputs = data_files(study), [*LABELS, APPLICABLE, checks]
    settings = asdict(source) | {"content": joint_checksum(own)}
    return Job("ingest_labels", study, folder, work, [], outputs, settings, user_files=own)


def ingest_gold(study: LabelStudy, folder: Path) -> Job:
    assert isinstance(study.source, LabelsFile) and study.gold
    file, columns = study.gold, study.source.columns

    def work(files: Files) -> None:
        from mtirt.labels.study import ingest_gold

        files.write(GOLD, ingest_gold(files.labels(), file, columns))

    settings = {"file": file, "columns": columns, "content": joint_checksum([file])}
    return Job("ingest_gold", study, folder, work, LABELS, [GOLD], settings, user_files=[file])


def simulate_labels(study: LabelStudy, folder: Path) -> Job:
    source, truths = study.source, [GOLD, "data/true_annotators.csv", "data/true_items.csv"]
    assert isinstance(source, LabelSimulation)

    def work(files: Files) -> None:
        from mtirt.labels.study import simulate

        data, tables = simulate(source.design, source.seed)
        data.write(*files.at(*LABELS))
        files.write_all(truths, tables, exact=True)
        _list_applicable(files)

    return Job(
        "simulate_labels", study, folder, work, [], [*LABELS, APPLICABLE, *truths], asdict(source)
    )


# The fits


def compile_labels(study: LabelStudy, folder: Path) -> Job:
    def work(files: Files) -> None:
        from mtirt.sampling.compile import compile_program

        compile_program("labels", files[PROGRAM])

    return Job(
        "compile_labels", study, folder, work, LABELS[:1], [PROGRAM], {"name": "labels"}, FITS
    )


def fit_labels(study: LabelStudy, folder: Path, label_model: str) -> Job:
    outputs = of_each([label_model], *FIT)
    sampler = asdict(study.sampler)

    def work(files: Files) -> None:
        from mtirt.labels.fit.fitting import fit

        if reason := _left_out(label_model, files):
            progress.info("%s: %s", study.name, reason)
            files.write_all(
                outputs, ["", {"applicable": False, "reason": reason, "converged": None}]
            )
            return
        model, priors = LABEL_MODELS[label_model], LabelPriors(**study.prior_scales)
        label = f"{study.name}/{label_model}"
        result = fit(files.labels(), model, study.sampler, priors, files.threads, label)
        result.write(*files.at(*outputs))

    settings = {"model": label_model, "prior_scales": study.prior_scales, "sampler": sampler}
    wildcards = {"label_model": label_model}
    inputs = [*LABELS, *[PROGRAM] * _is_sampled(study, label_model)]
    return Job("fit_labels", study, folder, work, inputs, outputs, settings, FITS, wildcards)


def predict_labels(study: LabelStudy, folder: Path, label_model: str) -> Job:
    posterior, diagnostics = of_each([label_model], *FIT)
    outputs, seed = [f"{label_model}/{name}.csv" for name in _PREDICTED], study.sampler.seed

    def work(files: Files) -> None:
        from mtirt.labels.study import predict

        if reason := _left_out(label_model, files):
            files.write_all(outputs, [f'model\n"{reason}"\n'] * len(outputs))
            return
        converged = files.record(diagnostics)["converged"]
        tables = predict(files.labels(), files[posterior], converged, seed)
        files.write_all(outputs, (tables[name] for name in _PREDICTED))

    inputs, wildcards = [*LABELS, posterior, diagnostics], {"label_model": label_model}
    return Job(
        "predict_labels", study, folder, work, inputs, outputs, {"seed": seed}, wildcards=wildcards
    )


def count_votes(study: LabelStudy, folder: Path) -> Job:
    outputs = of_each([MAJORITY_VOTE], "items.csv", "annotators.csv", "diagnostics.json")

    def work(files: Files) -> None:
        from mtirt.labels.study import count_votes

        files.write_all(outputs, count_votes(files.labels()))

    return Job("count_votes", study, folder, work, LABELS, outputs)


# The result


def decide_labels(study: LabelStudy, folder: Path) -> Job:
    own, pointwise = ["items.csv", "annotators.csv"], "pointwise.csv"
    tables = ["comparison.csv", *own, "needs_label.csv"]

    def work(files: Files) -> None:
        from mtirt.labels.study import decide

        models = _fitted(study, files)
        items, annotators = (files.tables([MAJORITY_VOTE, *models], name) for name in own)
        fits = files.tables(models, pointwise), {m: files.diagnostics(m) for m in models}
        found = decide(files.labels(), items, annotators, *fits, study.name)
        found.recommendation.write(files[RECOMMENDATION])
        files.write_all(
            tables, (found.comparison, found.items, found.annotators, found.needs_label)
        )

    inputs = [*LABELS, *of_each([MAJORITY_VOTE, *study.models], *own)]
    inputs += of_each(study.models, pointwise, FIT[1])
    return Job("decide_labels", study, folder, work, inputs, [*tables, RECOMMENDATION])


def score_against_gold(study: LabelStudy, folder: Path) -> Job:
    outputs = ["gold_scores.csv", "gold_calibration.csv"]

    def work(files: Files) -> None:
        from mtirt.labels.data.item_files import read_gold
        from mtirt.labels.study import score_against_gold

        data, models = files.labels(), _fitted(study, files)
        gold, chosen = read_gold(files[GOLD], data), files.table("items.csv")
        items = files.tables([MAJORITY_VOTE, *models], "items.csv")
        diagnostics = {model: files.diagnostics(model) for model in models}
        files.write_all(outputs, score_against_gold(data, gold, chosen, items, diagnostics))

    inputs = [*LABELS, GOLD, "items.csv", *of_each([MAJORITY_VOTE, *study.models], "items.csv")]
    inputs += of_each(study.models, "diagnostics.json")
    return Job("score_against_gold", study, folder, work, inputs, outputs)


# The report


def _drawing(rule: str, study: LabelStudy, folder: Path, inputs: list[str], *names: str) -> Job:
    def work(files: Files) -> None:
        from mtirt.pipeline.figures import LABEL_FIGURES, save_figures

        save_figures(LABEL_FIGURES, names, files)

    return Job(rule, study, folder, work, inputs, figure_files(*names), versions=PAGES)


def draw_labels(study: LabelStudy, folder: Path) -> Job:
    inputs = [*LABELS, RECOMMENDATION, "items.csv", "annotators.csv", "comparison.csv"]
    inputs += of_each(study.models, "confusion.csv", "vote_check.csv", FIT[1])
    figures = "confusion", "difficulty", "votes", "model_comparison"
    return _drawing("draw_labels", study, folder, inputs, *figures)


def draw_gold_calibration(study: LabelStudy, folder: Path) -> Job:
    inputs = ["gold_calibration.csv", "gold_scores.csv"]
    return _drawing("draw_gold_calibration", study, folder, inputs, "calibration")


def explain_labels(study: LabelStudy, folder: Path) -> Job:
    tables, output = ["comparison.csv", "items.csv", "annotators.csv"], "recommendation.md"

    def work(files: Files) -> None:
        from mtirt.labels.report.recommendation import recommendation_markdown

        advice, codebook = files.label_recommendation(), files.record(LABELS[1])
        compared, items, annotators = map(files.table, tables)
        names = codebook["all_classes"], list(codebook["known"])
        files.write(output, recommendation_markdown(advice, compared, items, annotators, *names))

    inputs = [LABELS[1], RECOMMENDATION, *tables]
    return Job("explain_labels", study, folder, work, inputs, [output], versions=PAGES)


def write_label_report(study: LabelStudy, folder: Path) -> Job:
    inputs, record = report_inputs(study), as_record(study)

    def work(files: Files) -> None:
        from mtirt.labels.report.page import build_page
        from mtirt.render.html import write_page
        from mtirt.render.markup import write_summary
        from mtirt.render.provenance import StudyFiles

        left_out = set(study.models).difference(_fitted(study, files))
        used = {name: files[name] for name in inputs if name.partition("/")[0] not in left_out}
        page = build_page(StudyFiles(used), record)
        write_page(page, files[REPORT])
        write_summary(page, files[SUMMARY])
        advice = files.label_recommendation()
        files.write(README, readme(MAIN_TABLES, advice.simulated, advice.converged))

    outputs = [REPORT, SUMMARY, README]
    return Job("write_label_report", study, folder, work, inputs, outputs, {"study": record}, PAGES)
