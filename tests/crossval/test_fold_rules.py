import numpy as np
import pytest
from snakemake_runs import snakemake

from mtirt.io.tables import read_own_csv
from mtirt.locations import WORKFLOW

SNAKEFILE = WORKFLOW / "Snakefile"
TARGET = "results/s/cross_validation.csv"


def own_study(folder, **settings):
    rng = np.random.default_rng(0)
    rows = [
        f"00{person},NA,{item},{np.clip(person % 3 + rng.integers(0, 3), 1, 3)},0{person % 2}"
        for person in range(12)
        for item in "abcda"
    ]
    (folder / "a.csv").write_text("\n".join(["person,task,item,rating,land", *rows]))
    return {"ratings": "a.csv", "tasks": {"NA": {"scale": [1, 3]}}, "group": "land", **settings}


def test_folds_join_the_default_run_only_where_they_are_set(tmp_path):
    plain = {"simulate": {"design": "quick"}, "models": ["PCM", "GPCM"]}
    config = {"studies": {"s": plain, "with": plain | {"folds": 3}, "without": plain}}
    jobs = snakemake(tmp_path, "all", TARGET, "-n", config=config, snakefile=SNAKEFILE).jobs
    assert (jobs["fit_fold"], jobs["assign_folds"], jobs["summarise_folds"]) == (2 * (5 + 3), 2, 2)


@pytest.mark.long
def test_a_real_run_that_a_new_reference_group_does_not_repeat(tmp_path):
    sampler = {"chains": 2, "warmup": 100, "draws": 400}
    study = own_study(tmp_path, models=["PCM", "mtGPCM_RSt"], folds=2, sampler=sampler)

    def run(**settings):
        config = {"studies": {"s": study | settings}}
        return snakemake(tmp_path, "cross_validation", "-c1", config=config)

    jobs = run(reference_group="01").jobs
    assert (jobs["fit_fold"], jobs["fit"]) == (4, 0)
    table = read_own_csv(tmp_path / TARGET)
    assert table["n"].tolist() == [60] * 4
    assert (table["log_loss"] < np.log(3)).all()  # persons differ, so a model beats a guess
    assert not list(tmp_path.rglob("*.nc"))

    jobs = run(reference_group="00").jobs
    assert (jobs["compile"], jobs["fit_fold"]) == (0, 0)
