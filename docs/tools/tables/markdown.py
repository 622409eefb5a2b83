"""Formats a Markdown table, and the shapes, ratios and speeds in its cells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bench.results import Row, Shape

NOT_MEASURED = "Not recorded yet."


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join(lines) if len(lines) > 2 else NOT_MEASURED


def show_shape(shape: Shape) -> str:
    return "×".join(map(str, shape))


def show_ratio(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio >= 0.1 else f"{ratio:.3f}×"


def gigabytes(row: Row, time: str = "time_us") -> str:
    return f"{row.gbps(time):,.0f} GB/s"


def show_speed(row: Row) -> str:
    """The throughput: in GB/s if the shape is memory-bound, and in TFLOP/s if compute-bound."""
    ridge = {"fp32": 20, "fp16": 300, "bf16": 300}.get(row.dtype, 600)
    if row.values["flops"] < ridge * row.values["bytes"]:
        return gigabytes(row)
    return f"{row.tflops:.1f} TFLOP/s"
