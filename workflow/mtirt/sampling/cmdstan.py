"""Choose a CmdStan that can build our programs: the user's if there is one, else our own."""

import json
import logging
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from mtirt.core.errors import MtirtError
from mtirt.core.log import progress, tool_versions
from mtirt.locations import ENVS, cache_folder

OLDEST_VERSION = (2, 37)
OWN_CMDSTAN = "MTIRT_OWN_CMDSTAN"
CMDSTAN_IN_PREFIX = Path("bin", "cmdstan")
# CmdStan's makefiles and conda's compiler flags hold the folder's path without quotes.
_UNFIT_FOR_MAKE = re.compile(r"""[\s"'`$\\&|;:,#%=*?()<>{}\[\]]""")
_ACTIVATE = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done >&2
exec "$0" -I -S -c 'import json, os; print(json.dumps(dict(os.environ)))'
"""


def use_cmdstan(explain: bool = False) -> Path:
    """Point this process at a CmdStan and its compiler, and return its folder.

    With `explain`, say which installations were passed over, and why.
    """
    for folder in dict.fromkeys(_existing()):
        fault = _version_fault(folder) or _tools_fault(folder, variables := _variables(folder))
        if not fault:
            break
        if explain:
            progress.warning("Passing over the CmdStan in %s: %s.", folder, fault)
    else:
        folder = install_pinned() / CMDSTAN_IN_PREFIX
        variables = _variables(folder)
        if fault := _version_fault(folder) or _tools_fault(folder, variables):
            raise MtirtError(
                f"mtirt's own CmdStan is damaged: {fault}. "
                f"Delete {folder.parents[1]}, and run again."
            )
    os.environ.update(variables)
    tool_versions["cmdstan"] = ".".join(map(str, _version(folder)))
    return folder


def toolchain(folder: Path) -> list[object]:
    """List all that decides what this CmdStan builds from given sources."""
    makefiles = (folder / "make/local", Path.home() / ".config/stan/make.local")
    compiler = shutil.which(shlex.split(_compiler(folder, os.environ))[0])
    about = compiler and subprocess.run([compiler, "--version"], capture_output=True).stdout
    return [
        *(str(folder), _version(folder), platform.machine(), about),
        *(file.read_bytes() if file.is_file() else None for file in makefiles),
        *map(os.getenv, ("CXX", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")),
    ]


def _compiler(folder: Path, variables: Mapping[str, str]) -> str:
    usual = "clang++" if sys.platform == "darwin" else "g++"
    return _setting(folder / "make" / "local", "CXX") or variables.get("CXX") or usual


def _existing() -> Iterator[Path]:
    if os.getenv(OWN_CMDSTAN, "") not in ("", "0"):
        return
    if named := os.getenv("CMDSTAN"):
        yield Path(named).expanduser().absolute()
    for prefix in filter(None, (os.getenv("CONDA_PREFIX"), sys.prefix)):
        if (prefix / CMDSTAN_IN_PREFIX).is_dir():
            yield prefix / CMDSTAN_IN_PREFIX
    in_home = [path for path in (Path.home() / ".cmdstan").glob("cmdstan-*") if path.is_dir()]
    yield from sorted(in_home, key=_version, reverse=True)


def _variables(folder: Path) -> dict[str, str]:
    """A conda package of CmdStan finds its compiler only in the activated environment."""
    prefix = folder.parent.parent
    active = os.getenv("CONDA_PREFIX") and Path(os.environ["CONDA_PREFIX"]).resolve()
    if (prefix / "conda-meta").is_dir() and active != prefix.resolve():
        return {**activated(prefix), "CMDSTAN": str(folder)}
    return {**os.environ, "CMDSTAN": str(folder)}


def _setting(makefile: Path, name: str) -> str:
    try:
        text = makefile.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
    values = re.findall(rf"^{name}[ \t]*:?=[ \t]*([^#\n]*)", text, re.MULTILINE)
    return values[-1].strip() if values else ""


def _version(folder: Path) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", _setting(folder / "makefile", "CMDSTAN_VERSION"))))


def _version_fault(folder: Path) -> str | None:
    if not (version := _version(folder)):
        return "it has no makefile that gives a CmdStan version"
    if version < OLDEST_VERSION:
        found, needed = (".".join(map(str, parts)) for parts in (version, OLDEST_VERSION))
        return f"it is version {found}, and mtirt needs {needed} or later"
    return None


def _tools_fault(folder: Path, variables: Mapping[str, str]) -> str | None:
    if not (folder / "bin" / "stanc").is_file():
        return "it has not been built (bin/stanc is missing)"
    for role, command in (
        ("C++ compiler", _compiler(folder, variables)),
        ("build tool", variables.get("MAKE") or "make"),
    ):
        # Only make itself can expand a make variable.
        program = shlex.split(command)[0]
        if "$" not in program and not shutil.which(program, path=variables.get("PATH")):
            return f"its {role}, {program}, is not on PATH"
    return None


def pinned_version() -> str:
    environment = yaml.safe_load((ENVS / "environment.yaml").read_text(encoding="utf-8"))
    specs = (str(entry).partition("=") for entry in environment["dependencies"])
    return next(version for name, _, version in specs if name == "cmdstan")


def install_pinned() -> Path:
    """Return the conda environment in the user's cache, after installing it if need be."""
    version = pinned_version()
    prefix = cache_folder() / f"cmdstan-{version}-{platform.machine()}"
    if _is_complete(prefix):
        return prefix
    if _UNFIT_FOR_MAKE.search(str(prefix)):
        raise MtirtError(
            f"No usable CmdStan was found, and it cannot be installed in {prefix}. "
            "Set MTIRT_CACHE to a folder whose path has no spaces or special characters."
        )
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{prefix}.lock")
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            progress.info("Waiting for another run to finish installing CmdStan.")
            held = lock.acquire()
        with held:
            if not _is_complete(prefix):
                _install(prefix, version)
    except OSError as error:
        raise MtirtError(
            f"CmdStan could not be installed: {error}. MTIRT_CACHE can name another folder."
        ) from error
    return prefix


def activated(prefix: Path) -> dict[str, str]:
    """Return this process's variables as they would be after `conda activate prefix`."""
    path = os.pathsep.join([str(prefix / "bin"), os.getenv("PATH", os.defpath)])
    done = subprocess.run(
        ["bash", "-c", _ACTIVATE, sys.executable],
        env={**os.environ, "CONDA_PREFIX": str(prefix), "PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise MtirtError(f"The environment {prefix} could not be activated.\n{done.stderr}")
    return json.loads(done.stdout)


# A conda environment holds its own path, so it cannot be built elsewhere and renamed into place.
# The stamp comes last and names the path: one that is unfinished or was moved does not match.
def _stamp(prefix: Path) -> Path:
    return prefix / "mtirt-stamp"


def _is_complete(prefix: Path) -> bool:
    return _stamp(prefix).is_file() and _stamp(prefix).read_bytes() == os.fsencode(prefix)


def _install(prefix: Path, version: str) -> None:
    progress.info(
        "Installing CmdStan %s and a C++ compiler from conda-forge in %s. "
        "This takes a few minutes and about 1 GB, once.",
        version,
        prefix,
    )
    if prefix.exists():
        shutil.rmtree(prefix)
    done = _run_installer(prefix, f"cmdstan={version}")
    if done.returncode:
        logging.getLogger(__name__).info("%s", done.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        cause = done.stderr.rpartition("\nTraceback")[2].strip().splitlines()
        last = " ".join(line for line in cause[1:] if not line.startswith(" "))
        raise MtirtError(
            f"CmdStan could not be installed from conda-forge. {last}\nCheck the network and the "
            "free disk space and run again, or set CMDSTAN to the folder of an existing CmdStan."
        )
    _stamp(prefix).write_bytes(os.fsencode(prefix))


def _run_installer(prefix: Path, spec: str) -> subprocess.CompletedProcess[str]:
    rattler = find_spec("rattler")
    if rattler is None or rattler.origin is None:
        raise MtirtError("Installing CmdStan needs py-rattler: pip install py-rattler")
    library = Path(rattler.origin).parents[1]
    return subprocess.run(
        [sys.executable, "-I", ENVS / "install_with_rattler.py", library, prefix, spec],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
