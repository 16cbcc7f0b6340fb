import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planned_studies import do, study_of
from snakemake_runs import snakemake

from mtirt.config.settings import Sampler
from mtirt.labels.model import LABEL_MODELS
from mtirt.pipeline import label_jobs, rating_jobs, resources
from mtirt.pipeline.resources import Size, study_size
from mtirt.ratings.model import MODELS

PAPER = Size(ratings=31_950, persons=50, items=579, categories=4.68, traits=9)


def test_a_design_has_the_size_of_its_tidy_files_and_a_guess_serves_until_they_exist(tmp_path):
    raw, tidy = tmp_path / "raw.csv", tmp_path / "data/ratings.csv"
    raw.write_text("x" * 8000)
    own = study_of({"ratings": str(raw), "tasks": {"t": {"scale": [1, 5]}}})
    assert study_size(own, tmp_path).ratings == 1000

    simulated = study_of({"simulate": {"design": "quick", "persons": 7}})
    do(rating_jobs.simulate(simulated, tmp_path))
    expected = Size(7 * 48, 7, 40, (16 * 5 + 12 * 7 + 12 * 4) / 40, 3)
    assert study_size(own, tmp_path) == expected
    assert study_size(simulated, tmp_path / "none") == expected

    for half_written in ("", "person,ta", "person,task,item\np"):
        tidy.write_text(half_written)
        assert study_size(own, tmp_path).ratings == 1000


def test_a_label_design_has_the_size_of_its_tidy_files(tmp_path):
    simulated = study_of({"simulate": {"design": "ice_cream"}})
    labels, *_ = do(label_jobs.simulate_labels(simulated, tmp_path))
    for study in (study_of({"labels": str(labels)}), simulated):
        assert study_size(study, tmp_path) == Size(750, 8, 150, 3)


def test_the_paper_design_gets_more_than_its_heaviest_fit_was_measured_to_use():
    request = resources.fit_request(PAPER, MODELS["mtGPCM_RSj"], Sampler(), threads=1)
    assert 936 < request.mem_mb < 2000
    assert 131 / 60 < request.runtime < 240


@pytest.mark.parametrize("model", [*MODELS.values(), *LABEL_MODELS.values()], ids=lambda m: m.name)
def test_requests_grow_with_data_draws_and_attempts(model):
    large = replace(PAPER, ratings=319_500, persons=500)
    for estimate in (resources.posterior_request, lambda *facts: resources.fit_request(*facts, 4)):
        base = estimate(PAPER, model, Sampler())
        larger = [estimate(large, model, Sampler()), estimate(PAPER, model, Sampler(draws=2000))]
        variational = model.name in LABEL_MODELS and model.is_fast(False)
        for more in larger[: 1 if variational else 2]:
            assert more.mem_mb > base.mem_mb and more.runtime > base.runtime
        assert base.on_attempt(3) == {name: 4 * n for name, n in base.on_attempt(1).items()}


@pytest.mark.parametrize(
    ("cores", "fits", "room", "a_chain", "threads"),
    [
        (2, 9, 9, 1, 1),
        (2, 1, 9, 1, 2),
        (16, 9, 9, 1, 2),
        (64, 1, 9, 1, 4),
        (64, 1, 9, 6, 24),
        (18, 1, 9, 6, 16),
        (64, 8, 9, 6, 8),
        (8, 9, 2, 1, 3),
        (8, 9, 0, 1, 5),
    ],
)
def test_threads_of_four_chains(cores, fits, room, a_chain, threads):
    assert resources.local_threads(cores, fits, room, 4, a_chain) == threads


@given(*[st.integers(1, 64)] * 5)
def test_no_more_fits_run_at_once_than_there_is_room_for(cores, fits, room, chains, a_chain):
    threads = resources.local_threads(cores, fits, room, chains, a_chain)
    assert 1 <= threads <= cores
    assert min(fits, cores // threads) <= room


def threads_of(run, rule):
    assert run.code == 0, run.text
    jobs = re.findall(rf"^(?:local)?rule {rule}:\n((?: .*\n)+)", run.text, re.MULTILINE)
    return [int((re.findall(r"threads: (\d+)", job) or [1])[0]) for job in jobs]


def test_many_fits_share_two_cores_and_a_single_fit_takes_both(tmp_path):
    assert threads_of(snakemake(tmp_path, "-n", "-c2"), "fit") == [1] * 9
    one = snakemake(tmp_path, "results/paper/PCM/posterior.nc", "-n", "-c2")
    assert threads_of(one, "fit") == [2]


def test_only_large_fits_with_several_chains_are_worth_splitting():
    large = replace(PAPER, ratings=319_500)
    assert resources.worth_separate_chains(large, Sampler())
    assert not resources.worth_separate_chains(large, Sampler(chains=1))
    assert not resources.worth_separate_chains(PAPER, Sampler())


def test_separate_chains_replace_the_fit_and_share_spare_cores(tmp_path):
    study = {"simulate": {"design": "paper", "persons": 500}, "models": ["PCM"]}
    flags = ["--config", "separate_chains=true", "-n", "-c64"]
    run = snakemake(
        tmp_path, "results/s/PCM/posterior.nc", *flags, config={"studies": {"s": study}}
    )
    assert run.jobs["fit"] == 0
    assert threads_of(run, "sample_chain") == [6] * 4
    assert threads_of(run, "warm_up") == threads_of(run, "gather_chains") == [24]


def test_what_is_set_for_fit_holds_for_every_rule_that_samples(tmp_path):
    ratings = {"simulate": {"design": "quick"}, "models": ["PCM"], "folds": 2}
    labels = {"simulate": {"design": "ice_cream"}, "models": ["dawid_skene"]}
    config = {"separate_chains": True, "studies": {"r": ratings, "l": labels}}
    given = ["--set-resources", "fit:runtime=777", "fit:mem_mb=5555", "fit_fold:runtime=888"]
    run = snakemake(tmp_path, "-n", *given, config=config)
    minutes = dict.fromkeys(["warm_up", "sample_chain", "gather_chains", "fit_labels"], 777)
    for rule, runtime in (minutes | {"fit_fold": 888}).items():
        job = re.search(rf"^rule {rule}:\n((?: .*\n)+)", run.text, re.MULTILINE)[1]
        assert f"runtime={runtime}" in job and "mem_mb=5555" in job, rule


@pytest.mark.parametrize("model", LABEL_MODELS.values(), ids=lambda m: m.name)
def test_a_million_labels_ask_for_what_a_site_grants(model):
    request = resources.fit_request(Size(10**6, 2000, 200_000, 4), model, Sampler(), 4)
    assert request.runtime < 48 * 60 and request.mem_mb < 64_000
