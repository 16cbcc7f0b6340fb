"""The folder that chains write to, and what the user is told when they fail."""

import contextlib
import io
import re
import signal
from collections.abc import Iterator
from pathlib import Path

from mtirt.errors import MtirtError
from mtirt.faults.disk import is_full, says_no_room
from mtirt.faults.scratch_folders import scratch_folder
from mtirt.fit.console import Console

_NOT_FINISHED = -1  # CmdStanPy's code for a chain that it could not start or follow
_TAIL_BYTES = 1000


@contextlib.contextmanager
def sampler_scratch(console: Console, first_chain: int = 1) -> Iterator[Path]:
    """The block runs the chains and reads their files."""
    with scratch_folder() as scratch:
        try:
            yield scratch
        except MtirtError:
            raise
        except Exception as error:
            if cause := _cause(error, scratch, console, first_chain):
                raise MtirtError(f"{console.label}: the sampler failed. {cause}") from error
            raise
        # CmdStan ignores failed writes and exits with 0, and a file that was cut may still parse.
        if _has_cut_file(scratch):
            raise MtirtError(f"{console.label}: the sampler failed. {_no_room(scratch)}")


def _cause(error: Exception, scratch: Path, console: Console, first: int) -> str | None:
    listed = re.search(r"retcodes=\[(.*?)\]", str(error))
    codes = [int(code) for code in re.findall(r"-?\d+", listed[1] if listed else "")]
    ended = {at: code for at, code in enumerate(codes, first) if code not in (0, _NOT_FINISHED)}
    if says_no_room(error) or is_full(scratch) or (not ended and _has_cut_file(scratch)):
        return _no_room(scratch)
    if ended:
        return "\n".join(_ending(chain, code, console) for chain, code in ended.items())
    return f"\n{error}" if isinstance(error, RuntimeError) else None


def _ending(chain: int, code: int, console: Console) -> str:
    if code > 0:
        said = "".join(f"\n  {line}" for line in console.last_words(chain))
        return f"Chain {chain} stopped with exit code {code}. Stan said:{said or ' nothing.'}"
    advice = ""
    if -code == signal.SIGKILL:
        advice = " The system does this when memory runs out; fewer --cores need less."
    return f"Chain {chain} was killed by signal {-code} ({signal.strsignal(-code)}).{advice}"


def _no_room(scratch: Path) -> str:
    return (
        f"Its files in {scratch} were cut short: no space is left on that disk. Free some, or "
        "set TMPDIR to a folder on another disk, and run the same command again."
    )


def _has_cut_file(scratch: Path) -> bool:
    return not all(map(_is_whole, scratch.glob("*.csv")))


def _is_whole(path: Path) -> bool:
    """A file of draws starts with comments and ends with the timing; a profile has neither."""
    with path.open("rb") as file:
        has_draws = file.read(1) == b"#"
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    return b"(Total)" in tail if has_draws else tail.endswith(b"\n")
