"""Run Snakemake, and watch the time and memory of each job that it starts.

A job's time includes Python's start. Its memory is the resident memory of all its processes, so
shared pages count once for each. Snakemake's own benchmarks sample more rarely, and miss peaks.
"""

import contextlib
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_INTERVAL = 0.2


@dataclass
class Job:
    """`peak` is in bytes, for the job's processes together. Its name is that of its log."""

    started: float
    name: str = ""
    seconds: float = 0.0
    peak: int = 0
    seen: set[int] = field(default_factory=set)

    def observe(self, processes: list[psutil.Process]) -> int:
        self.seconds = time.perf_counter() - self.started + _INTERVAL
        together = 0
        for process in processes:
            with contextlib.suppress(psutil.Error, OSError):
                # Between fork and exec a new process shows its parent's memory as its own.
                if process.pid in self.seen:
                    together += process.memory_info().rss
                    self.peak = max(self.peak, together, _high_water_mark(process))
                self.name = self.name or _log_name(process)
            self.seen.add(process.pid)
        return together


def _high_water_mark(process: psutil.Process) -> int:
    """Linux keeps each process's peak, which covers a spike between two samples."""
    if not psutil.LINUX:
        return 0
    words = Path(f"/proc/{process.pid}/status").read_bytes().partition(b"VmHWM:")[2].split()
    return 1024 * int(words[0]) if words else 0


def _log_name(process: psutil.Process) -> str:
    files = (Path(file.path) for file in process.open_files())
    return next((file.stem for file in files if file.match("logs/*.log")), "")


def _family(process: psutil.Process, children: dict[int, list[psutil.Process]]) -> list:
    return [process, *(p for own in children.get(process.pid, []) for p in _family(own, children))]


def watch(runner: subprocess.Popen) -> tuple[list[Job], int]:
    """Wait for the runner to end, and return its jobs and the most bytes that they held at once.

    Each of its children, with their descendants, is a job.
    """
    jobs: dict[psutil.Process, Job] = {}
    peak = 0
    while runner.poll() is None:
        children: dict[int, list[psutil.Process]] = {}
        for process in psutil.Process(runner.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                children.setdefault(process.ppid(), []).append(process)
        held = sum(
            jobs.setdefault(first, Job(time.perf_counter())).observe(_family(first, children))
            for first in children.get(runner.pid, [])
        )
        peak = max(peak, held)
        time.sleep(_INTERVAL)
    # A child seen only once is one of the runner's own brief commands.
    return [job for job in jobs.values() if job.name or job.peak], peak
