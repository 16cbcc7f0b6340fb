"""The jobs of a label study. Each function has the name of its rule in rules/labels/.

Whether a model suits the classes is known only once the labels are read. One that does not has its
jobs all the same, and their files say why it is left out.
"""

import json
from dataclasses import asdict
from pathlib import Path

from mtirt.core import versions
from mtirt.core.log import progress
from mtirt.core.outputs import RECOMMENDATION, REPORT, SUMMARY, figure_files
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE, applicable_models, why_left_out
from mtirt.labels.outputs import has_own_data
from mtirt.labels.settings import LabelsFile, LabelSimulation, LabelStudy
from mtirt.pipeline import user_files
from mtirt.pipeline.jobs import PAGES, Files, Job, of_each
from mtirt.pipeline.studies import as_record, report_inputs

DATA = ["data/labels.csv", "data/label_codebook.json"]
APPLICABLE = "data/applicable_models.json"
GOLD = "data/gold.csv"
PROGRAM = "stan/labels.json"
FIT = ["posterior.nc", "diagnostics.json"]
FITS = (versions.LABEL_MODELS,)


def jobs_of(study: LabelStudy, folder: Path) -> list[Job]:
    """List every job that the study can have, each after those that it depends on."""
    first = {
        ingest_labels: has_own_data(study),
        simulate_labels: not has_own_data(study),
        ingest_gold: study.gold is not None,
        compile_labels: True,
        count_votes: True,
    }
    later = {
        decide_labels: True,
        score_against_gold: study.has_gold,
        draw_gold_calibration: study.has_gold,
        draw_labels: True,
        explain_labels: True,
        write_label_report: True,
    }
    return [
        *(rule(study, folder) for rule, applies in first.items() if applies),
        *(rule(study, folder, m) for m in study.models for rule in (fit_labels, predict_labels)),
        *(rule(study, folder) for rule, applies in later.items() if applies),
    ]


def _fitted(study: LabelStudy, files: Files) -> list[str]:
    return applicable_models(study.models, files[DATA[1]])


def _list_applicable(files: Files) -> None:
    """List every model that applies, so that a study's choice among them reruns nothing."""
    models = applicable_models(LABEL_MODELS, files[DATA[1]])
    files[APPLICABLE].write_text(json.dumps(models) + "\n", encoding="utf-8")


def _left_out(model: str, files: Files) -> str | None:
    n_classes = len(json.loads(files[DATA[1]].read_bytes())["classes"])
    return None if LABEL_MODELS[model].applies_to(n_classes) else why_left_out(model, n_classes)


# The data


def ingest_labels(study: LabelStudy, folder: Path) -> Job:
    source, checks = study.source, "data/checks.txt"
    assert isinstance(source, LabelsFile)

    def work(files: Files) -> None:
        from mtirt.labels.study import ingest_labels

        ingest_labels(*files.at(*DATA, checks), **asdict(source))
        _list_applicable(files)

    own, outputs = user_files.data_files(study), [*DATA, APPLICABLE, checks]
    settings = asdict(source) | {"content": user_files.joint_checksum(own)}
    return Job("ingest_labels", study, folder, work, [], outputs, settings, user_files=own)


def ingest_gold(study: LabelStudy, folder: Path) -> Job:
    assert isinstance(study.source, LabelsFile) and study.gold
    file, columns = study.gold, study.source.columns

    def work(files: Files) -> None:
        from mtirt.labels.study import ingest_gold

        ingest_gold(files[DATA[0]], files[DATA[1]], file, columns, files[GOLD])

    settings = {"file": file, "columns": columns, "content": user_files.joint_checksum([file])}
    return Job("ingest_gold", study, folder, work, DATA, [GOLD], settings, user_files=[file])


def simulate_labels(study: LabelStudy, folder: Path) -> Job:
    source, truths = study.source, [GOLD, "data/true_annotators.csv", "data/true_items.csv"]
    assert isinstance(source, LabelSimulation)

    def work(files: Files) -> None:
        from mtirt.labels.study import write_simulation

        a, b, c, d, e = files.at(*DATA, *truths)
        write_simulation(a, b, c, d, e, source.design, source.seed)
        _list_applicable(files)

    return Job(
        "simulate_labels", study, folder, work, [], [*DATA, APPLICABLE, *truths], asdict(source)
    )


# The fits


def compile_labels(study: LabelStudy, folder: Path) -> Job:
    def work(files: Files) -> None:
        from mtirt.sampling.compile import compile_programs

        compile_programs(["labels"], files[PROGRAM])

    return Job("compile_labels", study, folder, work, DATA[:1], [PROGRAM], {"name": "labels"}, FITS)


def fit_labels(study: LabelStudy, folder: Path, label_model: str) -> Job:
    posterior, diagnostics = outputs = of_each([label_model], *FIT)
    sampler = asdict(study.sampler)

    def work(files: Files) -> None:
        if reason := _left_out(label_model, files):
            progress.info("%s: %s", study.name, reason)
            files[posterior].touch()
            verdict = {"applicable": False, "reason": reason, "converged": None}
            files[diagnostics].write_text(json.dumps(verdict, indent=2) + "\n", encoding="utf-8")
            return
        from mtirt.labels.study import fit_labels

        fit_labels(
            files[DATA[0]],
            files[DATA[1]],
            label_model,
            study.prior_scales,
            sampler,
            files.threads,
            files[posterior],
            files[diagnostics],
            f"{study.name}/{label_model}",
        )

    settings = {"model": label_model, "prior_scales": study.prior_scales, "sampler": sampler}
    wildcards = {"label_model": label_model}
    return Job(
        "fit_labels", study, folder, work, [*DATA, PROGRAM], outputs, settings, FITS, wildcards
    )


def predict_labels(study: LabelStudy, folder: Path, label_model: str) -> Job:
    tables = [
        "items",
        "annotators",
        "confusion",
        "prevalence",
        "pointwise",
        "vote_check",
        "coefficients",
    ]
    inputs = [*DATA, *of_each([label_model], *FIT)]
    outputs, seed = [f"{label_model}/{name}.csv" for name in tables], study.sampler.seed

    def work(files: Files) -> None:
        if reason := _left_out(label_model, files):
            for name in outputs:
                files[name].write_text(f'model\n"{reason}"\n', encoding="utf-8")
            return
        from mtirt.labels.study import predict_labels

        a, b, c, d, e, f, g, h, i, j, k = files.at(*inputs, *outputs)
        predict_labels(a, b, c, d, e, f, g, h, i, j, k, seed)

    wildcards = {"label_model": label_model}
    return Job(
        "predict_labels", study, folder, work, inputs, outputs, {"seed": seed}, wildcards=wildcards
    )


def count_votes(study: LabelStudy, folder: Path) -> Job:
    outputs = of_each([MAJORITY_VOTE], "items.csv", "annotators.csv", "diagnostics.json")

    def work(files: Files) -> None:
        from mtirt.labels.study import write_majority_vote

        write_majority_vote(*files.at(*DATA, *outputs))

    return Job("count_votes", study, folder, work, DATA, outputs)


# The result


def decide_labels(study: LabelStudy, folder: Path) -> Job:
    outputs = ["comparison.csv", RECOMMENDATION, "items.csv", "annotators.csv", "needs_label.csv"]

    def work(files: Files) -> None:
        from mtirt.labels.study import decide

        models = _fitted(study, files)
        a, b, c, d, e = files.at(*outputs)
        decide(
            files[DATA[0]],
            files[DATA[1]],
            files.each([MAJORITY_VOTE, *models], "items.csv"),
            files.each([MAJORITY_VOTE, *models], "annotators.csv"),
            files.each(models, "pointwise.csv"),
            files.each(models, FIT[1]),
            a,
            b,
            c,
            d,
            e,
            study.name,
        )

    inputs = [*DATA, *of_each([MAJORITY_VOTE, *study.models], "items.csv", "annotators.csv")]
    inputs += of_each(study.models, "pointwise.csv", "diagnostics.json")
    return Job("decide_labels", study, folder, work, inputs, outputs)


def score_against_gold(study: LabelStudy, folder: Path) -> Job:
    outputs = ["gold_scores.csv", "gold_calibration.csv"]

    def work(files: Files) -> None:
        from mtirt.labels.study import score_against_gold

        models = _fitted(study, files)
        score_against_gold(
            files[DATA[0]],
            files[DATA[1]],
            files[GOLD],
            files.each([MAJORITY_VOTE, *models], "items.csv"),
            files["items.csv"],
            files.each(models, FIT[1]),
            *files.at(*outputs),
        )

    inputs = [*DATA, GOLD, "items.csv", *of_each([MAJORITY_VOTE, *study.models], "items.csv")]
    inputs += of_each(study.models, "diagnostics.json")
    return Job("score_against_gold", study, folder, work, inputs, outputs)


# The report


def draw_labels(study: LabelStudy, folder: Path) -> Job:
    result = [RECOMMENDATION, "items.csv", "annotators.csv", "comparison.csv"]
    own = ["confusion.csv", "vote_check.csv", "diagnostics.json"]
    outputs = figure_files("confusion", "difficulty", "votes", "model_comparison")

    def work(files: Files) -> None:
        from mtirt.labels.study import draw_figures

        a, b, c, d, e, f = files.at(*DATA, *result)
        g, h, i = (files.each(_fitted(study, files), name) for name in own)
        draw_figures(
            a, b, c, d, e, g, h, i, {Path(n).name.replace(".", "_"): files[n] for n in outputs}, f
        )

    inputs = [*DATA, *result, *of_each(study.models, *own)]
    return Job("draw_labels", study, folder, work, inputs, outputs, versions=PAGES)


def draw_gold_calibration(study: LabelStudy, folder: Path) -> Job:
    inputs, outputs = ["gold_calibration.csv", "gold_scores.csv"], figure_files("calibration")

    def work(files: Files) -> None:
        from mtirt.labels.study import draw_calibration

        draw_calibration(*files.at(*inputs, *outputs))

    return Job("draw_gold_calibration", study, folder, work, inputs, outputs, versions=PAGES)


def explain_labels(study: LabelStudy, folder: Path) -> Job:
    inputs = [RECOMMENDATION, "comparison.csv", "items.csv", "annotators.csv", DATA[1]]
    output = "recommendation.md"

    def work(files: Files) -> None:
        from mtirt.labels.study import explain_labels

        explain_labels(*files.at(*inputs, output))

    return Job("explain_labels", study, folder, work, inputs, [output], versions=PAGES)


def write_label_report(study: LabelStudy, folder: Path) -> Job:
    inputs, record = report_inputs(study), as_record(study)

    def work(files: Files) -> None:
        from mtirt.labels.study import write_report

        left_out = set(study.models).difference(_fitted(study, files))
        used = {name: files[name] for name in inputs if name.partition("/")[0] not in left_out}
        write_report(used, record, files[REPORT], files[SUMMARY])

    outputs = [REPORT, SUMMARY]
    return Job("write_label_report", study, folder, work, inputs, outputs, {"study": record}, PAGES)
