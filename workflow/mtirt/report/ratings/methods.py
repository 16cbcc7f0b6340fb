"""The methods section of a rating study."""

from collections.abc import Mapping
from typing import Any

from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import Recommendation
from mtirt.models import MODELS
from mtirt.report.page.blocks import Section
from mtirt.report.ratings.methods_correction import correction_text, group_text, scoring_text
from mtirt.report.ratings.methods_data import data_text
from mtirt.report.ratings.methods_decision import comparison_text, decision_text, style_test_text
from mtirt.report.ratings.methods_models import model_text
from mtirt.report.ratings.methods_priors import prior_text
from mtirt.report.shared.fits import sampled_fits
from mtirt.report.shared.methods import assemble_methods
from mtirt.report.shared.runs import Runs
from mtirt.report.shared.sampling_text import sampling_text
from mtirt.report.shared.study_files import StudyFiles
from mtirt.report.shared.wording import sentences


def methods_section(files: StudyFiles, study: Mapping[str, Any]) -> Section:
    dataset = Dataset.read(files.paths["data/ratings.csv"], files.paths["data/codebook.json"])
    advice = Recommendation.read(files.paths["recommendation.json"])
    models = [MODELS[name] for name in study["models"]]
    fits, runs = sampled_fits(files.diagnostics(list(study["models"]))), Runs.behind(files)
    paragraphs = [
        sentences(
            data_text(dataset, study["source"]), model_text(models, dataset, study["style_weights"])
        ),
        sentences(
            prior_text(models, dataset, study),
            sampling_text(fits, study["sampler"], runs, "person"),
        ),
        sentences(
            comparison_text(files, study),
            style_test_text(files, dataset, models, advice.verdict),
            decision_text(advice),
            correction_text(MODELS[advice.model], dataset, study) if advice.model else "",
            scoring_text(dataset, advice.stimuli),
            group_text(files, corrected=advice.model is not None),
        ),
    ]
    return assemble_methods(paragraphs, fits, runs, study)
