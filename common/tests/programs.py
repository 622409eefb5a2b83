"""Runs the built programs, which CTest points to with LADDER_BIN."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("LADDER_BIN", ROOT / "build" / "bin"))
CHAPTERS = sorted(path.parent.name for path in ROOT.glob("chapters/*/CMakeLists.txt"))
WITH_TWINS = [name for name in CHAPTERS if (BIN / f"{name}.cpu").exists()]


def run(program, *flags, **environment):
    return subprocess.run(
        [BIN / program, *flags],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
