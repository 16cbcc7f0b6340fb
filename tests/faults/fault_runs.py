"""Start runs of a tiny study, and find the processes that they start."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import yaml
from snakemake_runs import Run

from mtirt.locations import ROOT, WORKFLOW

MODELS = ["PCM", "GPCM"]
STUDY = {"simulate": {"design": "quick", "persons": 8}, "models": MODELS}
CONFIG = {"sampler": {"chains": 2, "warmup": 60, "draws": 50}, "studies": {"s": STUDY}}
TABLES = [f"results/s/{model}/persons.csv" for model in MODELS]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def write_config(folder, config=CONFIG):
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))
    (folder / "tmp").mkdir(exist_ok=True)


def command(folder, entry, targets=TABLES):
    if entry == "clone":
        if not (folder / "Snakefile").exists():
            (folder / "Snakefile").write_bytes((ROOT / "Snakefile").read_bytes())
            (folder / "workflow").symlink_to(WORKFLOW)
        return [*SNAKEMAKE, *targets, "-c1"]
    if entry == "mtirt run":
        return [sys.executable, "-m", "mtirt", "run", *targets, "-c1", "--verbose"]
    return [*SNAKEMAKE, *targets, "-c1", "-s", str(WORKFLOW / "Snakefile"), "-d", str(folder)]


@contextmanager
def started(folder, arguments):
    """The run has a process group of its own, which holds nothing but what it starts."""
    environment = os.environ | {"TMPDIR": str(folder / "tmp"), "PYTHONPATH": str(WORKFLOW)}
    with subprocess.Popen(
        arguments,
        cwd=folder / "config" if "-d" in arguments else folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def outcome(process):
    text, _ = process.communicate(timeout=300)
    return Run(process.returncode, text)


def run(folder, arguments):
    with started(folder, arguments) as process:
        return outcome(process)


def frozen_chain(process, when=lambda: True):
    """Stop a chain of this run, so that the fault certainly meets a fit in its middle."""
    while process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True) if when() else ():
            with suppress(psutil.Error):
                if "method=sample" in child.cmdline():
                    child.suspend()
                    while child.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                        time.sleep(0.001)
                    if child.status() == psutil.STATUS_STOPPED:
                        return child
        time.sleep(0.02)
    raise AssertionError(f"no chain was seen\n{process.stdout.read()}")


def has_ended(process):
    for _ in range(600):
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)
                continue
        return True
    return False


def fits(folder):
    """A fit that was made again would be in another file."""
    files = folder.glob("results/s/*/posterior.nc")
    return {file.parent.name: file.stat().st_ino for file in files}


def numbers(folder):
    return [(folder / table).read_bytes() for table in TABLES]


def debris(folder):
    return [*folder.glob("results/**/.*.partial-*"), *folder.glob("tmp/mtirt-*")]
