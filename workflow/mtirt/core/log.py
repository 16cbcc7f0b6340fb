"""Send a job's messages to its log, and those that the user must see to the terminal too."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from mtirt.core.errors import InputError, MtirtError

PROGRESS = "mtirt.progress"
_FINISHED = "The job has finished."
progress = logging.getLogger(PROGRESS)
tool_versions: dict[str, str] = {}  # of the programs that this job has chosen, for its receipt


@contextmanager
def job_log(path: Path, shown: logging.Handler) -> Iterator[None]:
    """Log the block, and its failure, with a traceback only if it is a bug.

    `shown` gets the messages for the user. Afterwards, logging is as it was.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    file = _LogFile(path, mode="w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    file.addFilter(_is_no_false_alarm)
    shown.addFilter(_for_the_user)
    logger = logging.getLogger("mtirt")
    # CmdStanPy misnames signals, and the fit gives its own verdict, so its words are not shown.
    with (
        closing(file),
        _diverted("mtirt", file, shown),
        _diverted("cmdstanpy", file),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = _log_warning
        try:
            yield
            logger.info(_FINISHED)
        except InputError as error:
            logger.error("%s", error)
            raise
        except MtirtError as error:
            if error.__cause__:
                logger.info("Behind the failure: %s", error.__cause__)
            logger.error("%s\nThe log is %s", error, path.absolute())
            raise
        except Exception:
            logger.exception("an unexpected failure; please report it with the log %s", path)
            raise


def has_finished(log: Path) -> bool:
    return log.read_bytes().rstrip().endswith(_FINISHED.encode())


def terminal() -> logging.Handler:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_TerminalFormatter())
    return handler


@contextmanager
def _diverted(name: str, *handlers: logging.Handler) -> Iterator[None]:
    logger = logging.getLogger(name)
    before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = list(handlers), False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate, level = before
        logger.setLevel(level)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    text = warnings.formatwarning(message, category, filename, lineno, line)
    logging.getLogger("mtirt.warnings").warning("%s", text)


def _is_no_false_alarm(record: logging.LogRecord) -> bool:
    """CmdStanPy takes a warm-up window for a fit, and a depth that it chose for the maximum."""
    return not (record.name == "cmdstanpy" and "failed to converge" in record.getMessage())


def _for_the_user(record: logging.LogRecord) -> bool:
    return record.name == PROGRESS or record.levelno >= logging.WARNING


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        # On a full disk, a traceback for each line would bury the cause.
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        return text if record.levelno < logging.WARNING else f"{record.levelname.title()}: {text}"
