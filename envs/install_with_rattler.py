"""Install conda-forge packages without a conda client.

Arguments: the folder that holds py-rattler, the environment's folder, and the packages.
"""

import asyncio
import os
import sys


async def main(library: str, prefix: str, *specs: str) -> None:
    sys.path.insert(0, library)
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, execute_link_scripts=True, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # rattler's worker threads may outlive the interpreter, so skip its shutdown.
    os._exit(0)
