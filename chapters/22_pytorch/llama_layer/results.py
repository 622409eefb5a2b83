"""A result, with the harness's JSON keys, and how it is printed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median
from typing import Any

import torch
from torch import Tensor

from kernel_ladder.references import relative_error
from llama_layer import timer
from llama_layer.options import CHAPTER

Result = dict[str, Any]
# A model rounds to 16 bits a dozen times a layer, and ours in other places than the stock one, so
# neither is the other's reference. Ours may be this much further from fp32 than the stock one is.
ERROR_ALLOWANCE = 1.25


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


def checked_beside(
    kernel: str, dtype: str, shape: Sequence[int], reference: Tensor, stock: Tensor, *others: Tensor
) -> Result:
    """Holds the worst of the other answers to the stock answer's distance from the reference."""
    theirs = relative_error(stock, reference)
    errors = torch.tensor([relative_error(answer, reference) for answer in others])
    worst = float(errors.max())  # Unlike Python's, this max keeps a NaN.
    result = checked(kernel, dtype, shape, worst, ERROR_ALLOWANCE * theirs)
    result.update(baseline="stock PyTorch", baseline_error=theirs)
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
        lines[0] += f" (stock PyTorch: {result['baseline_error']:.1e})"
    if result["time_us"] is None:
        return lines[0]
    times = [(result["baseline"], result["baseline_us"])] if result["baseline"] else []
    if "unfused_us" in result:
        times.insert(0, ("stock PyTorch", result["unfused_us"]))
    for name, time_us in times + result.get("steps", [("ours", result["time_us"])]):
        ratio = f"  {result['baseline_us'] / time_us:.3f}x" if result["baseline"] else ""
        rate = f"  {1e6 * result['tokens'] / time_us:8.1f} tokens/s" if "tokens" in result else ""
        lines.append(f"  {name:<20} {time_us:8.1f} us{ratio}{rate}")
    if "bytes" in result:
        lines.append(f"  ours reads the weights and the cache at {result['gbps']:.0f} GB/s")
    if "host_us" in result:
        lines.append(f"  {'host, without graph':<20} {result['host_us']:8.1f} us")
    return "\n".join(lines)
