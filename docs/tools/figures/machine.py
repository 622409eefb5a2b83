"""The figures of chapter 00."""

from __future__ import annotations

from docs.tools.figures.drawing import Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PAPER, PURPLE


def machine(_: Layouts) -> Drawing:
    d = Drawing(400)
    d.title(24, 22, "An H100, and the computer that it sits in")
    d.box(24, 42, 512, 268, PAPER)
    for x, name in ((36, "SM 0"), (304, "SM 131")):
        d.box(x, 54, 220, 148, GREY)
        d.text(x + 110, 68, name)
        for part in range(4):
            d.box(x + 8 + 52 * part, 84, 48, 42, GREEN, "32\nlanes")
        d.box(x + 8, 132, 204, 28, PURPLE, "registers: 256 KiB")
        d.box(x + 8, 166, 204, 28, ORANGE, "L1, shared memory: 256 KiB")
        d.line((x + 110, 202), (x + 110, 218))
    d.text(280, 128, "…")
    d.box(36, 218, 488, 32, ORANGE, "L2 cache: 50 MiB")
    d.line((280, 250), (280, 266))
    d.box(36, 266, 488, 32, BLUE, "global memory: 80 GB")
    d.line((280, 310), (280, 348))
    d.note(290, 329, "PCIe", "start")
    d.box(140, 348, 280, 36, GREY, "the host: a CPU and its memory")
    return d


def grid(_: Layouts) -> Drawing:
    d = Drawing(250)
    d.title(24, 22, "A grid for 1000 elements")
    for block in range(4):
        d.box(24 + 128 * block, 40, 128, 36, GREEN if block == 3 else BLUE, f"block {block}")
    d.line((408, 76), (24, 108))
    d.line((536, 76), (536, 108))
    for warp in range(8):
        d.box(24 + 64 * warp, 108, 64, 36, GREEN, f"warp {warp}")
    d.line((472, 144), (24, 176))
    d.line((536, 144), (536, 176))
    d.grid((24, 176), (1, 32), (16, 28), lambda _, lane: (GREEN if lane < 8 else GREY, ""))
    d.note(24, 222, "i = 992 to 999", "start")
    d.note(536, 222, "i = 1000 to 1023: these lanes do nothing", "end")
    return d


def divergence(_: Layouts) -> Drawing:
    d = Drawing(200)
    d.title(24, 22, "One warp runs: if (i % 2 == 0) f(); else g();")
    d.track(
        44, "even lanes", 42, [(0, 2, BLUE, "test"), (2, 3, GREEN, "f()"), (5, 3, GREY, "idle")]
    )
    d.track(
        80, "odd lanes", 42, [(0, 2, BLUE, "test"), (2, 3, GREY, "idle"), (5, 3, ORANGE, "g()")]
    )
    d.box(448, 44, 84, 66, BLUE, "the rest")
    d.time_axis(134)
    d.note(280, 170, "The warp takes as long as f and g together.")
    return d


FIGURES = {"00-machine": machine, "00-grid": grid, "00-divergence": divergence}
