"""Runs the built programs, which CTest points to with LADDER_BIN."""

import os
import re
import subprocess
from pathlib import Path

from common.tests.needs_gpu import SETTING

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("LADDER_BIN", ROOT / "build" / "bin"))
# The preset with which ./run uses this build folder, or None if it does not use it.
FOLDER = re.fullmatch(r"build(?:-(\w+))?", BIN.parent.name) if BIN.parents[1] == ROOT else None
PRESET = FOLDER and (FOLDER[1] or "default")
# These are the chapters that take the harness's flags, which is all but 00.
CHAPTERS = sorted(path.parent.name for path in ROOT.glob("chapters/*/main.*"))
WITH_TWINS = [name for name in CHAPTERS if (BIN / f"{name}.cpu").exists()]


def run(program, *flags, **environment):
    if environment.get("CUDA_VISIBLE_DEVICES") == "":  # A test that hides the GPU requires none.
        environment.setdefault(SETTING, "")
    return subprocess.run(
        [BIN / program, *flags],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
