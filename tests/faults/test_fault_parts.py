import os
import subprocess
import sys
import tempfile
import time

import pytest

from mtirt.core.errors import MtirtError
from mtirt.core.files import whole_files
from mtirt.core.scratch import scratch_folder
from mtirt.io.provenance import leave_receipt, note_progress, open_run, read_provenance
from mtirt.locations import STAN, WORKFLOW
from mtirt.pipeline.claims import SILENT_SECONDS, killed_runs, registered_run
from mtirt.sampling.chains import Console, sampler_scratch

DRAWS = "# model\nlp__,a\n1,2.25\n#  0.1 seconds (Total)\n# \n"
# In place of the compiler: it says that it has begun, and ends when its input is closed.
BUILD = """
import sys
from mtirt.sampling import compile

def slowly(sources, name):
    (sources / name).write_text("half")
    print("compiling", flush=True)
    sys.stdin.read()
    (sources / name).write_text("whole")
    return sources / name

compile._compile, compile._build_key = slowly, lambda name: "key"
compile.use_cmdstan = lambda: print("ready", flush=True)
print(compile.build_program("ratings").read_text())
"""


def test_files_appear_only_when_the_writer_has_finished(tmp_path):
    paths = [tmp_path / "a [1].pdf", tmp_path / "figures/b.png"]
    with pytest.raises(KeyError), whole_files(paths) as drafts:
        drafts[paths[0]].write_text("half")
        raise KeyError
    assert list(tmp_path.rglob("*")) == [tmp_path / "figures"]
    with whole_files(paths) as drafts:
        for path, draft in drafts.items():
            draft.write_text(draft.name)
            assert not path.exists()
    assert [path.read_text() for path in paths] == ["a [1].pdf", "b.png"]


def test_an_earlier_writer_cannot_replace_a_later_ones_file(tmp_path):
    path = tmp_path / "a [1].csv"
    with pytest.raises(FileNotFoundError), whole_files([path]) as early:
        early[path].write_text("early")
        with whole_files([path]) as late:
            late[path].write_text("late")
    assert path.read_text() == "late"


def test_a_live_scratch_folder_and_other_folders_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "mtirt-mine").mkdir()
    with scratch_folder() as first, scratch_folder():
        assert first.is_dir()
    assert list(tmp_path.iterdir()) == [tmp_path / "mtirt-mine"]


def test_a_run_is_taken_over_only_if_all_others_are_dead(tmp_path):
    with registered_run(tmp_path) as own:
        dead, remote = own.with_name(own.name + "0"), own.with_name("another_machine-1")
        dead.touch()
        assert killed_runs(own) == [dead]
        with registered_run(tmp_path):
            assert killed_runs(own) == []
        remote.touch()
        assert killed_runs(own) == []
        os.utime(remote, (0, time.time() - SILENT_SECONDS - 1))
        assert set(killed_runs(own)) == {dead, remote}


@pytest.mark.parametrize("kept", [0, 5, DRAWS.index("2.25") + 3])
def test_draws_that_were_cut_short_are_refused_even_if_they_parse(kept):
    with sampler_scratch(Console("s/PCM", 1, 1)) as scratch:
        (scratch / "1.csv").write_text(DRAWS)
    with (
        pytest.raises(MtirtError, match="cut short"),
        sampler_scratch(Console("s/PCM", 1, 1)) as scratch,
    ):
        (scratch / "1.csv").write_text(DRAWS[:kept])


def test_a_failed_chain_is_reported_with_stans_words():
    console = Console("s/PCM", 3, 10)
    for line in ("[1] Iteration: 1", "[2] Initialization failed.", "[3] Gradient took 1 second"):
        console.write(f"Chain {line}")
    with pytest.raises(MtirtError) as caught, sampler_scratch(console):
        raise RuntimeError("Error during sampling:\n retcodes=[0, 1, -11]")
    assert str(caught.value).splitlines()[:2] == [
        "s/PCM: the sampler failed. Chain 2 stopped with exit code 1. Stan said:",
        "  Initialization failed.",
    ]
    assert "Chain 3 was killed by signal 11" in str(caught.value)


def test_a_killed_runs_files_stay_with_its_seed(tmp_path):
    def make(name):
        (tmp_path / name).touch()
        leave_receipt(tmp_path / f"logs/{name}.log", [tmp_path / name])

    open_run(tmp_path, 1, {}, {}, {})
    note_progress(tmp_path, ["a", "b"], [], ended=False)
    make("a")
    assert read_provenance(tmp_path)["unfinished"] == ["b"]
    open_run(tmp_path, 2, {}, {}, {})
    make("b")
    record = read_provenance(tmp_path)
    runs = [(run["seed"], run["files"]) for run in (record, *record["earlier_runs"])]
    assert (runs, record["unfinished"]) == ([(2, ["b"]), (1, ["a"])], [])


@pytest.mark.long
def test_one_of_several_builds_compiles_even_after_a_kill(tmp_path):
    (tmp_path / "tmp").mkdir()
    variables = {"MTIRT_CACHE": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}
    package = {path: path.stat().st_mtime_ns for path in (STAN, *STAN.rglob("*"))}

    def build():
        process = subprocess.Popen(
            [sys.executable, "-c", BUILD],
            cwd=WORKFLOW,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert process.stdout.readline() == "ready\n"
        return process

    with build() as killed:
        assert killed.stdout.readline() == "compiling\n"
        with build() as first, build() as second:
            killed.kill()
            first.stdin.close()
            second.stdin.close()
            said = sorted(process.stdout.read() for process in (first, second))
    assert said == ["compiling\nwhole\n", "whole\n"]
    assert list(tmp_path.glob("tmp/mtirt-*")) == []
    assert package == {path: path.stat().st_mtime_ns for path in (STAN, *STAN.rglob("*"))}
