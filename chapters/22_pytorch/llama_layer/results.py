"""A result, with the harness's JSON keys, and how it is printed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median
from typing import Any

import torch

from llama_layer import timer
from llama_layer.options import CHAPTER

Result = dict[str, Any]


def checked(kernel: str, dtype: str, shape: Sequence[int], error: float, limit: float) -> Result:
    passed = error <= limit  # False for NaN.
    result: Result = {
        "chapter": CHAPTER,
        "shape": list(shape),
        "device": torch.cuda.get_device_name(),
        "kernel": kernel,
        "passed": passed,
        "error": error if math.isfinite(error) else None,
        **dict.fromkeys(("time_us", "baseline", "baseline_us", "ratio")),
        "dtype": dtype,
        "outcome": "passed" if passed else "failed",
    }
    if not passed:
        result["detail"] = f"{kernel} has an error of {error:.2e}, and may have {limit:.2e}"
    return result


def add_times(result: Result, ours: Sequence[float], theirs: Sequence[float] = ()) -> None:
    result.update(time_us=median(ours), spread=timer.spread(ours))
    if theirs:
        result["baseline_us"] = median(theirs)
        result["ratio"] = median(theirs) / median(ours)
        result["paired_ratio"] = median(one / other for one, other in zip(theirs, ours))


def as_text(result: Result) -> str:
    shape = "x".join(map(str, result["shape"]))
    title = f"{result['kernel']}, {result['dtype']}, {shape}"
    if not result["passed"]:
        return f"{title}: FAILED\n  {result['detail']}"
    lines = [f"{title}: passed, error {result['error']:.1e}"]
    if "baseline_error" in result:
        lines[0] += f" ({result['baseline']}: {result['baseline_error']:.1e})"
    if result["time_us"] is None:
        return lines[0]
    times = [(result["baseline"], result["baseline_us"])] if result["baseline"] else []
    for name, time_us in times + result.get("steps", [("ours", result["time_us"])]):
        ratio = f"  {result['baseline_us'] / time_us:.3f}x" if result["baseline"] else ""
        lines.append(f"  {name:<20} {time_us:8.1f} us{ratio}")
    if "host_us" in result:
        lines.append(f"  {'host, without graph':<20} {result['host_us']:8.1f} us")
    return "\n".join(lines)
