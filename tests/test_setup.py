"""./run and its installer, in a copy of the project whose conda client is a stand-in."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from mtirt import __version__

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ("bash", "sh", "cat", "chmod", "cksum", "dirname", "mkdir", "readlink", "sleep", "touch")
CLIENT = r"""#!/bin/sh
echo "$*" >> "$CALLS"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" "$2/etc/conda/activate.d"
for tool in python ruff mypy lint-imports snakefmt snakemake pytest; do
    printf '#!/bin/sh\necho %s "$@"\n[ "$FAIL" != %s ]\n' $tool $tool > "$2/bin/$tool"
    chmod +x "$2/bin/$tool"
done
echo 'export CMDSTAN=$CONDA_PREFIX/bin/cmdstan FLAGS="$FLAGS-O2"' > "$2/etc/conda/activate.d/a.sh"
case $FAIL in
    kill) touch "$2/half"; kill -9 $PPID ;;
    slow) sleep 1 ;;
    client) exit 1 ;;
esac
"""


class Project:
    def __init__(self, home):
        self.home, self.root, self.tools = home, home / "project", home / "tools"
        shutil.copytree(ROOT / "envs", self.root / "envs")
        shutil.copy(ROOT / "run", self.root)
        self.tools.mkdir()
        for name in PROGRAMS:
            (self.tools / name).symlink_to(shutil.which(name))
        (self.tools / "python3").symlink_to(sys.executable)
        (self.tools / "micromamba").write_text(CLIENT)
        (self.tools / "micromamba").chmod(0o755)

    def start(self, *command, **variables):
        env = {"PATH": self.tools, "HOME": self.home, "CALLS": self.home / "calls", **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([self.root / "run", *command], env=env, cwd=self.home, **pipes)

    def run(self, *command, **variables):
        process = self.start(*command, **variables)
        output = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, *output)

    def echo(self, text, **variables):
        done = self.run("sh", "-c", f'echo "{text}"', **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def installs(self):
        calls = self.home / "calls"
        return calls.read_text().splitlines() if calls.exists() else []


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())


@pytest.mark.parametrize("client", ["micromamba", "mamba", "conda"])
def test_the_first_call_installs_what_the_environment_file_lists(project, client):
    (project.tools / "micromamba").rename(project.tools / client)
    assert project.echo("$CMDSTAN") == f"{project.root}/.env/bin/cmdstan"
    listed = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"]
    (call,) = project.installs
    assert call.split("conda-forge ")[1].split() == [x for x in listed if isinstance(x, str)]


def test_a_second_call_needs_neither_client_nor_python(project):
    project.echo("")
    (project.tools / "micromamba").unlink()
    (project.tools / "python3").unlink()
    done = project.run("sh", "-c", 'echo "$PWD|$1"; exit 7', "sh", "a  *")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{project.home}|a  *\n", "")


def test_the_users_packages_stay_out(project):
    found = project.echo("$PYTHONNOUSERSITE $PYTHONPATH", PYTHONPATH=project.home)
    assert found == f"1 {project.root}/workflow"


def test_a_nested_call_does_not_activate_twice(project):
    assert project.run(project.root / "run", "sh", "-c", "echo $FLAGS").stdout == "-O2\n"


@pytest.mark.parametrize("fault", ["kill", "client", "python"])
def test_an_unfinished_setup_runs_no_command_and_is_repaired(project, fault):
    failed = project.run("sh", "-c", "echo ran", FAIL=fault)
    assert failed.returncode != 0
    assert failed.stdout == ""
    assert project.echo("ran") == "ran"
    assert len(project.installs) == 2
    assert not (project.root / ".env/half").exists()


@pytest.mark.parametrize("name", ["requirements.txt", "environment.yaml"])
def test_an_outdated_environment_is_rebuilt(project, name):
    project.echo("")
    with (project.root / "envs" / name).open("a") as file:
        file.write("# changed\n")
    project.echo("")
    assert len(project.installs) == 2


def test_a_moved_environment_is_rebuilt(project):
    project.echo("")
    project.root = project.root.rename(project.home / "moved")
    assert project.echo("$CONDA_PREFIX") == f"{project.home}/moved/.env"
    assert len(project.installs) == 2


def test_calls_at_the_same_time_install_once(project):
    processes = [project.start("sh", "-c", "echo ran", FAIL="slow") for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["ran\n"] * 3
    assert len(project.installs) == 1


@pytest.mark.parametrize("name", [".env", ".env/notes.txt"])
def test_what_the_user_made_is_left_alone(project, name):
    own = project.root / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("mine")
    done = project.run("sh", "-c", ":")
    assert done.returncode == 1
    assert "MTIRT_ENV" in done.stderr
    assert own.read_text() == "mine"


def test_a_relative_mtirt_env_starts_at_the_working_directory(project):
    assert project.echo("$CONDA_PREFIX", MTIRT_ENV="other/") == f"{project.home}/other"


def test_a_path_with_spaces_puts_the_environment_in_the_cache(project):
    project.root = project.root.rename(project.home / "my study")
    assert project.echo("$CONDA_PREFIX").startswith(f"{project.home}/.cache/mtirt/env-")
    assert "no spaces" in project.run("sh", "-c", ":", MTIRT_ENV="my env").stderr


def test_run_test_runs_every_check_and_stops_at_a_failure(project):
    lines = project.run("test", "-k", "x").stdout.splitlines()
    tools = ["ruff", "ruff", "mypy", "lint-imports", "snakefmt", "snakemake", "pytest"]
    assert [line.split()[0] for line in lines] == tools
    assert lines[-1] == "pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -k x"
    for tool in set(tools):
        assert project.run("test", FAIL=tool).returncode == 1
    assert project.run("validate").stdout == "pytest -m long -s\n"


def test_every_python_package_is_pinned_exactly():
    lines = (ROOT / "envs/requirements.txt").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"#.*|[\w.-]+==[\w.]+", line)] == []


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__


def test_the_mtirt_command_runs_from_the_checkout(project):
    assert project.run("mtirt", "check", "a.yaml").stdout == "python -P -m mtirt check a.yaml\n"
