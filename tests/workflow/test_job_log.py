import subprocess
import sys

import pytest

from mtirt.locations import WORKFLOW

JOB = """
import logging, pathlib, sys, warnings
from mtirt.core.errors import InputError
from mtirt.core.log import job_log, terminal
sys.excepthook = lambda *failure: None
with job_log(pathlib.Path(sys.argv[1]), terminal()):
    logging.getLogger("mtirt.fit").info("a detail")
    logging.getLogger("mtirt.progress").info("half done")
    logging.getLogger("mtirt.fit").warning("not converged")
    warnings.warn("an overflow")
    raise {error}("the cause")
"""


@pytest.mark.parametrize(("error", "is_bug"), [("InputError", False), ("KeyError", True)])
def test_the_terminal_gets_progress_warnings_and_the_cause(tmp_path, error, is_bug):
    log = tmp_path / "job.log"
    command = [sys.executable, "-c", JOB.format(error=error), log]
    done = subprocess.run(command, cwd=WORKFLOW, capture_output=True, text=True)
    assert done.returncode == 1
    for text in (done.stderr, log.read_text()):
        for message in ("half done", "not converged", "an overflow", "the cause"):
            assert message in text
        assert ("Traceback" in text) == is_bug
    assert "a detail" in log.read_text()
    assert "a detail" not in done.stderr
