"""A study with invented draws, taken through every stage that a report reads. Nothing is drawn."""

from dataclasses import asdict, replace

from PIL import Image
from planned_studies import do, rating_study

from mtirt.io.tables import write_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PaperPriors
from mtirt.ratings.study import ingest_criterion
from predict.predict_cases import random_posterior, write_fit

FIGURES = "category_shares person_rates groups category_curves raw_corrected model_comparison"
FIGURES += " validity group_styles"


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
    """Return the study's files by name, and its settings."""
    study = rating_study(
        *models,
        name="made_up",
        main_tasks=[task.name for task in dataset.tasks],
        priors="paper",
        prior_scales=asdict(PaperPriors()),
        correct_with=correct_with,
        stimuli=stimuli,
    )
    for model in models:
        write_fit(dataset, random_posterior(dataset, MODELS[model], n_draws=40), folder, converged)
        for rule in (jobs.predict, jobs.summarise, jobs.measure):
            do(rule(study, folder, model))
    decided = do(jobs.decide(study, folder))[-1]
    if withheld:
        advice = Recommendation.read(decided)
        replace(advice, forced=False, verdict="shared", withheld=withheld).write(decided)
    judged = study
    if criterion is not None:
        judged = replace(study, criterion=str(folder / "outside.csv"))
        criterion.to_csv(judged.criterion, index=False)
        write_csv(ingest_criterion(dataset, judged.criterion, {}), folder / "data/criterion.csv")
    for rule in (
        *(jobs.score, jobs.judge_scores, *[jobs.contrast_groups] * bool(dataset.groups)),
        *(jobs.check_fit, jobs.tabulate_persons, jobs.check_priors, jobs.summarise_checks),
        *(jobs.category_curves, jobs.table3, jobs.describe),
    ):
        do(rule(judged, folder))
    (folder / "figures").mkdir()
    for name in FIGURES.split():
        Image.new("RGB", (8, 8)).save(folder / f"figures/{name}.png")
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}
    return files, asdict(study)
