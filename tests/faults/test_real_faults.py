"""Each fault is done to a real run. `mtirt run` must then give the undisturbed numbers."""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess

import pytest
from fault_runs import (
    CONFIG,
    MODELS,
    STUDY,
    TABLES,
    command,
    debris,
    fits,
    frozen_chain,
    has_ended,
    numbers,
    outcome,
    run,
    started,
    write_config,
)

import mtirt

pytestmark = pytest.mark.filterwarnings("ignore:.*did not converge")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_config(folder)
    assert run(folder, command(folder, "elsewhere")).jobs["fit"] == 2
    return folder


@pytest.fixture
def folder(tmp_path, undisturbed):
    """A study in which PCM is finished and GPCM is yet to be fitted."""
    folder = shutil.copytree(undisturbed, tmp_path / "a study")
    shutil.rmtree(folder / "results/s/GPCM")
    return folder


def assert_recovers(folder, undisturbed, kept):
    assert run(folder, command(folder, "mtirt run")).code == 0
    assert numbers(folder) == numbers(undisturbed)
    assert kept.items() <= fits(folder).items()
    assert debris(folder) == []
    assert mtirt.open_study(folder / "results/s").unfinished == []


@pytest.mark.long
def test_kill_of_the_whole_run(tmp_path, undisturbed):
    write_config(tmp_path)
    arguments = command(tmp_path, "clone")
    with started(tmp_path, arguments) as process:
        frozen_chain(process, when=lambda: fits(tmp_path))
        second = run(tmp_path, arguments)
        os.killpg(process.pid, signal.SIGKILL)
    assert second.code == 1 and "cannot be locked" in second.text
    kept = fits(tmp_path)
    assert len(kept) == 1 and debris(tmp_path)
    study = mtirt.open_study(tmp_path / "results/s")
    (lost,) = set(MODELS) - set(kept)
    assert [name for name in study.unfinished if ".nc" in name] == [f"{lost}/posterior.nc"]

    assert_recovers(tmp_path, undisturbed, kept)
    (killed,) = study.provenance["earlier_runs"]
    assert f"{next(iter(kept))}/posterior.nc" in killed["files"]
    assert f"{lost}/posterior.nc" in study.provenance["files"]


@pytest.mark.long
def test_kill_of_snakemake_alone_leaves_no_orphan(folder, undisturbed):
    arguments, kept = command(folder, "mtirt run"), fits(folder)
    with started(folder, arguments) as process:
        chain = frozen_chain(process)
        job = chain.parent()
        process.kill()
        assert has_ended(job) and has_ended(chain)
    assert_recovers(folder, undisturbed, kept)


@pytest.mark.long
def test_kill_after_a_job_has_ended_but_before_snakemake_knows(folder, undisturbed):
    arguments, kept = command(folder, "elsewhere"), fits(folder)
    with started(folder, arguments) as process:
        chain = frozen_chain(process)
        job = chain.parent()
        process.send_signal(signal.SIGSTOP)
        chain.resume()
        assert has_ended(job)
    assert set(fits(folder)) == set(MODELS)
    kept = fits(folder)
    assert_recovers(folder, undisturbed, kept)


@pytest.mark.long
def test_an_interrupt_prints_no_traceback_and_the_next_run_goes_on(folder, undisturbed):
    arguments, kept = command(folder, "mtirt run"), fits(folder)
    with started(folder, arguments) as process:
        frozen_chain(process).resume()
        os.killpg(process.pid, signal.SIGINT)
        stopped = outcome(process)
    assert stopped.code != 0 and "Traceback" not in stopped.text, stopped.text
    assert_recovers(folder, undisturbed, kept)


def run_on_tmpfs(folder, mount_point, size, script):
    """The mount is private to the script, and ends with it."""
    mount = shlex.join(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", str(mount_point)])
    private = ["unshare", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("a small disk needs the right to mount a tmpfs")
    return run(folder, [*private, f"{mount} && {script}"])


def assert_blames_the_disk(failed):
    assert failed.code == 1 and "no space is left" in failed.text.lower(), failed.text
    assert "The log is" in failed.text and "SIGSEGV" not in failed.text, failed.text


@pytest.mark.long
def test_a_full_temporary_folder(folder, undisturbed):
    arguments, kept = command(folder, "mtirt run"), fits(folder)
    failed = run_on_tmpfs(folder, folder / "tmp", "120k", shlex.join(arguments))
    assert_blames_the_disk(failed)
    assert "TMPDIR" in failed.text and "Traceback" not in failed.text
    assert fits(folder) == kept
    assert_recovers(folder, undisturbed, kept)


@pytest.mark.long
def test_a_full_disk_under_the_results_and_snakemakes_own_records(folder, undisturbed):
    arguments, timed = command(folder, "mtirt run"), folder / "results/s/PCM/diagnostics.json"
    before = timed.read_bytes()  # a copy is another file, but only a refit changes the seconds
    (folder / "disk").mkdir()
    script = f"""
        cp -a config results .snakemake disk && rm -r results .snakemake && cd disk
        head -c 100000 /dev/zero >room; cat /dev/zero >filler; rm room
        {shlex.join(arguments)}; code=$?
        cp -a results .snakemake ..; exit $code
    """
    assert_blames_the_disk(run_on_tmpfs(folder, folder / "disk", "8m", script))
    assert list(fits(folder)) == ["PCM"] and timed.read_bytes() == before
    assert_recovers(folder, undisturbed, fits(folder))


@pytest.mark.long
def test_old_results_do_not_pass_for_current_after_a_failed_change(tmp_path):
    """The tidy data are no target, and Snakemake alone would find nothing to be done."""
    study = {"ratings": "r.csv", "tasks": {"t": {"scale": [1, 5]}}, "models": ["PCM"]}
    rows = [f"p{p},t,i{i},{(p * i) % 5 + 1}" for p in range(6) for i in range(4)]
    (tmp_path / "r.csv").write_text("\n".join(["person,task,item,rating", *rows]))
    write_config(tmp_path, {"studies": {"s": study}})
    arguments = command(tmp_path, "elsewhere", ["results/s/basic_statistics.csv"])
    assert run(tmp_path, arguments).code == 0
    results = mtirt.open_study(tmp_path / "results/s")
    before = results.provenance

    write_config(tmp_path, {"studies": {"s": study | {"tasks": {"t": {"scale": [1, 4]}}}}})
    assert "Out of date, do not use: basic_statistics.csv" in run(tmp_path, arguments).text
    assert run(tmp_path, [*arguments, "-n"]).jobs == {"ingest": 1, "describe": 1}
    with pytest.warns(mtirt.UnreliableResultWarning, match="out of date"):
        results.basic_statistics  # noqa: B018
    assert results.provenance["config"] == before["config"]


@pytest.mark.long
def test_provenance_follows_the_results(tmp_path, undisturbed):
    folder = shutil.copytree(undisturbed, tmp_path / "copy")
    file, study = folder / "results/s/provenance.json", mtirt.open_study(folder / "results/s")
    first, written = study.provenance, file.stat().st_mtime_ns
    assert {"mtirt", "python", "numpy", "cmdstan", "snakemake"} <= set(first["versions"])
    assert (first["seed"], first["config"]["sampler"]["draws"]) == (1, 50)
    assert "Nothing to be done" in run(folder, command(folder, "elsewhere")).text
    assert file.stat().st_mtime_ns == written

    write_config(folder, CONFIG | {"studies": {"s": STUDY | {"remove_shift": True}}})
    assert run(folder, command(folder, "elsewhere", TABLES[:1])).jobs == {"summarise": 1}
    second = study.provenance
    assert second["config"]["remove_shift"] is True
    assert second["files"] == ["PCM/items.csv", "PCM/notes.md", "PCM/persons.csv"]
    (earlier,) = second["earlier_runs"]
    assert earlier["config"] == first["config"]
    assert sorted(earlier["files"] + second["files"]) == first["files"]


@pytest.mark.long
def test_a_label_study_records_its_inputs(tmp_path):
    (tmp_path / "l.csv").write_text("item,annotator,label\n1,a,no\n1,b,no\n2,a,yes\n2,b,no\n")
    write_config(tmp_path, {"studies": {"s": {"labels": "l.csv"}}})
    target = "results/s/majority_vote/items.csv"
    assert run(tmp_path, command(tmp_path, "mtirt run", [target])).code == 0
    record = mtirt.open_study(tmp_path / "results/s").provenance
    digest = hashlib.sha256((tmp_path / "l.csv").read_bytes()).hexdigest()
    assert record["inputs"] == {"l.csv": digest}
    assert "majority_vote/items.csv" in record["files"]
