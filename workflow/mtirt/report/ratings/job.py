"""Write a rating study's report, and the few lines that sum it up in the terminal."""

from pathlib import Path
from typing import Any

from mtirt.report.page.aliases import with_aliases
from mtirt.report.page.blocks import Page
from mtirt.report.page.html import write_page
from mtirt.report.page.terminal import write_summary
from mtirt.report.ratings.change_answer import change_answer
from mtirt.report.ratings.checks import checks_section
from mtirt.report.ratings.comparison import comparison_section
from mtirt.report.ratings.correction import correction_section
from mtirt.report.ratings.design import design_in_brief, design_section
from mtirt.report.ratings.file_answer import file_answer, removal_answer
from mtirt.report.ratings.groups import group_sections
from mtirt.report.ratings.items import items_section
from mtirt.report.ratings.methods import methods_section
from mtirt.report.ratings.model_answer import model_answer
from mtirt.report.ratings.persons import persons_section
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.style_answer import style_answer
from mtirt.report.ratings.style_figures import curves_section, figures_section
from mtirt.report.ratings.transfer import transfer_section
from mtirt.report.ratings.validity import validity_answers, validity_sections
from mtirt.report.shared.convergence import convergence_answer
from mtirt.report.shared.flags import page_flags
from mtirt.report.shared.sampler import sampler_section
from mtirt.report.shared.study_files import StudyFiles


def write_report(files: dict[str, Path], study: dict[str, Any], html: Path, summary: Path) -> None:
    """`files` maps paths in the study's folder to files, and `study` is its resolved config."""
    page = build_page(StudyFiles(files), study)
    write_page(page, html)
    write_summary(page, summary)


def build_page(files: StudyFiles, study: dict[str, Any]) -> Page:
    results = Results(files, study)
    if aliases := results.dataset.aliases:  # the settings are printed without quotes
        excluded = study["source"]["exclude"]
        persons = [aliases.get(name, name) for name in excluded.get("persons", [])]
        shown = excluded | ({"persons": persons} if persons else {})
        study = study | {"source": study["source"] | {"exclude": shown}}
    decision, diagnostics = results.decision, results.diagnostics
    answers = [
        file_answer(results),
        removal_answer(results),
        *validity_answers(results),
        change_answer(results),
        style_answer(results),
        model_answer(results),
        convergence_answer(diagnostics, [decision.model] if decision.model else []),
    ]
    sections = [
        design_section(results),
        *validity_sections(results),
        transfer_section(results),
        comparison_section(results),
        figures_section(results),
        curves_section(results),
        correction_section(results),
        *group_sections(results),
        checks_section(results),
        persons_section(results),
        items_section(results),
        sampler_section(diagnostics, study),
        methods_section(files, study),
    ]
    subtitle = f"Response style in a study of {design_in_brief(results)}"
    flags = page_flags(decision.simulated, diagnostics, study["crashed"])
    page = Page(study["name"], subtitle, flags, answers, sections)
    return with_aliases(page, results.dataset.aliases)
