"""Make a rule's one library call, which `params.call` names.

The function's arguments are the rule's named inputs and outputs, `params.settings`, and `threads`
if it takes them. Files named `argument.key` are gathered in a dictionary. A trailing underscore,
as in `items_`, avoids a name that Snakemake reserves. The input `wait_for` is not passed.
"""

import inspect
import os
import pkgutil
from pathlib import Path
from typing import Any

from mtirt.job_log import job_log

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


def file_arguments(job: Any) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name, file in [*job.input.items(), *job.output.items()]:
        argument, _, key = name.partition(".")
        if key:
            arguments.setdefault(argument, {})[key] = Path(file)
        elif argument != "wait_for":
            arguments[argument.removesuffix("_")] = Path(file)
    return arguments


def run(job: Any) -> None:
    # Threads change the order of sums, so results would depend on --cores. This must come
    # before NumPy is imported.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    with job_log(Path(job.log[0])):
        function = pkgutil.resolve_name(job.params.call["function"])
        takes_threads = "threads" in inspect.signature(function).parameters
        threads = {"threads": job.threads} if takes_threads else {}
        function(**file_arguments(job), **job.params.get("settings", {}), **threads)


if __name__ == "__main__":
    run(globals()["snakemake"])
