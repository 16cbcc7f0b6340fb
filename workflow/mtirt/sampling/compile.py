"""Build a Stan program once, in the user's cache."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import cmdstanpy
from filelock import FileLock

from mtirt.core.errors import MtirtError
from mtirt.core.files import explained_if_full, says_no_room, whole_files
from mtirt.core.log import progress
from mtirt.core.scratch import scratch_folder
from mtirt.locations import STAN, cache_folder
from mtirt.sampling.cmdstan import OWN_CMDSTAN, toolchain, use_cmdstan

# GCC sizes its heap by the machine's memory, and would pass 2 GB. Clang ignores this.
_COLLECT_GARBAGE_OFTEN = "--param=ggc-min-expand=25"
# These follow the user's flags, and so undo them. cpp/lanes.hpp refuses any that still get through.
_STRICT_ARITHMETIC = "-fno-fast-math -fno-unsafe-math-optimizations -fno-finite-math-only"


def stan_sources(name: str, stan: Path = STAN) -> list[Path]:
    """List a Stan program, its C++ header if it has one, and all that they include."""
    roots = [root for root in (stan / f"{name}.stan", stan / f"cpp/{name}.hpp") if root.exists()]
    return sorted({source for root in roots for source in _with_includes(root)})


def _with_includes(source: Path) -> set[Path]:
    named = re.findall(r'^\s*#include "?([\w./]+)', source.read_text("utf-8"), re.MULTILINE)
    return {source}.union(*(_with_includes(source.parent / name) for name in named))


def _build_key(name: str) -> str:
    """Digest all that the executable depends on; CmdStanPy itself only compares file times."""
    digest = hashlib.sha256(repr(toolchain(Path(cmdstanpy.cmdstan_path()))).encode())
    for source in stan_sources(name, STAN):
        digest.update(source.relative_to(STAN).as_posix().encode() + source.read_bytes())
    return digest.hexdigest()[:16]


def build_program(name: str) -> Path:
    """Return the executable of stan/<name>.stan, with cpp/<name>.hpp if there is one."""
    use_cmdstan()
    executable = cache_folder() / "stan" / f"{name}-{_build_key(name)}"
    if executable.exists():
        return executable
    executable.parent.mkdir(parents=True, exist_ok=True)
    # One lock for all programs, since make may also build the parts of CmdStan that they share.
    with FileLock(executable.with_name("compile.lock")):
        if executable.exists():
            return executable
        progress.info("Compiling the Stan program. This takes a minute or two, once.")
        # make writes beside the sources, and cannot handle the spaces that the cache may have.
        with scratch_folder() as scratch, explained_if_full([scratch, executable.parent]):
            sources = shutil.copytree(STAN, scratch / "stan", copy_function=shutil.copyfile)
            for folder in (sources, *filter(Path.is_dir, sources.rglob("*"))):
                folder.chmod(0o700)
            built = _compile(sources, name)
            with whole_files([executable]) as drafts:
                shutil.copy(built, drafts[executable])
    return executable


def _compile(sources: Path, name: str) -> str:
    header = sources / "cpp" / f"{name}.hpp"
    try:
        return cmdstanpy.compile_stan_file(
            sources / f"{name}.stan",
            user_header=header if header.exists() else None,
            cpp_options={"CXXFLAGS_OPTIM": f"{_COLLECT_GARBAGE_OFTEN} {_STRICT_ARITHMETIC}"},
        )
    except ValueError as error:
        if says_no_room(error):
            raise
        raise MtirtError(
            f"{error}\nThe CmdStan in {cmdstanpy.cmdstan_path()} could not build the program, "
            f"which needs 2 GB of memory. With {OWN_CMDSTAN}=1, mtirt uses a CmdStan and a "
            "compiler of its own."
        ) from error


def compile_program(name: str, record: Path) -> None:
    """Fill the cache. A copy in the results would stop working when the environment moves."""
    use_cmdstan(explain=True)
    content = {"build": build_program(name).name, "cmdstan": cmdstanpy.cmdstan_version()}
    record.write_text(json.dumps(content) + "\n", encoding="utf-8")
