"""Which plots a card has, the results that each shows, and whether its file is current.

Versions of matplotlib write different bytes for the same plot. So a plot carries a digest of its
results and of the code that draws it, and is stale when that differs.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

from bench.program import printable
from bench.results import Card, Row
from docs.tools import selection

Series = dict[str, list[Row]]


def ladder(card: Card) -> Series:
    rows = [row for row in selection.ladder_rows(card) if row.chapter != selection.PRODUCTION]
    return {dtype: [row for row in rows if row.dtype == dtype] for dtype in ("fp32", "fp16")}


def roofline(card: Card) -> Series:
    """`points` has each chapter at the shape that was profiled, with the bytes that the profiler
    counted if they exceed what the job needs. `all` has every result, to find the roofs from."""
    points = []
    for chapter in sorted({row.chapter for row in selection.chapter_rows(card)}):
        counters = card.counters.get(chapter, {})
        shape = tuple(counters.get("shape", ()))
        rows = [row for row in card.rows(chapter) if row.values["flops"] > 0]
        if not rows:
            continue
        # Prefer the chapter's default form. It has no mode, and is bf16 only in these operations.
        in_bf16 = rows[0].operation in ("norm", "epilogue", "grouped")
        plain = [r for r in rows if "-" not in r.dtype and (r.dtype == "bf16") == in_bf16] or rows
        row = max(plain, key=lambda row: (row.shape == shape, row.values["flops"]))
        moved = counters.get("dram_bytes", 0) + counters.get("dram_written", 0)
        if row.shape == shape and moved > row.values["bytes"]:
            row = replace(row, values={**row.values, "bytes": moved})
        points.append(row)
    return {"points": points, "all": card.rows() if points else []}


def fp8(card: Card) -> Series:
    groups = selection.fp8_groups(card)
    return {
        suite: groups.get((selection.FP8, "e4m3fn", suite), []) for suite in ("deepseek", "decode")
    }


def norm(card: Card) -> Series:
    chapters = {"19, two kernels": selection.NORMS[0], "20, fused": selection.NORMS[1]}
    return {
        name: [r for r in card.rows(chapter) if r.dtype == "bf16" and r.shape[1:] == (4096,)]
        for name, chapter in chapters.items()
    }


PLOTS: dict[str, tuple[str, Callable[[Card], Series]]] = {
    "ladder": ("Throughput of each chapter and of its steps, beside cuBLAS's", ladder),
    "roofline": ("Every chapter on a roofline", roofline),
    "llama": ("Ratio to cuBLAS against M, for each layer", selection.llama_rows),
    "fp8": ("Ratio to cuBLASLt at each FP8 shape", fp8),
    "norm": ("The norm's bandwidth against its rows", norm),
}


def label(text: str) -> str:
    """Text from a card's file, for a plot. matplotlib escapes what SVG would read as markup, but
    it takes what stands between dollar signs for a formula, and passes control characters on."""
    return printable(text).replace("$", r"\$")


def series(card: Card, name: str) -> Series:
    return {label(title): rows for title, rows in PLOTS[name][1](card).items() if rows}


def plot(card: Card, name: str, directory: str = "figures") -> str:
    """A plot as Markdown, or nothing if this card has no results for it."""
    return f"![{PLOTS[name][0]}]({directory}/{card.slug}-{name}.svg)" if series(card, name) else ""


def stamp(card: Card, name: str) -> str:
    shown = series(card, name)
    text = repr(shown)
    if name == "llama":  # Its floor depends on other chapters' results too.
        floor = selection.floor_ratio(card)
        text += repr([floor(row) for rows in shown.values() for row in rows])
    for module in ("plots/draw.py", "theme.py"):
        text += (Path(__file__).parents[1] / module).read_text(encoding="utf-8")
    return f"<!-- drawn from {hashlib.sha256(text.encode()).hexdigest()[:16]} -->\n"


def stale_plots(cards: list[Card], directory: Path) -> dict[Path, tuple[Card, str]]:
    stale = {}
    for card, name in product(cards, PLOTS):
        path = directory / f"{card.slug}-{name}.svg"
        with selection.showing(card):
            wanted = stamp(card, name) if series(card, name) else None
        if wanted and not (path.exists() and path.read_text(encoding="utf-8").endswith(wanted)):
            stale[path] = (card, name)
    return stale
