"""Install the pinned environment in the folder given. ./run calls this when the stamp is wrong.

It runs on whichever Python the user has, so it keeps to the standard library of Python 3.6.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ENVS = Path(__file__).resolve().parent
ENVIRONMENT = ENVS / "environment.yaml"
REQUIREMENTS = ENVS / "requirements.txt"
STATE = ".mtirt"  # holds the lock and the stamp, and marks the folder as ours to empty


class SetupError(Exception):
    pass


def install(prefix: Path) -> None:
    claim(prefix)
    stamp = prefix / STATE / "stamp"
    wanted = os.fsencode(prefix) + b"\n" + ENVIRONMENT.read_bytes() + REQUIREMENTS.read_bytes()
    with (prefix / STATE / "lock").open("w") as lock:
        acquire(lock.fileno())
        if stamp.exists():
            if stamp.read_bytes() == wanted and (prefix / "bin" / "python").exists():
                return
            stamp.unlink()
        print(f"mtirt: installing the environment in {prefix}; this takes a few minutes, once.")
        sys.stdout.flush()
        empty(prefix)
        install_conda_packages(prefix)
        python = prefix / "bin" / "python"
        call(python, "-m", "pip", "install", "--quiet", "--no-user", "-r", REQUIREMENTS)
        stamp.write_bytes(wanted)


def claim(prefix: Path) -> None:
    if prefix.exists():
        names = [entry.name for entry in prefix.iterdir()] if prefix.is_dir() else [prefix.name]
        if names and STATE not in names:
            raise SetupError(
                f"{prefix} exists and was not made by ./run, so it is left as it is. "
                "Move it, or set MTIRT_ENV to a new folder."
            )
    (prefix / STATE).mkdir(parents=True, exist_ok=True)


def acquire(lock: int) -> None:
    # Installers inherit the lock, so one that outlives this process still keeps the next away.
    os.set_inheritable(lock, True)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("mtirt: waiting for another set-up of this environment to finish.", flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
    except OSError:  # some cluster file systems
        print("mtirt: this file system has no locks; start one set-up at a time.", flush=True)


def empty(prefix: Path) -> None:
    for entry in list(prefix.iterdir()):
        if entry.is_symlink() or not entry.is_dir():
            entry.unlink()
        elif entry.name != STATE:
            shutil.rmtree(entry)


def install_conda_packages(prefix: Path) -> None:
    specs = re.findall(r"^  - ([\w.-]+=\S+)", ENVIRONMENT.read_text(encoding="utf-8"), re.MULTILINE)
    # A client will not create an environment in a folder that holds our lock, but it installs
    # into an empty environment, which is all that this file makes.
    (prefix / "conda-meta").mkdir()
    (prefix / "conda-meta" / "history").touch()
    # Where a client is a shell function, only these variables name its program.
    names = ("micromamba", "mamba", os.getenv("MAMBA_EXE"), "conda", os.getenv("CONDA_EXE"))
    client = next((name for name in names if name and shutil.which(name)), None)
    if client:
        channel = ("--override-channels", "--channel", "conda-forge")
        call(client, "install", "--yes", "--quiet", "--prefix", prefix, *channel, *specs)
        return
    with tempfile.TemporaryDirectory(dir=str(prefix)) as scratch:
        library = fetch_rattler(Path(scratch))
        call(sys.executable, "-I", ENVS / "install_with_rattler.py", library, prefix, *specs)


def fetch_rattler(scratch: Path) -> Path:
    """Install py-rattler, a conda installer that pip can fetch, and return its folder."""
    if succeeds(sys.executable, "-m", "venv", scratch / "venv"):
        python = scratch / "venv" / "bin" / "python"
    elif succeeds(sys.executable, "-m", "pip", "--version"):  # Debian ships venv separately
        python = Path(sys.executable)
    else:
        raise SetupError(
            f"found no conda client, and {sys.executable} has neither venv nor pip. Install "
            "micromamba, or Python's venv (on Debian and Ubuntu, the package python3-venv)."
        )
    pinned = re.findall(r"^py-rattler==\S+", REQUIREMENTS.read_text(encoding="utf-8"), re.MULTILINE)
    pin_fits = sys.version_info[:2] >= (3, 10)
    requirement = pinned[0] if pin_fits else "py-rattler>=0.9"
    options = ("--quiet", "--no-user", "--only-binary", ":all:", "--target", scratch / "library")
    try:
        call(python, "-m", "pip", "install", *options, requirement)
    except SetupError as error:
        raise SetupError(f"{error} With Python below 3.9, install micromamba first.") from error
    return scratch / "library"


def succeeds(*command: object) -> bool:
    hidden = subprocess.DEVNULL
    return subprocess.call([str(part) for part in command], stdout=hidden, stderr=hidden) == 0


def call(*command: object) -> None:
    words = [str(part) for part in command]
    if subprocess.call(words, close_fds=False) != 0:
        raise SetupError(
            f"the set-up failed at: {' '.join(words)}\n"
            "See the message above, check the network and the free disk space, and run again."
        )


def main() -> None:
    # pip would take a package that it can see elsewhere as installed.
    for name in ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_REQUIRE_VIRTUALENV"):
        os.environ.pop(name, None)
    os.environ.update(PYTHONNOUSERSITE="1", PIP_ROOT_USER_ACTION="ignore")
    try:
        install(Path(sys.argv[1]).resolve())
    except SetupError as error:
        sys.exit(f"mtirt: {error}")
    except OSError as error:
        sys.exit(f"mtirt: the set-up failed: {error}. MTIRT_ENV can name another folder.")
    except KeyboardInterrupt:
        sys.exit("mtirt: the set-up was interrupted; the next call starts it again.")


if __name__ == "__main__":
    main()
