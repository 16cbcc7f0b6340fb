"""Choose a CmdStan that can build our programs: the user's if there is one, else our own."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from mtirt.errors import MtirtError
from mtirt.fit.conda_cmdstan import CMDSTAN_IN_PREFIX, activated, install_pinned
from mtirt.job_log import progress, tool_versions

OLDEST_VERSION = (2, 37)
OWN_CMDSTAN = "MTIRT_OWN_CMDSTAN"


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
