"""Times a part's last exercise on the GPU, and finds its place among the chapters."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench.results import Card, Record, load_all
from learn import compiler
from learn.catalogue import Exercise

TIMING_SECONDS = 60


def gpu_architecture() -> str | None:
    """The first GPU's architecture as nvcc names it, if programs can see one."""
    if re.match(r"-|$", os.environ.get("CUDA_VISIBLE_DEVICES", "0")) or not shutil.which(
        "nvidia-smi"
    ):
        return None
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    found = re.match(r"(\d+)\.(\d)", answer)
    return found[1] + found[2] + ("a" if int(found[1]) >= 9 else "") if found else None


def place(result: Record, cards: list[Card]) -> str:
    """The answer's ratio, in order among those that the chapters have at its type and shape."""
    card = next((one for one in cards if one.name == result["device"]), next(iter(cards), None))
    rungs = [(result["ratio"], "yours")] + [
        (row.ratio(), row.chapter)
        for row in (card.rows() if card else [])
        if (row.dtype, list(row.shape)) == (result["dtype"], result["shape"])
        and row.values.get("baseline_us")
    ]
    table = [
        f"{'>' if name == 'yours' else ' '} {ratio:6.3f}x  {name}" for ratio, name in sorted(rungs)
    ]
    return "\n".join(
        [
            f"{result['time_us']:.1f} us at {'x'.join(map(str, result['shape']))} on "
            f"{result['device']}: {result['ratio']:.3f}x {result['baseline']}",
            *([f"The chapters' ratios were recorded on {card.name}:", *table] if card else []),
        ]
    )


def time_answer(exercise: Exercise, source: Path) -> str:
    """Says what the GPU made of the answer. That never changes the verdict."""
    architecture = gpu_architecture()
    if architecture is None:
        return "none was found. With one, this exercise is also timed, and placed on the ladder."
    compiler.build("timer")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            program = compiler.for_gpu(source, exercise.task, Path(scratch), architecture)
            process = subprocess.run(
                [program, "--json"],
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMING_SECONDS,
                check=False,
            )
        except compiler.CompileError as error:
            first_lines = "\n".join(str(error).splitlines()[:2])
            return f"it does not compile for this GPU, sm_{architecture}:\n{first_lines}"
        except subprocess.TimeoutExpired:
            return f"it had not finished on this GPU after {TIMING_SECONDS} s"
    last_line = process.stdout.strip().rpartition("\n")[2]  # The kernel may have printed too.
    result = json.loads(last_line) if last_line.startswith('{"chapter"') else {}
    if process.returncode != 0 or not result.get("ratio"):
        return f"it was not timed, at the chapters' size:\n{result.get('detail', process.stderr)}"
    return place(result, load_all())
