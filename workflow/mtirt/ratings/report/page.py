"""Write a rating study's report, and the few lines that sum it up in the terminal."""

from typing import Any

from mtirt.config.settings import FAST_METHOD
from mtirt.ratings.report.checks import checks_section
from mtirt.ratings.report.correction import change_answer, correction_section
from mtirt.ratings.report.design import (
    design_in_brief,
    design_section,
    items_section,
    persons_section,
)
from mtirt.ratings.report.groups import covariate_sections, group_answers, group_sections
from mtirt.ratings.report.methods import methods_section
from mtirt.ratings.report.models import comparison_section, model_answer
from mtirt.ratings.report.results import Results
from mtirt.ratings.report.scores import (
    file_answer,
    removal_answer,
    validity_answers,
    validity_sections,
)
from mtirt.ratings.report.style import (
    curves_section,
    figures_section,
    style_answer,
    transfer_section,
)
from mtirt.render.approximation import approximation_answer, approximation_section
from mtirt.render.blocks import Page, with_aliases
from mtirt.render.convergence import convergence_answer, page_flags, sampler_section
from mtirt.render.provenance import StudyFiles


def build_page(files: StudyFiles, study: dict[str, Any]) -> Page:
    results = Results(files, study)
    if aliases := results.dataset.aliases:  # the settings are printed without quotes
        excluded = study["source"]["exclude"]
        persons = [aliases.get(name, name) for name in excluded.get("persons", [])]
        shown = excluded | ({"persons": persons} if persons else {})
        study = study | {"source": study["source"] | {"exclude": shown}}
    decision, diagnostics = results.decision, results.diagnostics
    relied_on = [decision.model] if decision.model else []
    if study["sampler"]["method"] == FAST_METHOD:
        trust = approximation_answer(diagnostics, relied_on), approximation_section(diagnostics)
    else:
        trust = convergence_answer(diagnostics, relied_on), sampler_section(diagnostics, study)
    answers = [
        file_answer(results),
        removal_answer(results),
        *validity_answers(results),
        change_answer(results),
        *group_answers(results),
        style_answer(results),
        model_answer(results),
        trust[0],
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
        *covariate_sections(results),
        checks_section(results),
        persons_section(results),
        items_section(results),
        trust[1],
        methods_section(results, study),
    ]
    subtitle = f"Response style in a study of {design_in_brief(results)}"
    flags = page_flags(decision.simulated, diagnostics, study["crashed"])
    page = Page(study["name"], subtitle, flags, answers, sections)
    return with_aliases(page, results.dataset.aliases)
