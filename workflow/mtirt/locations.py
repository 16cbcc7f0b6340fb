"""Where the project's own files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parents[1]
STAN = ROOT / "stan"


def cache_folder() -> Path:
    """Return the folder for things that are slow to build and safe to delete."""
    return Path(os.environ.get("MTIRT_CACHE") or user_cache_path("mtirt")).resolve()
