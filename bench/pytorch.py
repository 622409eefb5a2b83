"""Records chapter 22's timings in the card's file: python -m bench.pytorch PROGRAM [MODE...]."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from bench import results
from bench.json_text import quoted
from bench.program import BenchError, run_program
from bench.record import INTERRUPTED, conclude, rounded
from bench.results import Record

# Each is a flag of the program.
MODES = ("steps", "operators", "host", "generate", "decode", "experts", "moe")
KEYS = (
    *("kernel", "time_us", "baseline_us", "spread", "error", "baseline_error"),
    *("steps", "host_us", "unfused_us", "bytes", "implementation"),
)


def commit_of(program: Path) -> str:
    """The commit that the program was built at, which cmake/Commit.cmake writes into the build."""
    path = program.resolve().parents[1] / "bench" / "commit.txt"
    return path.read_text(encoding="utf-8").strip() if path.exists() else "unknown"


def merge(line: str, commit: str, root: Path) -> bool:
    """Records one of the program's JSON objects, if it was right and was timed."""
    try:
        result = json.loads(line, parse_float=lambda text: rounded(float(text)))
    except ValueError as error:
        raise BenchError(f"chapter 22 printed {quoted(line)}, which is not JSON") from error
    if not result["passed"] or result["time_us"] is None:
        return False
    name = f"layer/{result['dtype']}/{result['shape'][0]}"
    if "benchmark" in result:
        name = f"operator/{result['benchmark']}"
    elif "mode" in result:
        shape = "x".join(map(str, result["shape"]))
        name = f"{result['mode']}/{result['dtype']}/{result['kernel']}/{shape}"
    record: Record = {key: result[key] for key in KEYS if result.get(key) is not None}
    record.update(date=date.today().isoformat(), commit=commit, versions=result["versions"])
    with results.updating(result["device"], root) as card:
        card.pytorch[name] = record
    return True


def run(program: Path, root: Path = results.ROOT, modes: Sequence[str] = MODES) -> int:
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise BenchError(f"chapter 22 has no mode {quoted(unknown[0])}: use {', '.join(MODES)}")
    results.load_all(root)  # A damaged file should stop us before the timing.
    commit = commit_of(program)
    count = status = 0
    try:
        for mode in modes:
            command = [str(program), "--json", f"--{mode}"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                count += sum(merge(line, commit, root) for line in process.stdout or ())
            if (status := process.returncode) != 0:
                break
    except KeyboardInterrupt:
        status = INTERRUPTED
    return conclude(count, "of chapter 22's results", status)


if __name__ == "__main__":
    run_program("bench", lambda: run(Path(sys.argv[1]), modes=sys.argv[2:] or MODES), failure=2)
