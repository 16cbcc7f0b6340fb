"""A label study's report, and its recommendation in plain words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mtirt.core.text import counted
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.ingest import design_cautions
from mtirt.labels.report.annotators import annotators_answer, annotators_section, confusion_section
from mtirt.labels.report.difficulty import difficulty_answer, difficulty_section
from mtirt.labels.report.gold import gold_answer, gold_section
from mtirt.labels.report.items import (
    changes_answer,
    changes_section,
    items_section,
    relabel_section,
)
from mtirt.labels.report.methods import methods_section
from mtirt.labels.report.recommendation import comparison_section, model_answer, vote_check_section
from mtirt.labels.report.result import LabelResult, thin_design
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Cell,
    Column,
    Heading,
    Notice,
    Page,
    Paragraph,
    Section,
    Table,
    Tone,
    marked,
    with_aliases,
)
from mtirt.render.convergence import convergence_answer, page_flags, sampler_section
from mtirt.render.provenance import StudyFiles, recorded_cautions, with_settings_marked

_NOT_CONVERGED = Notice("No fit converged, so do not report the models' numbers below.", "bad")
_QUESTION = "Which file should be used next?"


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
        relabel_section(result),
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
            methods_section(result, study),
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


def file_answer(result: LabelResult, against_gold: Tone = "neutral") -> Answer:
    """`against_gold` is the tone of the answer on gold labels, if there is one."""
    if not result.decision.converged:
        return Answer(
            _QUESTION,
            "Do not use items.csv until a fit converges.",
            marked(
                "It was written from fits that did not converge. Run again with a longer `sampler` "
                "setting. Meanwhile `majority_vote/items.csv` holds the plain vote, which needs no "
                "fit."
            ),
            "bad",
            "sampler",
        )
    detail = marked(
        "It has each item's `label` and, in the columns `p_<class>`, the probabilities, which keep "
        "the uncertainty that a single label hides. `needs_label.csv` ranks the items by the worth "
        "of another label, and `annotators.csv` describes the annotators."
    )
    thin = thin_design(result.items, len(result.annotators))
    detail += [f" {caution}" for caution in thin]
    if against_gold == "bad":
        headline = "Think twice before using items.csv: majority vote did better on gold labels."
        detail += marked(" The vote is in `majority_vote/items.csv`.")
    elif against_gold == "caution":
        headline = "Use items.csv, but mind what the gold labels show."
    elif thin:
        headline = "Use items.csv, with care: it leans on the priors."
    else:
        return Answer(_QUESTION, "Use items.csv for the items' labels.", detail, "good", "items")
    return Answer(_QUESTION, headline, detail, "caution", "items")


def design_section(result: LabelResult, study: Mapping[str, Any]) -> Section:
    data, files = result.data, result.files
    counts = {
        "Items": data.votes.sum(axis=1),
        "Annotators": data.labels_by_annotator,
        "Classes in use": data.votes.sum(axis=0),
    }
    rows: list[list[Cell]] = [
        [name, len(own), int(own.min()), float(np.median(own)), int(own.max())]
        for name, own in counts.items()
    ]
    columns = [
        Column("Unit"),
        Column("Number", 0),
        Column("Fewest", 0, group="Labels each"),
        Column("Median", 1, group="Labels each"),
        Column("Most", 0, group="Labels each"),
    ]
    caption = (
        f"Labels in all: {len(data.label):,}. Items with a known label: "
        f"{(data.known >= 0).sum():,}. Predictors of difficulty: {len(data.predictor_names):,}."
    )
    blocks: list[Block] = [Table(caption, columns, rows)]
    found = recorded_cautions(files, study) if "data/checks.txt" in files else design_cautions(data)
    found = [*found, *thin_design(result.items, len(data.annotators))]
    cautions = [with_settings_marked(caution) for caution in found]
    if cautions:
        blocks += [Heading("Cautions about the data"), Bullets(cautions)]
    else:
        blocks.append(Paragraph("The checks of the data raised no caution."))
    return Section("design", "The design and the data", blocks)
