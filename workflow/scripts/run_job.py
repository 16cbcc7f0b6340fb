"""Run the job that a rule has planned."""

import gc
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from mtirt.core.log import terminal
from mtirt.pipeline.claims import end_with_the_run
from mtirt.pipeline.jobs import Job, run


def own_the_process(scratch: Path) -> None:
    # What CmdStanPy and the compiler leave after a kill then goes with the folder. This suits only
    # a process that ends with its job: CmdStanPy keeps the temporary folder that it first saw.
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
    end_with_the_run(scratch.parent)


if __name__ == "__main__":
    snakemake = globals()["snakemake"]
    # Apple's BLAS can be held to one thread only in this way.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    # Looking for garbage among newly imported modules finds none.
    gc.set_threshold(50_000)
    # A host workflow may put a prefix before every path.
    job: Job = replace(snakemake.params.plan.job(), folder=Path(snakemake.log[0]).parents[1])
    try:
        run(job, snakemake.threads, terminal(), own_the_process)
    except Exception:
        if not job.log.exists():
            raise
        # The log and the terminal have the cause. A crash in Python's shutdown would hide it.
        os._exit(1)
    # All is written and closed, and taking the libraries down would be a quarter of a small job.
    os._exit(0)
