"""The card's measured memory bandwidth, which docs/h100.md states for every lesson."""

from __future__ import annotations

from bench.results import Card
from docs.tools.selection import read_rows, read_tbps
from docs.tools.tables.markdown import NOT_MEASURED, plain, show_shape


def block(card: Card) -> str:
    rows = read_rows(card)
    if not rows:
        return NOT_MEASURED
    best = max(rows, key=read_tbps)
    return (
        f"The measured bandwidth of an {plain(card.name)} is **{read_tbps(best):.1f} TB/s**.\n"
        "That is the best rate of a kernel that only reads a GEMM's A and B, which `./run bench` "
        f"timed at\n{len(rows)} shapes: {read_tbps(best):.2f} TB/s, at {show_shape(best.shape)}."
    )
