"""Markdown tables of chapter 15's further suites, which are timed against cuBLAS alone."""

from __future__ import annotations

from collections.abc import Sequence

from bench.results import Card, Row
from docs.tools.selection import Suite, further_rows, mean
from docs.tools.tables.markdown import plain, show_ratio, show_shape, table


def title(suite: Suite) -> str:
    more = "".join(f" and {show_shape(shape)}" for shape in suite.more_shapes)
    return f"`{suite.name}`{more}, with `{suite.flags}`"


def summary(card: Card) -> str:
    def cells(suite: Suite, rows: list[Row]) -> list[str]:
        worst = min(rows, key=Row.ratio)
        counts = [len(rows), sum(row.ratio() < 1 for row in rows)]
        lowest = f"{worst.ratio():.3f}× at {show_shape(worst.shape)}"
        return [title(suite), *map(str, counts), f"{mean(rows, Row.ratio):.3f}×", lowest]

    header = ["Suite", "Shapes", "Behind cuBLAS at", "Geometric mean vs cuBLAS", "Worst"]
    return table(header, (cells(*group) for group in further_rows(card).items()))


def shapes(rows: Sequence[Row]) -> str:
    def cells(row: Row) -> list[str]:
        times = [f"{row.values[key]:,.1f}" for key in ("time_us", "baseline_us")]
        name = [show_shape(row.shape), plain(row.values["kernel"])]
        return [*name, *times, show_ratio(row.ratio()), f"{row.values['spread']:.1%}"]

    header = ["Shape", "Kernel", "Time, µs", "cuBLAS, µs", "vs cuBLAS", "Spread"]
    return table(header, map(cells, rows), 2)


def sections(card: Card) -> list[str]:
    groups = further_rows(card)
    if not groups:
        return []
    listings = [
        f"<details><summary>{len(rows)} shapes {suite.description}</summary>\n\n"
        f"{shapes(rows)}\n\n</details>"
        for suite, rows in groups.items()
    ]
    return ["### Further suites", "Chapter 15, untuned.", summary(card), *listings]
