"""The figures of chapter 24."""

from __future__ import annotations

from docs.tools.figures.drawing import Cell, Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.figures.norms import kernel
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, STRONG


def saved_bytes(_: Layouts) -> Drawing:
    d = Drawing(260)
    product, c = [("gate", 2, True), ("up", 2, True)], [("C", 2, False)]
    total = kernel(d, 40, "GEMM", [], product) + kernel(d, 84, "silu(gate) · up", product, c)
    d.title(20, 22, f"Two kernels: {total} bytes for each element of C")
    total = kernel(d, 168, "GEMM and gate", [], c)
    d.title(20, 150, f"One kernel: {total} bytes")
    for y in (58, 186):
        d.note(188, y, "A and B", "end")
    d.note(280, 234, "Reads on the left, writes on the right. Both forms read A and B alike.")
    return d


def gate_meets_up(layouts: Layouts) -> Drawing:
    d = Drawing(410)
    d.title(20, 22, "B, as it is stored")
    for top, name in ((40, "G"), (190, "U")):
        d.box(44, top, 110, 150)
        d.note(34, top + 75, name, "end")
    gate_rows = d.box(44, 90, 110, 36, BLUE, "64 gate rows")
    up_rows = d.box(44, 240, 110, 36, ORANGE, "64 up rows")
    d.title(260, 22, "One tile of B")
    first = d.box(260, 40, 110, 36, BLUE, "gate")
    second = d.box(260, 76, 110, 36, ORANGE, "up")
    d.arrow(gate_rows.at(1, 0.5), (176, 108), (176, 58), first.at(0, 0.5))
    d.arrow(up_rows.at(1, 0.5), (192, 258), (192, 94), second.at(0, 0.5))

    own = {(row, col) for row, col in layouts["fragment_position"][:4]}
    d.title(260, 142, "A warp's accumulator")

    def fragment(x: int, fill: str, name: str) -> tuple[float, float]:
        def cell(row: int, col: int) -> Cell:
            return (STRONG[2] if (row, col) in own else fill, "")

        box = d.grid((x, 182), (16, 8), (9, 7), cell)
        d.box(x + 72, 182, 62, 112, GREY, "7 more")
        d.note(x + 36, 168, name)
        return box.at(0.5, 1)

    sources = [fragment(260, BLUE, "fragment 0"), fragment(404, ORANGE, "fragment 8")]
    gate = d.box(270, 322, 196, 30, PURPLE, "silu(gate) · up")
    for x, y in sources:
        d.arrow((x, y), (x, 321))
    d.arrow(gate.at(1, 0.5), (496, 337))
    d.box(498, 322, 40, 30, GREEN, "C")
    d.note(280, 384, "Dark green: lane 0's registers. It has the same places in both halves.")
    return d


FIGURES = {"24-bytes": saved_bytes, "24-gate": gate_meets_up}
