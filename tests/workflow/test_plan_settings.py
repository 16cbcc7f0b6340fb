import pickle
import re
from pathlib import Path

import pytest
from planned_studies import ICE_CREAM, QUICK, own_ratings, study_of

from mtirt.io.provenance import read_provenance
from mtirt.pipeline import label_jobs, rating_jobs
from mtirt.pipeline import resources as demands
from mtirt.pipeline.claims import Claim
from mtirt.pipeline.jobs import Plan
from mtirt.pipeline.progress import Progress

FITS = {
    "fit": lambda study: rating_jobs.fit(study, Path(), "PCM").settings,
    "fold": lambda study: rating_jobs.fit_fold(study, Path(), "PCM", "2").settings,
    "refit": lambda study: rating_jobs.prior_refit(study, Path(), "halved").settings,
}


@pytest.mark.parametrize("settings", FITS.values(), ids=FITS)
@pytest.mark.parametrize(
    ("change", "refits"),
    [
        ({"priors": "paper"}, True),
        ({"prior_scales": {"gamma": 2}}, True),
        ({"style_weights": "as_printed"}, True),
        ({"sampler": {"seed": 2}}, True),
        ({"correct_with": "none"}, False),
        ({"remove_shift": True}, False),
        ({"models": ["PCM"]}, False),
    ],
)
def test_a_fit_is_passed_what_decides_it_and_no_more(settings, change, refits):
    assert (settings(study_of(QUICK | change)) != settings(study_of(QUICK))) == refits


def test_a_report_is_passed_the_config_of_provenance(tmp_path):
    study = own_ratings(tmp_path, tasks={"</script>気": {"scale": [1, 5]}})
    Progress(study, tmp_path / "s", Claim()).begin()
    settings = rating_jobs.write_report(study, tmp_path).settings
    assert settings == {"study": read_provenance(tmp_path / "s")["config"]}
    assert settings["study"]["main_tasks"] == ["</script>気"]


def test_a_plan_prints_as_a_digest_and_can_be_sent_on(tmp_path):
    def plan(password):
        source = {"url": f"https://bob:{password}@example.org/a.csv", "sha256": "a" * 64}
        return Plan(rating_jobs.ingest, own_ratings(tmp_path, ratings=source), tmp_path, {})

    assert re.fullmatch(r"\(digest \w+\)", str(plan("hunter2")))
    assert str(plan("hunter2")) != str(plan("another"))
    assert pickle.loads(pickle.dumps(plan("hunter2"))) == plan("hunter2")


def test_a_fit_keeps_the_digest_under_which_stored_fits_are_recorded():
    """With another digest, every user's fits would be made again."""
    ratings = study_of(QUICK)
    assert (
        rating_jobs.fit(ratings, Path(), "PCM").recipe.settings
        == "051e7ad42588944f7b9703d420857c1b"
    )
    assert (
        rating_jobs.warm_up(ratings, Path(), "PCM").recipe.settings
        == "051e7ad42588944f7b9703d420857c1b"
    )
    labels = label_jobs.fit_labels(study_of(ICE_CREAM), Path(), "additive")
    assert labels.recipe.settings == "231425c2af39b51a4a504cac02033a65"


@pytest.mark.parametrize(
    ("entry", "small", "large"),
    [(QUICK, "PCM", "GPCM_RSt"), (ICE_CREAM, "dawid_skene", "multiplicative")],
)
def test_a_job_is_sized_by_its_own_model_or_else_the_largest(tmp_path, entry, small, large):
    study = study_of(entry, models=[small, large])
    assert demands.job_facts(study, tmp_path)[1].name == large
    assert demands.job_facts(study, tmp_path, small)[1].name == small
    first, second = (
        demands.fit_priority(demands.job_facts(study, tmp_path, model)) for model in (large, small)
    )
    assert first > second > 0


@pytest.mark.parametrize(
    ("persons", "setting", "on_cluster", "separate"),
    [
        (500, "auto", True, True),
        (500, "auto", False, False),
        (50, "auto", True, False),
        (50, True, False, True),
        (500, False, True, False),
    ],
)
def test_chains_are_separate_on_request_or_for_a_large_study_on_a_cluster(
    tmp_path, persons, setting, on_cluster, separate
):
    study = study_of({"simulate": {"design": "paper", "persons": persons}})
    assert demands.separates_chains(study, tmp_path, setting, on_cluster) == separate
