"""Send a job's messages to its log, and those that the user must see to the terminal too."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mtirt.core.errors import InputError, MtirtError

PROGRESS = "mtirt.progress"
progress = logging.getLogger(PROGRESS)
tool_versions: dict[str, str] = {}  # of the programs that this job has chosen, for its receipt


@contextmanager
def job_log(path: Path) -> Iterator[None]:
    """Log the block. A failure ends the process, with a traceback only if it is a bug."""
    file = _LogFile(path, mode="w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    file.addFilter(_is_no_false_alarm)
    terminal = logging.StreamHandler(sys.stderr)
    terminal.addFilter(_for_the_user)
    terminal.setFormatter(_TerminalFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[file, terminal], force=True)
    logging.captureWarnings(True)
    logger = logging.getLogger("mtirt")
    try:
        yield
    except InputError as error:
        logger.error("%s", error)
        raise SystemExit(1) from None
    except MtirtError as error:
        if error.__cause__:
            logger.info("Behind the failure: %s", error.__cause__)
        logger.error("%s\nThe log is %s", error, path.absolute())
        raise SystemExit(1) from None
    except Exception:
        logger.exception("an unexpected failure; please report it with the log %s", path)
        raise SystemExit(1) from None


def _is_no_false_alarm(record: logging.LogRecord) -> bool:
    """CmdStanPy takes a warm-up window for a fit, and a depth that it chose for the maximum."""
    return not (record.name == "cmdstanpy" and "failed to converge" in record.getMessage())


def _for_the_user(record: logging.LogRecord) -> bool:
    # CmdStanPy misnames signals; the fit gives its own verdict.
    if record.name == "cmdstanpy":
        return False
    return record.name == PROGRESS or record.levelno >= logging.WARNING


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        # On a full disk, a traceback for each line would bury the cause.
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        return text if record.levelno < logging.WARNING else f"{record.levelname.title()}: {text}"
