"""The figure of "Finding a bottleneck"."""

from __future__ import annotations

from docs.tools.figures.drawing import Cell, Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import GREEN, GREY, PURPLE

SM_WARPS = 64
BLOCKS = (("Chapter 03", 1024, 32), ("With one more register", 1024, 33), ("Chapter 04", 256, 128))


def warp_places(d: Drawing, y: int, blocks: int, warps: int) -> None:
    def place(row: int, col: int) -> Cell:
        block = (32 * row + col) // warps
        return ((GREEN, PURPLE)[block % 2], str(block)) if block < blocks else (GREY, "")

    d.title(536, y, f"{blocks * warps / SM_WARPS:.0%}", "end")
    d.grid((24, y + 14), (SM_WARPS // 32, 32), (16, 20), place)


def occupancy(layouts: Layouts) -> Drawing:
    d = Drawing(300)
    fitting = {tuple(row[:3]): min(row[3:]) for row in layouts["block_limits"]}
    for row, (name, threads, registers) in enumerate(BLOCKS):
        y = 24 + 84 * row
        d.text(24, y, f"{name}: {threads} threads of {registers} registers", "start")
        warp_places(d, y, fitting[threads, registers, 8 << 10], threads // 32)
    d.note(280, 278, "An SM's 64 places for warps, each with the block that fills it.")
    return d


FIGURES = {"bottleneck-occupancy": occupancy}
