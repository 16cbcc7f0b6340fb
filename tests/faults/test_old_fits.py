"""A failed run must not pass off the fits of earlier data as finished."""

from snakemake_runs import snakemake

from mtirt.io.provenance import read_provenance


def failed_run(folder, study, old_model):
    (folder / "bad.csv").write_text("no,such\ncolumns,here\n")
    (folder / "results/s" / old_model).mkdir(parents=True)
    for name in ("posterior.nc", "items.csv"):
        (folder / "results/s" / old_model / name).touch()
    run = snakemake(folder, "-c1", config={"studies": {"s": study}})
    assert run.code == 1 and "results/s is unfinished" in run.text, run.text
    return run


def test_a_model_that_is_no_longer_listed_is_not_called_usable(tmp_path):
    study = {"ratings": "bad.csv", "tasks": {"t": {"scale": [1, 5]}}, "models": ["PCM"]}
    assert "can be used" not in failed_run(tmp_path, study, "GPCM").text


def test_a_model_that_may_not_suit_the_classes_is_out_of_date(tmp_path):
    assert "can be used" not in failed_run(tmp_path, {"labels": "bad.csv"}, "binary_irt").text
    assert "binary_irt/items.csv" in read_provenance(tmp_path / "results/s")["unfinished"]
