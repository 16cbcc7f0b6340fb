"""The wheel, built from the source distribution as `python -m build` does it."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions, version

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mtirt.locations import PACKAGE, ROOT
from mtirt.ratings.data.simulate import simulate


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("dist/*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize(
    "folder",
    [
        "stan",
        "config",
        "envs",
        "workflow/profiles",
        "workflow/report",
        "workflow/rules",
        "workflow/schemas",
        "workflow/scripts",
    ],
)
def test_the_wheel_carries_every_file_of(unpacked, folder):
    assert files_in(unpacked / "mtirt/bundled" / folder) == files_in(ROOT / folder) != set()


def test_the_wheel_installs_one_package_with_the_whole_library(unpacked):
    assert {path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"} == {"mtirt"}
    library = {path for path in files_in(unpacked / "mtirt") if path.parts[0] != "bundled"}
    assert library == files_in(PACKAGE)


def test_the_unpacked_wheel_plans_a_study_and_writes_nothing_into_itself(unpacked, tmp_path):
    before = files_in(unpacked)
    done = subprocess.run(
        [sys.executable, "-m", "mtirt", "run", "--example", "quick", "-n"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(unpacked)},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout
    assert len(re.findall(r"^(?:local)?rule fit:$", done.stdout, re.MULTILINE)) == 3
    assert re.search(r"^(?:local)?rule write_report:$", done.stdout, re.MULTILINE)
    assert files_in(unpacked) == before


FIT = """
import sys, pandas as pd, yaml, mtirt
config = yaml.safe_load(open("config.yaml"))
settings = config["studies"]["s"]
study = mtirt.fit(pd.read_csv(settings.pop("ratings")), results="python", **settings)
assert "snakemake" not in sys.modules
print(mtirt.__file__)
"""


@pytest.mark.long
def test_from_the_wheel_a_plain_script_gives_the_workflows_numbers(unpacked, tmp_path):
    dataset = simulate("quick", 1, 12).dataset
    dataset.ratings.to_csv(tmp_path / "r.csv", index=False)
    study = {
        "ratings": "r.csv",
        "tasks": {task.name: {"scale": [task.low, task.high]} for task in dataset.tasks},
        "models": ["mtGPCM_RSt"],
        "correct_with": "mtGPCM_RSt",
        "sampler": {"chains": 2, "warmup": 60, "draws": 50},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"studies": {"s": study}}))
    (tmp_path / "script.py").write_text(FIT)
    # The two differ in their threads for BLAS too.
    for threads, command in (("1", ["-m", "mtirt", "run", "config.yaml"]), ("4", ["script.py"])):
        variables = os.environ | {"PYTHONPATH": str(unpacked), "OPENBLAS_NUM_THREADS": threads}
        done = subprocess.run(
            [sys.executable, *command], cwd=tmp_path, env=variables, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == str(unpacked / "mtirt/__init__.py")
    tables = list((tmp_path / "results/s").rglob("*.csv"))
    assert len(tables) > 20
    for file in tables:
        ours = tmp_path / "python" / file.relative_to(tmp_path / "results/s")
        assert ours.read_bytes() == file.read_bytes(), file


def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [Requirement(line) for line in project["dependencies"]]


def test_everything_that_the_library_imports_is_a_dependency():
    imported = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    needed = {providers[name][0] for name in imported - sys.stdlib_module_names - {"mtirt"}}
    declared = {canonicalize_name(requirement.name) for requirement in requirements()}
    assert set(map(canonicalize_name, needed)) - declared == set()


def test_the_pinned_environment_meets_the_lower_bounds():
    assert [str(each) for each in requirements() if version(each.name) not in each.specifier] == []
