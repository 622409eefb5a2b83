"""Runs the benchmark, and adds the results that it finished to the card's file."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import results
from bench.program import BenchError, run_program
from bench.results import Record

CONTEXT = ("driver", "cuda", "cublas", "commit")
COUNTERS = ("baseline_us", "spread", "error", "flops", "bytes")
OPTIONAL_COUNTERS = ("pdl_us", "best_baseline_us", "read_us", "host_us", "baseline_error")
INTERRUPTED = 130


def parse_output(text: str) -> tuple[Record, list[Record]]:
    """Google Benchmark's context and finished benchmarks, even from a file that was cut short."""
    decoder = json.JSONDecoder()
    objects: list[Record] = []
    start = re.search(r'"context":\s*', text)
    position = start.end() if start else -1
    while position >= 0:
        try:
            found, end = decoder.raw_decode(text, position)
        except ValueError:
            break
        objects.append(found)
        position = text.find("{", end)
    return (objects[0], objects[1:]) if objects else ({}, [])


def rounded(value: float) -> float:
    return float(f"{value:.6g}")


def to_host_figures(benchmark: Record, run: str) -> Record:
    times = {"host_us": benchmark["real_time"], "baseline_host_us": benchmark["baseline_us"]}
    return {"host_run": run, **{key: rounded(value) for key, value in times.items()}}


def to_record(benchmark: Record, run: str) -> Record:
    record: Record = {"run": run, "kernel": benchmark["label"]}
    record["time_us"] = rounded(benchmark["real_time"])
    for key in COUNTERS + tuple(key for key in OPTIONAL_COUNTERS if key in benchmark):
        record[key] = rounded(benchmark[key])

    def listed(prefix: str) -> list[list[Any]]:
        """The counters called PREFIX + `A|B`, each as [A, B, value]."""
        return [
            [*key.removeprefix(prefix).split("|"), rounded(value)]
            for key, value in benchmark.items()
            if key.startswith(prefix)
        ]

    if variants := listed("variant:"):
        record["variants"] = sorted(variants, key=lambda variant: variant[-1])
    if findings := listed("study:"):
        record["study"] = [finding[1:] for finding in sorted(findings)]
    if steps := listed("step:"):  # A step that refused the shape has the time 0.
        record["steps"] = [[name, time_us or None] for _, name, time_us in sorted(steps)]
    if stages := listed("stage:"):
        record["stages"] = dict(stages)
    if operations := listed("operation:"):
        record["operation"] = operations[0][0]
        record["suites"] = sorted(name for name, _ in listed("suite:"))
    if layers := listed("layer:"):
        record["layer"] = layers[0][0]
    if waves := {
        name: [int(benchmark[f"{count}:{name}"]) for count in ("blocks", "resident_blocks")]
        for name, *_ in record.get("variants", [])
        if f"blocks:{name}" in benchmark
    }:
        record["waves"] = waves
    return record


def merge(text: str, root: Path = results.ROOT) -> int:
    """Replaces the records that this output has anew, keeps the rest, and returns how many."""
    context, benchmarks = parse_output(text)
    good = [
        one
        for one in benchmarks
        if one["run_type"] == "iteration" and not one.get("error_occurred")
    ]
    if not good:
        return 0
    with results.updating(context["card"], root) as card:
        card.runs[context["date"]] = {key: context[key] for key in CONTEXT}
        for benchmark in good:
            parts = benchmark["name"].split("/")
            name = "/".join(parts[:3])
            if parts[3:4] != ["host"]:
                card.results[name] = to_record(benchmark, context["date"])
            elif name in card.results:
                card.results[name].update(to_host_figures(benchmark, context["date"]))
        used = {one.get(key) for one in card.results.values() for key in ("run", "host_run")}
        card.runs = {date: run for date, run in card.runs.items() if date in used}
    return len(good)


def conclude(count: int, what: str, status: int) -> int:
    """Reports `count` new records, and returns the exit status: 1 if a signal ended the program."""
    if count > 0:
        print(f"Recorded {count} {what} in bench/results.", file=sys.stderr)
    return status if status >= 0 else 1


def run(program: str, flags: list[str], root: Path = results.ROOT) -> int:
    if any(flag.startswith("--benchmark_out") for flag in flags):
        raise BenchError(f"this writes to bench/results; for a file of your own, run {program}")
    results.load_all(root)  # A damaged file should stop us now, not after minutes of timing.
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "output.json"
        output.touch()
        try:
            status = subprocess.call([program, *flags, f"--benchmark_out={output}"])
        except KeyboardInterrupt:
            status = INTERRUPTED
        count = merge(output.read_text(encoding="utf-8"), root)
    return conclude(count, "results", status)


if __name__ == "__main__":
    run_program("bench", lambda: run(sys.argv[1], sys.argv[2:]), failure=2)
