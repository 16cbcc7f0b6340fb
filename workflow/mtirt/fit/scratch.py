"""The folder that chains write to, and what the user is told when they fail."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mtirt.errors import MtirtError
from mtirt.fit.console import Console


@contextlib.contextmanager
def sampler_scratch(console: Console) -> Iterator[Path]:
    """The block runs the chains and reads their files."""
    with tempfile.TemporaryDirectory(prefix="mtirt-") as scratch:
        try:
            yield Path(scratch)
        except RuntimeError as error:
            raise MtirtError(f"{console.label}: the sampler failed.\n{error}") from error
