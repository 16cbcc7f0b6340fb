"""Make a rule's one library call, which `params.call` names.

The function's arguments are the rule's named inputs and outputs, `params.settings`, and `threads`
if it takes them. Files named `argument.key` are gathered in a dictionary. A trailing underscore,
as in `items_`, avoids a name that Snakemake reserves. The input `wait_for` is not passed.
The function writes to drafts, which become the outputs when it has returned, and are then recorded.
"""

import inspect
import os
import pkgutil
import tempfile
from pathlib import Path
from typing import Any

from mtirt.core.files import explained_if_full, whole_files
from mtirt.core.log import job_log, progress
from mtirt.core.scratch import scratch_folder
from mtirt.io.provenance import leave_receipt
from mtirt.io.records import Recipe, Request
from mtirt.pipeline.runs import end_with_the_run

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


def file_arguments(job: Any, drafts: dict[Path, Path]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name, file in [*job.input.items(), *job.output.items()]:
        argument, _, key = name.partition(".")
        if argument == "wait_for":
            continue
        path = drafts.get(Path(file), Path(file))
        if key:
            arguments.setdefault(argument, {})[key] = path
        else:
            arguments[argument.removesuffix("_")] = path
    return arguments


def call(job: Any, drafts: dict[Path, Path]) -> None:
    function = pkgutil.resolve_name(job.params.call["function"])
    takes_threads = "threads" in inspect.signature(function).parameters
    threads = {"threads": job.threads} if takes_threads else {}
    function(**file_arguments(job, drafts), **job.params.get("settings", {}), **threads)


def run(job: Any) -> None:
    # Threads change the order of sums, so results would depend on --cores. This must come
    # before NumPy is imported.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    log, outputs = Path(job.log[0]), [Path(file) for file in job.output]
    disks = [log.parent.parent, Path(tempfile.gettempdir())]
    with job_log(log), explained_if_full(disks), scratch_folder() as scratch:
        # What CmdStanPy and the compiler leave after a kill then goes with the folder.
        tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
        end_with_the_run(scratch.parent)
        recipe = Recipe.of(job)
        request = Request.read(recipe.folder)
        if recipe.take_back():
            recipe.confirm()
            progress.info("%s is kept: its inputs came out as before.", outputs[0])
            return
        # An empty state tells the chains that their fit needs no draws.
        state = job.input.get("state")
        if recipe.warms_up_a_kept_fit() or (
            job.output.get("draws") and not Path(state).stat().st_size
        ):
            recipe.forget()
            outputs[0].touch()
            return
        # Here the drafts are still on the disk, so it can be told which one is full.
        with whole_files(outputs) as drafts, explained_if_full(disks):
            call(job, drafts)
            leave_receipt(log, outputs)
            recipe.forget()
        recipe.record(request)


if __name__ == "__main__":
    try:
        run(globals()["snakemake"])
    except SystemExit:
        # A library that crashed in Python's shutdown after a failure would hide the cause.
        os._exit(1)
