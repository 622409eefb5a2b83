"""The figures of chapters 16 to 18."""

from __future__ import annotations

from math import gcd

from docs.tools.figures.drawing import Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

SCALE_BLOCK = 128
K_FILLS = (BLUE, ORANGE, PURPLE)


def scale_blocks(_: Layouts) -> Drawing:
    d = Drawing(250)
    d.title(24, 22, "A: a scale for each 1×128")
    d.grid((24, 60), (4, 3), (80, 24), lambda r, c: (K_FILLS[c] if r == 1 else GREY, f"a{r}{c}"))
    d.title(296, 22, "B: one for each 128×128")
    d.grid((296, 60), (2, 3), (80, 60), lambda r, c: (GREY if r else K_FILLS[c], f"b{r}{c}"))
    for x in (24, 296):
        d.note(x, 46, "K", "start")
        d.arrow((x + 20, 46), (x + 240, 46))
    d.text(84, 218, "C[1][5] =", "end")
    for k, fill in enumerate(K_FILLS):
        d.box(92 + 154 * k, 196, 136, 44, fill, f"a1{k} · b0{k} · (sum of\n128 products)")
        d.text(237 + 154 * k, 218, "+" * (k < 2))
    return d


def scale_orders(layouts: Layouts) -> Drawing:
    d = Drawing(190)
    for which, (y, name) in enumerate(((22, "plain"), (96, "transposed"))):
        d.title(24, y, f"Scales::{name}")
        for row, k, *offsets in layouts["scales"]:
            d.box(24 + 42.5 * offsets[which], y + 14, 42.5, 32, K_FILLS[k], f"a{row}{k}")
    d.note(280, 168, "A's twelve scales as they lie in memory. A colour is a block of K.")
    return d


def promotion(_: Layouts) -> Drawing:
    d = Drawing(390)
    turn, end = 2, 16

    def timeline(y: int, title: str, consumers: int, promoting: int) -> None:
        period = max(consumers * turn, turn + promoting)
        turns = [
            (start + who * turn, who) for start in range(0, end, period) for who in range(consumers)
        ]
        wgmmas = [(at, turn, K_FILLS[who], str(who)) for at, who in turns if at + turn <= end]
        own = [at + turn for at, who in turns if who == 0 and at + turn + promoting <= end]
        d.title(24, y, title)
        d.track(y + 18, "tensor cores", 27, wgmmas)
        d.track(y + 52, "consumer 0", 27, [(at, promoting, BLUE, "promote") for at in own])

    timeline(22, "Two consumers and a long promotion: gaps", 2, 3)
    timeline(130, "Two consumers and a short promotion", 2, 2)
    timeline(238, "Three consumers", 3, 3)
    d.time_axis(340)
    d.note(280, 368, "Each run of wgmmas has the number of the consumer that issued it.")
    return d


def segments(_: Layouts) -> Drawing:
    d = Drawing(190)
    block_n, n = 192, 384
    segment = gcd(block_n, SCALE_BLOCK // 2)
    unit = 432 / n
    blocks = range(0, n, SCALE_BLOCK)
    d.track(
        20,
        "B's scales",
        unit,
        [(c, SCALE_BLOCK, K_FILLS[i], f"b{i}") for i, c in enumerate(blocks)],
    )
    d.track(
        60, "tiles", unit, [(c, block_n, GREEN, f"{block_n} columns") for c in range(0, n, block_n)]
    )
    scales = {col: col // SCALE_BLOCK for col in range(0, n, segment)}
    d.track(100, "segments", unit, [(c, segment, K_FILLS[i], f"b{i}") for c, i in scales.items()])
    d.note(
        280,
        162,
        f"A segment is gcd({block_n}, {SCALE_BLOCK // 2}) = {segment} columns, and has one scale.",
    )
    return d


def conversion(_: Layouts) -> Drawing:
    d = Drawing(330)
    d.title(24, 22, "Column-major")
    d.grid((24, 40), (4, 4), (34, 26), lambda r, c: (BLUE if c == 0 else GREY, str(4 * c + r)))
    d.title(400, 22, "K-major")
    d.grid((400, 40), (4, 4), (34, 26), lambda r, c: (BLUE if r == 0 else GREY, str(4 * r + c)))
    d.arrow((176, 80), (384, 80))
    d.note(280, 64, "one kernel, once")
    d.note(280, 116, "Rows down, K across.\nThe numbers are addresses.")
    source = d.box(24, 216, 84, 52, GREY, "FP8, as\nstored")
    exact = d.box(132, 216, 100, 52, GREY, "exact fp16,\nin registers")
    d.arrow(source.at(1, 0.5), exact.at(0, 0.5))
    modes = ((176, "fp16", "precise", GREEN), (256, "e4m3fn", "--fast", RED))
    for y, form, mode, fill in modes:
        workspace = d.box(270, y, 116, 52, fill, f"workspace:\nK-major {form}")
        product = d.box(412, y, 124, 52, fill, f"chapter 17:\n{mode}")
        d.arrow(exact.at(1, 0.5), workspace.at(0, 0.5))
        d.arrow(workspace.at(1, 0.5), product.at(0, 0.5))
    return d


FIGURES = {
    "16-scales": scale_blocks,
    "16-orders": scale_orders,
    "17-promotion": promotion,
    "17-segments": segments,
    "18-conversion": conversion,
}
