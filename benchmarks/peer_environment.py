"""A Python peer in an environment of its own, so that its requirements cannot change ours."""

import subprocess
import sys
import venv
from pathlib import Path

from mtirt.locations import cache_folder


def install_peer(package: str, version: str) -> Path:
    """Return the environment's Python."""
    folder = cache_folder() / f"{package}-{version}"
    python, finished = folder / "bin" / "python", folder / "finished"
    if not (finished.exists() and python.exists()):
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install = [str(python), "-I", "-m", "pip", "install", f"{package}=={version}"]
        subprocess.run(install, check=True, stdout=sys.stderr)
        finished.touch()
    return python
