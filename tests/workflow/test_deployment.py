"""The workflow away from its own folder: with --directory, and as a module."""

import pytest
import yaml
from snakemake_runs import snakemake

from mtirt.locations import ROOT, WORKFLOW

CONFIG = {
    "studies": {
        "own": {"ratings": "data/r.csv", "tasks": {"t": {"scale": [1, 5]}}, "models": ["PCM"]}
    }
}
PARENT = """
configfile: "parent.yaml"

module mtirt:
    snakefile: {snakefile!r}
    config: config["mtirt"]

use rule * from mtirt{renaming}

rule mine:
    default_target: True
    input: rules.{prefix}all.input
    output: "mine.txt"
    shell: "touch {{output}}"
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/r.csv").write_text("person,task,item,rating\na,t,i,1\nb,t,i,5\n")
    return tmp_path


def test_the_config_and_its_paths_are_found_in_the_working_directory(folder):
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(CONFIG))
    run = snakemake(folder, "-n", snakefile=WORKFLOW / "Snakefile")
    assert (run.jobs["ingest"], run.jobs["fit"], run.studies) == (1, 1, {"own"})


def write_parent(folder, prefix):
    (folder / "parent.yaml").write_text(yaml.safe_dump({"other": 1, "mtirt": CONFIG}))
    renaming = f" as {prefix}*" if prefix else ""
    text = PARENT.format(snakefile=str(WORKFLOW / "Snakefile"), renaming=renaming, prefix=prefix)
    (folder / "Snakefile").write_text(text)
    return folder / "Snakefile"


@pytest.mark.parametrize("prefix", ["", "mtirt_"])
def test_another_workflow_uses_this_one_as_a_module(folder, prefix):
    run = snakemake(folder, "-n", snakefile=write_parent(folder, prefix))
    assert [run.jobs[prefix + rule] for rule in ("ingest", "fit", "table3")] == [1, 1, 1]
    assert (run.jobs["mine"], run.studies) == (1, {"own"})
    assert "localrules directive" not in run.text


def test_another_workflow_may_take_a_single_rule(folder):
    parent = write_parent(folder, "")
    parent.write_text(parent.read_text().partition("use rule")[0] + "use rule ingest from mtirt\n")
    run = snakemake(folder, "results/own/data/ratings.csv", "-n", snakefile=parent)
    assert run.jobs == {"ingest": 1}


@pytest.mark.parametrize("prefix", ["", pytest.param("mine/", marks=pytest.mark.long)])
def test_a_module_goes_by_the_records_too(folder, prefix):
    parent = write_parent(folder, "mtirt_")
    if prefix:
        parent.write_text(
            parent.read_text().replace("    config:", '    prefix: "mine"\n    config:')
        )
    target = f"{prefix}results/own/data/ratings.csv"
    (folder / target).parent.mkdir(parents=True)
    (folder / target).write_text("Of another version, and newer than the data")
    assert snakemake(folder, target, "-c1", snakefile=parent).jobs == {"mtirt_ingest": 1}
    assert "b,t,i,5" in (folder / target).read_text()
    (kept,) = folder.glob(f"{prefix}results/own/earlier/*/data/ratings.csv")
    assert kept.read_text().startswith("Of another version")


def test_the_catalog_finds_what_it_asks_for():
    catalog = yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())
    assert any(catalog["usage"]["software-stack-deployment"].values())
    assert all((ROOT / file).is_file() for file in ("workflow/Snakefile", "config/README.md"))
    readme = (ROOT / "README.md").read_text(encoding="utf-8").lower()
    assert "snakemake" in readme and "workflow" in readme
