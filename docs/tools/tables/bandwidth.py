"""The card's measured memory bandwidth, which docs/h100.md states for every lesson."""

from __future__ import annotations

from bench.results import Card, Row
from docs.tools.tables.markdown import NOT_MEASURED, show_shape


def read_tbps(row: Row) -> float:
    """The rate of the read-only kernel. The record's bytes include C, which that does not read."""
    m, n, k = row.shape
    inputs = m * k + n * k
    return row.gbps("read_us") / 1e3 * inputs / (inputs + m * n)


def block(card: Card) -> str:
    rows = [row for row in card.rows() if row.operation == "gemm" and "read_us" in row.values]
    if not rows:
        return NOT_MEASURED
    best = max(rows, key=read_tbps)
    return (
        f"The measured bandwidth of an {card.name} is **{read_tbps(best):.1f} TB/s**.\n"
        "That is the best rate of a kernel that only reads a GEMM's A and B, which `./run bench` "
        f"timed at\n{len(rows)} shapes: {read_tbps(best):.2f} TB/s, at {show_shape(best.shape)}."
    )
