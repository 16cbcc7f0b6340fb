"""Which CmdStan is taken, among made-up installations, and how our own is installed."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtirt.core.errors import MtirtError
from mtirt.sampling import cmdstan as conda_cmdstan
from mtirt.sampling.cmdstan import install_pinned, pinned_version, use_cmdstan


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o755)


def cmdstan(folder, version="2.39.0"):
    program(folder / "bin/stanc")
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
    return folder


def conda_environment(prefix):
    (prefix / "conda-meta").mkdir(parents=True)
    program(prefix / "bin/conda-c++")
    program(prefix / "bin/make")
    (prefix / "etc/conda/activate.d").mkdir(parents=True)
    (prefix / "etc/conda/activate.d/gxx.sh").write_text(
        'echo chatter; export CXX=conda-c++ CXXFLAGS="-I$CONDA_PREFIX$CXXFLAGS"\n'
    )
    return cmdstan(prefix / "bin/cmdstan")


@pytest.fixture(autouse=True)
def installs(tmp_path, monkeypatch):
    """A machine with a compiler and no CmdStan. Returns the packages that get installed."""
    for tool in ("g++", "clang++", "make"):
        program(tmp_path / "tools" / tool)
    (tmp_path / "tools/bash").symlink_to(shutil.which("bash"))
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(
        HOME=str(tmp_path), PATH=str(tmp_path / "tools"), MTIRT_CACHE=str(tmp_path / "cache")
    )
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    specs = []

    def installer(prefix, spec):
        specs.append(spec)
        time.sleep(0.05)  # lets a second caller arrive
        conda_environment(prefix)
        return subprocess.CompletedProcess([], 0, "", "")

    monkeypatch.setattr(conda_cmdstan, "_run_installer", installer)
    yield specs
    os.environ.clear()
    os.environ.update(before)


def test_the_named_one_comes_first_and_nothing_else_changes(tmp_path, installs):
    cmdstan(tmp_path / ".cmdstan/cmdstan-2.40.0", "2.40.0")
    os.environ["CMDSTAN"] = str(cmdstan(tmp_path / "mine"))
    before = dict(os.environ)
    assert use_cmdstan() == tmp_path / "mine"
    assert (dict(os.environ), installs) == (before, [])


def test_the_newest_in_the_home_folder_is_taken(tmp_path):
    for version in ("2.9.0", "2.100.0", "2.38.0"):
        cmdstan(tmp_path / f".cmdstan/cmdstan-{version}", version)
    assert use_cmdstan().name == "cmdstan-2.100.0"


def test_the_conda_environment_of_this_python_is_activated_once(tmp_path):
    folder = conda_environment(tmp_path / "venv")
    assert use_cmdstan() == use_cmdstan() == folder
    assert os.environ["CXXFLAGS"] == f"-I{tmp_path}/venv"


@pytest.mark.parametrize(
    ("version", "removed", "reason"),
    [
        ("2.32.2", [], "version 2.32.2"),
        ("2.39.0", ["tools/g++", "tools/clang++"], "C++ compiler"),
        ("2.39.0", ["tools/make"], "make, is not on PATH"),
        ("2.39.0", ["mine/bin/stanc"], "not been built"),
        ("2.39.0", ["mine/makefile"], "no makefile"),
    ],
)
def test_an_unfit_one_is_passed_over_for_our_own(
    tmp_path, installs, caplog, version, removed, reason
):
    caplog.set_level("INFO")
    os.environ["CMDSTAN"] = str(cmdstan(tmp_path / "mine", version))
    for file in removed:
        (tmp_path / file).unlink()
    assert use_cmdstan(explain=True).is_relative_to(tmp_path / "cache")
    assert reason in caplog.text and "Installing CmdStan" in caplog.text
    assert installs == [f"cmdstan={pinned_version()}"]
    assert os.environ["CXX"] == "conda-c++"


def test_our_own_can_be_asked_for(tmp_path):
    os.environ.update(CMDSTAN=str(cmdstan(tmp_path / "mine")), MTIRT_OWN_CMDSTAN="1")
    assert use_cmdstan().is_relative_to(tmp_path / "cache")


def test_runs_side_by_side_install_once(installs):
    with ThreadPoolExecutor() as pool:
        prefixes = set(pool.map(lambda _: install_pinned(), range(3)))
    assert len(prefixes) == len(installs) == 1


def test_a_moved_or_unfinished_installation_is_made_again(tmp_path, installs):
    install_pinned()
    os.environ["MTIRT_CACHE"] = str((tmp_path / "cache").rename(tmp_path / "moved"))
    (install_pinned() / "mtirt-stamp").unlink()
    install_pinned()
    assert len(installs) == 3


def test_a_failed_installation_gives_its_cause_and_leaves_nothing(tmp_path, monkeypatch):
    def installer(prefix, spec):
        conda_environment(prefix)
        trace = 'Traceback (most recent call last):\n  File "x", line 1\nOSError: disk full\n'
        return subprocess.CompletedProcess([], 1, "", trace)

    monkeypatch.setattr(conda_cmdstan, "_run_installer", installer)
    with pytest.raises(MtirtError, match=r"conda-forge\. OSError: disk full\n"):
        use_cmdstan()
    assert not list(tmp_path.glob("cache/*/bin"))


def test_a_cache_that_make_cannot_use_is_refused_before_any_download(tmp_path, installs):
    os.environ["MTIRT_CACHE"] = str(tmp_path / "my cache")
    with pytest.raises(MtirtError, match="MTIRT_CACHE"):
        use_cmdstan()
    assert installs == []
