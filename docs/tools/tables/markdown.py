"""Formats a Markdown table, and the text, shapes, ratios and speeds in its cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from bench.program import printable
from bench.results import Row, Shape

NOT_MEASURED = "Not recorded yet."
# What Markdown, HTML or a formula could read as markup. An underscore inside a word is not.
MARKUP = re.compile(r"""[\\`*\[\]<>&"|$~#]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])""")


def plain(value: object) -> str:
    """A value from a card's file, as Markdown that shows it and does nothing else. Character
    references are used because backslashes escape nothing inside HTML, such as a <summary>."""
    return MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(value))


def code(value: object) -> str:
    """The same as a code span, unless it holds markup, which cannot be escaped in one."""
    text = plain(value)
    return f"`{text}`" if text and text == str(value) else text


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
    ridge = {"fp32": 20, "fp16": 300, "bf16": 300}.get(row.dtype.partition("-")[0], 600)
    if row.values["flops"] < ridge * row.values["bytes"]:
        return gigabytes(row)
    return f"{row.tflops:.1f} TFLOP/s"
