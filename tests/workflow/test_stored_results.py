"""stored/format_1.tar.xz holds two simulated studies as commit 711a31d left them, without logs."""

import tarfile
import warnings
from pathlib import Path

import pytest
import yaml
from snakemake_runs import snakemake

import mtirt

STUDIES = {"simulated_ratings": ["GPCM", "mtGPCM_RSt"], "simulated_labels": ["dawid_skene"]}


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def open_whole(folder, models):
    """Read all that a study has. One of the stored fits did not converge."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", mtirt.UnreliableResultWarning)
        warnings.filterwarnings("ignore", ".*converge")
        study = mtirt.open_study(folder)
        assert study.models == models and study.unfinished == []
        assert study.report.is_file() and study.recommendation and study.provenance
        parts = [study, *map(study.model, models)]
        assert all(fit.posterior["posterior"].sizes["draw"] >= 500 for fit in parts[1:])
        return {
            (at, n): part.table(n).to_csv() for at, part in enumerate(parts) for n in part.tables
        }


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_stored_studies_open_whole_and_are_kept_whole_by_a_new_run(folder):
    studies = {folder / "results" / name: models for name, models in STUDIES.items()}
    tables = {study: open_whole(study, models) for study, models in studies.items()}
    files = {study: contents(study) for study in studies}
    assert [len(each) > 10 for each in tables.values()] == [True, True]
    config = yaml.safe_load((folder / "config.yaml").read_text())

    first = snakemake(folder, "results/simulated_ratings/data/ratings.csv", "-c2", config=config)
    with pytest.warns(mtirt.UnreliableResultWarning, match="out of date"):
        mtirt.open_study(folder / "results/simulated_ratings").table("basic_statistics")
    second = snakemake(folder, "-c2", config=config)
    assert (second.jobs["fit"], second.jobs["fit_labels"]) == (2, 1)
    for study, models in studies.items():
        (kept,) = (study / "earlier").iterdir()
        assert f"kept whole in {kept}" in first.text + second.text
        assert contents(kept) == files[study]
        assert open_whole(kept, models) == tables[study]
        assert open_whole(study, models).keys() >= tables[study].keys()
    assert snakemake(folder, "-c2", config=config).jobs == {}
