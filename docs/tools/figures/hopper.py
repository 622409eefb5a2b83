"""The figures of chapters 11 to 15."""

from __future__ import annotations

from math import ceil

from docs.tools.figures.drawing import Cell, Drawing
from docs.tools.figures.fp32 import SMS, wave_rows
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, STRONG


def engines(_: Layouts) -> Drawing:
    d = Drawing(270)
    names = ("global\nmemory", "TMA", "stage", "tensor\ncores", "accumulator\nregisters")
    fills = (GREY, PURPLE, ORANGE, PURPLE, GREEN)
    boxes = [d.box(16 + 110 * i, 104, 88, 52, fills[i], name) for i, name in enumerate(names)]
    for source, target in zip(boxes, boxes[1:]):
        d.arrow(source.at(1, 0.5), target.at(0, 0.5), ink=STRONG[1])
    one = d.box(70, 16, 200, 52, BLUE, "one thread: “expect\n32768 bytes”, “copy”")
    every = d.box(290, 16, 200, 52, BLUE, "all threads: wait,\nthen “multiply”")
    d.arrow(one.at(0.5, 1), boxes[1].at(0.5, 0))
    d.arrow(every.at(0.5, 1), boxes[3].at(0.5, 0))
    barrier = d.box(236, 204, 88, 44, RED, "mbarrier")
    d.arrow(boxes[1].at(0.5, 1), (170, 226), barrier.at(0, 0.5))
    d.note(162, 200, "counts the bytes\nas they land", "end")
    d.arrow(barrier.at(1, 0.5), (552, 226), (552, 42), every.at(1, 0.5))
    d.note(438, 210, "its phase ends")
    return d


def descriptor(layouts: Layouts) -> Drawing:
    d = Drawing(330)
    bits = layouts["matrix_descriptor"][0][0]
    fields = (
        ("swizzle", 62, 2, PURPLE),
        ("base offset", 49, 3, RED),
        ("stride offset", 32, 14, ORANGE),
        ("leading offset", 16, 14, GREEN),
        ("start", 0, 14, BLUE),
    )
    values = {name: bits >> first & (1 << width) - 1 for name, first, width, _ in fields}
    d.title(24, 22, f"The descriptor of a tile at byte {16 * values['start']}")
    d.box(24, 60, 512, 30)
    for name, first, width, fill in fields:
        box = d.box(536 - 8 * (first + width), 60, 8 * width, 30, fill, str(values[name]))
        d.note(box.at(0.5, 0)[0], 48, f"{first + width - 1}–{first}")
        d.note(box.at(0.5, 0)[0], 104, name)
    d.grid((190, 150), (3, 4), (84, 48), lambda _, c: (GREY if c else ORANGE, "8 rows" * (c == 0)))
    d.arrow((150, 150), (187, 150), ink=STRONG[0])
    d.text(144, 150, "start × 16", "end")
    d.arrow((176, 198), (176, 246), ink=STRONG[1])
    d.text(168, 222, f"stride offset × 16\n= {16 * values['stride offset']} bytes", "end")
    d.arrow((232, 138), (316, 138), ink=STRONG[0])
    d.note(324, 138, "start + 2: the next 16 of K", "start")
    d.note(358, 312, "Rows of 128 bytes. One wgmma reads 32 of each.")
    return d


def pipeline(layouts: Layouts) -> Drawing:
    d = Drawing(380)
    producer = d.box(24, 84, 130, 56, BLUE, "producer:\none thread")
    consumers = d.box(406, 84, 130, 56, GREEN, "consumers:\neight warps")
    full = d.box(230, 28, 100, 36, ORANGE, "full[stage]")
    empty = d.box(230, 160, 100, 36, PURPLE, "empty[stage]")
    d.arrow(producer.at(0.5, 0), (89, 46), full.at(0, 0.5))
    d.arrow(full.at(1, 0.5), (471, 46), consumers.at(0.5, 0))
    d.arrow(consumers.at(0.5, 1), (471, 178), empty.at(1, 0.5))
    d.arrow(empty.at(0, 0.5), (89, 178), producer.at(0.5, 1))
    d.note(220, 32, "1. acquire, and copy", "end")
    d.note(340, 32, "2. the bytes are in: multiply", "start")
    d.note(340, 192, "3. each warp releases", "start")
    d.note(220, 192, "4. all eight have: refill", "end")
    states = layouts["pipeline_state"]

    def cell(row: int, tile: int) -> Cell:
        stage, phase = states[tile]
        fill = (GREY, GREY, ORANGE if phase else GREY, GREY if phase else PURPLE)[row]
        return fill, str((tile, stage, phase, phase ^ 1)[row])

    d.grid((200, 236), (4, len(states)), (28, 30), cell)
    for first in (tile for tile, (stage, _) in enumerate(states) if stage == 0):
        d.outline(200 + 28 * first, 236, 28 * (max(states)[0] + 1), 120)
    names = ("tile of K", "stage", "phase awaited on full", "phase awaited on empty")
    for row, name in enumerate(names):
        d.note(190, 251 + 30 * row, name, "end")
    return d


def hidden_epilogue(_: Layouts) -> Drawing:
    d = Drawing(260)
    d.title(24, 22, "Chapter 12: a block for each tile")
    d.track(40, "tensor cores", 24, [(2 + 9 * i, 5, GREEN, f"tile {i}") for i in range(2)])
    starts = [(9 * i, 2, ORANGE, "start") for i in range(2)]
    d.track(74, "the rest", 24, starts + [(7 + 9 * i, 2, BLUE, "store") for i in range(2)])
    d.title(24, 134, "Chapter 13: the block stays")
    d.track(152, "tensor cores", 24, [(2 + 5 * i, 5, GREEN, f"tile {i}") for i in range(3)])
    d.track(186, "the rest", 24, starts[:1] + [(7 + 5 * i, 2, BLUE, "store") for i in range(2)])
    d.time_axis(238)
    return d


def multicast(_: Layouts) -> Drawing:
    d = Drawing(250)
    d.title(100, 22, "L2", "middle")
    own = [d.box(30, y, 140, 34, BLUE, f"A, tile {i}") for i, y in enumerate((40, 196))]
    b_parts = [d.box(30, 100 + 36 * i, 140, 34, (ORANGE, RED)[i], f"B, half {i}") for i in (0, 1)]
    for block, y in enumerate((40, 146)):
        parts = [(BLUE, f"A, tile {block}"), (ORANGE, "B, half 0"), (RED, "B, half 1")]
        order = parts[1:] + parts[:1] if block else parts
        for place, part in enumerate(order):
            box = d.box(330, y + 28 * place, 130, 28, *part)
            source = [own[block], *b_parts][parts.index(part)]
            d.arrow(source.at(1, 0.5), box.at(0, 0.5), ink=STRONG[(0, 1, 4)[parts.index(part)]])
        d.note(470, y + 42, f"block {block}'s\nstage", "start")
    d.title(395, 22, "A cluster", "middle")
    return d


def rasterization(layouts: Layouts) -> Drawing:
    d = Drawing(470)
    order = {(row, col): index for index, (row, col) in enumerate(layouts["tile_scheduler"])}
    fills, clusters = (BLUE, ORANGE, GREEN, PURPLE), 64
    d.grid((24, 20), (16, 16), (32, 25), lambda *at: (fills[order[at] // clusters], str(order[at])))
    d.note(
        280,
        444,
        "C at 4096³. Each cell is a cluster's 256×256 tile, numbered in order.\n"
        "Each colour is one wave of 64 clusters.",
    )
    return d


def decode_plans(_: Layouts) -> Drawing:
    d = Drawing(290)
    fills = (BLUE, ORANGE)
    for x, title in ((70, "Split-K"), (320, "Multicast")):
        d.title(x, 22, title)
        d.arrow((x + 24, 48), (x + 216, 48))
        d.note(x, 48, "K", "start")
    d.grid((70, 62), (1, 2), (108, 56), lambda _, c: (fills[c], f"block {c}"))
    d.grid((70, 130), (1, 2), (108, 84), lambda _, c: (fills[c], f"block {c}"))
    d.grid((320, 62), (2, 1), (216, 28), lambda r, _: (fills[r], f"block {r}"))
    d.grid((320, 130), (2, 1), (216, 42), lambda r, _: (fills[r], f"block {r} fetches, for both"))
    d.text(60, 90, "A", "end")
    d.text(60, 172, "strip\nof B", "end")
    d.note(178, 250, "Each takes half of K, and they\nadd their partials at the end.")
    d.note(428, 250, "Each takes half of M, and\nmulticasts half of the strip.")
    return d


def wave_quantization(_: Layouts) -> Drawing:
    d = Drawing(290)
    m, columns, clusters = 2053, 16, SMS // 2
    for y, tile_rows in ((22, 256), (160, 176)):
        rows = ceil(m / tile_rows)
        time = ceil(rows * columns / clusters) * tile_rows
        title = f"Tiles of {tile_rows} rows: {rows} × {columns} of them, and {time} rows' time"
        wave_rows(d, y, title, rows * columns, clusters, tile_rows // 8)
    d.note(280, 268, "M = 2053. A bar is a wave of 66 clusters, and its height is its time.")
    return d


FIGURES = {
    "11-engines": engines,
    "11-descriptor": descriptor,
    "12-ring": pipeline,
    "13-epilogue": hidden_epilogue,
    "13-multicast": multicast,
    "13-order": rasterization,
    "14-plans": decode_plans,
    "15-waves": wave_quantization,
}
