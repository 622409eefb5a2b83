"""The figures of chapter 23."""

from __future__ import annotations

from math import ceil

from docs.tools.figures.drawing import Drawing, Span
from docs.tools.figures.fp32 import SMS, wave_rows
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED


def quantization(_: Layouts) -> Drawing:
    d = Drawing(430)
    d.title(24, 22, "Tile quantization: the top of a C with 384 columns")
    for x, block_n in ((24, 256), (320, 128)):
        cols = ceil(384 / block_n)
        d.box(x, 40, cols * block_n * 0.375, 96, GREY)
        d.box(x, 40, 144, 96, GREEN)
        for tile in range(2 * cols):
            d.outline(x + tile // 2 * block_n * 0.375, 40 + tile % 2 * 48, block_n * 0.375, 48)
        d.note(x, 152, f"128×{block_n}: {384 / (cols * block_n):.0%} is in C", "start")
    d.title(24, 192, "Wave quantization: a C of 1536×3072")
    for y, block_n in ((218, 256), (316, 128)):
        tiles = 1536 // 128 * 3072 // block_n
        time = ceil(tiles / SMS) * block_n
        title = f"{tiles} tiles of 128×{block_n} take {time} columns' time"
        wave_rows(d, y, title, tiles, SMS, block_n // 8)
    d.note(280, 408, "A bar is a wave of 132 SMs, and its height is its time. Grey is wasted.")
    return d


def ping_pong(_: Layouts) -> Drawing:
    d = Drawing(260)

    def tiles(starts: dict[int, int], store: int) -> list[Span]:
        mainloops = [(start, 4, GREEN, f"tile {tile}") for tile, start in starts.items()]
        return [*mainloops, *((start + 4, store, BLUE, "store") for start in starts.values())]

    d.title(24, 22, "Cooperative: each consumer takes half of every tile")
    d.title(24, 134, "Ping-pong: each takes the whole of every other tile")
    for consumer in (0, 1):
        name = f"consumer {consumer}"
        d.track(40 + 34 * consumer, name, 22, tiles({tile: 6 * tile for tile in range(3)}, 2))
        own = {tile: 4 * tile for tile in range(consumer, 4, 2)}
        d.track(152 + 34 * consumer, name, 22, tiles(own, 3))
    d.time_axis(238)
    return d


def dividing_k(_: Layouts) -> Drawing:
    d = Drawing(330)
    fills, clusters, tiles, k_tiles = (BLUE, ORANGE, GREEN, PURPLE, RED), 5, 2, 10
    d.title(24, 22, "A last wave of two tiles, for five clusters")
    plans = (("Whole tiles", k_tiles), ("Split-K", 5), ("Stream-K", tiles * k_tiles // clusters))
    for row, (name, share) in enumerate(plans):
        y, busy = 56 + 82 * row, tiles * k_tiles // share
        d.text(24, y, f"{name}: {busy} clusters work, for {share} K tiles each", "start")
        for cluster in range(busy):
            box = d.box(24 + 25 * share * cluster, y + 14, 25 * share, 36, fills[cluster])
            d.text(box.x + 14, y + 32, str(cluster))
        for tile in range(tiles):
            d.outline(24 + 25 * k_tiles * tile, y + 14, 25 * k_tiles, 36)
    d.note(280, 304, "Each outline is one tile's K, and each colour is one cluster's work.")
    return d


FIGURES = {
    "23-quantization": quantization,
    "23-ping-pong": ping_pong,
    "23-stream-k": dividing_k,
}
