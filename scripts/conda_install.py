"""Installs packages from conda-forge into a folder, without conda.

Usage: python3 conda_install.py FOLDER CACHE PACKAGE...
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

import rattler


async def install(folder: Path, cache: Path, packages: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=cache)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = 0
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # rattler's errors have no narrower base.
        print(error, file=sys.stderr, flush=True)
        status = 1
    # rattler's threads sometimes crash Python's ordinary shutdown, after the work is done.
    os._exit(status)
