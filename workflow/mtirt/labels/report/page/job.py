"""The job that writes a label study's report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.report.page.annotators import annotators_answer, annotators_section
from mtirt.labels.report.page.changes import changes_answer, changes_section
from mtirt.labels.report.page.comparison import comparison_section, model_answer
from mtirt.labels.report.page.confusion import confusion_section
from mtirt.labels.report.page.design import design_section
from mtirt.labels.report.page.difficulty import difficulty_section
from mtirt.labels.report.page.difficulty_answer import difficulty_answer
from mtirt.labels.report.page.gold import gold_section
from mtirt.labels.report.page.gold_answer import gold_answer
from mtirt.labels.report.page.items import items_section
from mtirt.labels.report.page.methods import methods_section
from mtirt.labels.report.page.next_file import file_answer
from mtirt.labels.report.page.result import LabelResult
from mtirt.labels.report.page.vote_check import vote_check_section
from mtirt.report.page.aliases import with_aliases
from mtirt.report.page.blocks import Answer, Notice, Page, Section
from mtirt.report.page.html import write_page
from mtirt.report.page.terminal import write_summary
from mtirt.report.shared.convergence import convergence_answer
from mtirt.report.shared.flags import page_flags
from mtirt.report.shared.sampler import sampler_section
from mtirt.report.shared.study_files import StudyFiles
from mtirt.spelling import counted

_NOT_CONVERGED = Notice("No fit converged, so do not report the models' numbers below.", "bad")


def write_report(files: dict[str, Path], study: dict[str, Any], html: Path, summary: Path) -> None:
    page = build_page(StudyFiles(files), study)
    write_page(page, html)
    write_summary(page, summary)


def build_page(files: StudyFiles, study: dict[str, Any]) -> Page:
    result = LabelResult(files)
    data, decision, has_gold = result.data, result.decision, "gold_scores.csv" in files
    on_gold = [gold_answer(result)] if has_gold else []
    outcomes = [changes_answer(result), *on_gold]
    evidence = [
        comparison_section(result),
        confusion_section(result),
        difficulty_section(result),
        changes_section(result),
        vote_check_section(result),
        *([gold_section(result)] if has_gold else []),
        annotators_section(result),
        items_section(result),
    ]
    if not decision.converged:
        outcomes, evidence = list(map(_doubted, outcomes)), list(map(_flagged, evidence))
    page = Page(
        study=study["name"],
        subtitle=_subtitle(data),
        flags=page_flags(data.simulated, result.diagnostics, study["crashed"]),
        answers=[
            convergence_answer(result.diagnostics, list(decision.weights)),
            annotators_answer(result),
            difficulty_answer(result),
            model_answer(result),
            *outcomes,
            file_answer(result, on_gold[0].tone if on_gold else "neutral"),
        ],
        sections=[
            design_section(result, study),
            *evidence,
            sampler_section(result.diagnostics, study),
            methods_section(files, study),
        ],
    )
    return with_aliases(page, data.aliases)


def _subtitle(data: LabelData) -> str:
    labels = counted(len(data.label), "simulated label" if data.simulated else "label")
    n_labelled = int(data.votes.any(axis=1).sum())
    items, people = counted(n_labelled, "item"), counted(len(data.annotators), "annotator")
    text = f"{labels} of {items} by {people}, in {len(data.classes):,} classes"
    if unlabelled := len(data.items) - n_labelled:
        text += f"; {counted(unlabelled, 'further item has', 'further items have')} no label"
    return text


def _doubted(answer: Answer) -> Answer:
    return replace(answer, headline=f"No fit converged. {answer.headline}", tone="bad")


def _flagged(section: Section) -> Section:
    return replace(section, blocks=[_NOT_CONVERGED, *section.blocks])
