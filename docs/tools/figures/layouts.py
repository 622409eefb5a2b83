"""Builds and runs layouts.cpp, which calls the kernels' index functions."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from bench.program import BenchError
from bench.results import ROOT

Layouts = dict[str, list[list[int]]]


def read_tables(source: Path, *arguments: str) -> Layouts:
    """Builds a program with these further arguments for nvcc, and runs it. Each line that it prints
    is a table's name and one row of whole numbers."""
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / source.stem
        nvcc = os.environ.get("CUDACXX") or "nvcc"
        build = [
            nvcc,
            "-std=c++20",
            "--cudart=none",
            f"-I{ROOT}",
            str(source),
            *arguments,
            "-o",
            str(program),
        ]
        try:
            subprocess.run(build, check=True)
            output = subprocess.check_output([program], text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise BenchError(f"could not build and run {source}: {error}") from error
    layouts: Layouts = {}
    for name, *values in map(str.split, output.splitlines()):
        layouts.setdefault(name, []).append([int(value) for value in values])
    return layouts


def read_layouts() -> Layouts:
    return read_tables(Path(__file__).with_suffix(".cpp"))
