"""The figures of chapters 01 to 07. Blue is A, orange is B and green is C."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from docs.tools.figures.drawing import Cell, Drawing, Span
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, STRONG

BANKS = 32
SMS = 132


def grid_of_blocks(layouts: Layouts) -> Drawing:
    d = Drawing(400)
    scale, x, y = 2, 250, 170
    d.box(30, y, 190, 160)
    d.box(x, 36, 224, 110)
    d.box(x, y, 224, 160, GREEN)
    for block, (row, col) in enumerate(layouts["tile_corner"]):
        tile = d.outline(x + col * scale, y + row * scale, 64, 64, STRONG[2])
        d.text(tile.x + 6, tile.y + 14, str(block), "start")
    d.box(30, y + 98, 190, 10, BLUE)
    d.box(x + 100, 36, 10, 110, ORANGE)
    d.box(x + 100, y + 98, 10, 10, INK)
    d.arrow((222, y + 103), (x + 96, y + 103), ink=STRONG[0])
    d.arrow((x + 105, 148), (x + 105, y + 94), ink=STRONG[1])
    d.title(30, y - 14, "A, M×K")
    d.title(x, 22, "B, K×N")
    d.title(x, y - 12, "C, M×N")
    d.note(
        30,
        84,
        "One thread of block 5 reads\na row of A and a column of B,\nand writes one element.",
        "start",
    )
    d.note(506, 380, "An 80×112 C takes 12 blocks. The last tiles hang over its edges.", "end")
    return d


def sectors(_: Layouts) -> Drawing:
    d = Drawing(440)

    def matrix(x: int, y: int, fill: str, wanted: set[tuple[int, int]], caption: str) -> None:
        d.grid((x, y), (8, 32), (7.5, 14), lambda *at: (fill if at in wanted else GREY, ""))
        for row, sector in sorted({(row, col // 8) for row, col in wanted}):
            d.outline(x + sector * 60, y + row * 14, 60, 14)
        d.note(x + 120, y + 138, caption)

    d.title(24, 24, "Chapter 01: the lanes walk down a column of C")
    matrix(
        24,
        44,
        BLUE,
        {(row, 2) for row in range(8)},
        "A: a row for each lane (8 shown),\n32 sectors",
    )
    matrix(296, 44, ORANGE, {(2, 0)}, "B: one element for all lanes,\n1 sector")
    d.title(24, 228, "Chapter 02: the lanes walk along a row of C")
    matrix(24, 248, BLUE, {(0, 2)}, "A: one element for all lanes,\n1 sector")
    matrix(296, 248, ORANGE, {(2, col) for col in range(32)}, "B: 32 neighbours,\n4 sectors")
    d.note(280, 424, "Coloured: what one warp wants for k = 2. Outlined: what is fetched.")
    return d


def tiles_along_k(_: Layouts) -> Drawing:
    d = Drawing(350)
    size = (48, 48)
    d.grid((40, 220), (2, 3), size, lambda r, c: (GREY, "") if r else (BLUE, f"A{c + 1}"))
    d.grid((380, 40), (3, 3), size, lambda r, c: (ORANGE, f"B{r + 1}") if c == 1 else (GREY, ""))
    d.grid((380, 220), (2, 3), size, lambda r, c: (GREEN if (r, c) == (0, 1) else GREY, ""))
    d.outline(88, 220, 48, 48)
    d.outline(428, 88, 48, 48)
    stage = d.box(150, 72, 140, 80)
    d.box(164, 88, 48, 48, BLUE, "A2")
    d.box(228, 88, 48, 48, ORANGE, "B2")
    d.note(220, 44, "The stage in shared memory,\nduring the second step")
    d.arrow((112, 218), (112, 112), (162, 112))
    d.arrow((426, 112), (278, 112))
    d.arrow(stage.at(0.7, 1), (248, 244), (426, 244))
    d.note(256, 230, "acc += A2·B2", "start")
    for x, y, name in ((40, 206, "A"), (380, 26, "B"), (380, 206, "C")):
        d.title(x, y, name)
    d.note(280, 334, "The block's tile of C is A1·B1 + A2·B2 + A3·B3.")
    return d


def bank_row(d: Drawing, y: int, title: str, words: Sequence[int]) -> None:
    """Draws the 32 banks, each with how many different words a warp's access wants from it."""
    wanted = Counter(word % BANKS for word in set(words))
    wavefronts = max(wanted.values())

    def cell(_: int, bank: int) -> Cell:
        count = wanted[bank]
        return (GREEN if count == 1 else RED, str(count)) if count else (GREY, "")

    d.text(24, y, title, "start")
    d.title(536, y, f"{wavefronts} wavefront{'s' * (wavefronts > 1)}", "end")
    d.grid((24, y + 14), (1, BANKS), (16, 26), cell)
    for bank in (0, 8, 16, 24, 31):
        d.note(32 + 16 * bank, y + 52, str(bank))


def banks(_: Layouts) -> Drawing:
    d = Drawing(300)
    lanes = range(32)
    bank_row(d, 24, "Along a row: b[k][lane]", lanes)
    bank_row(d, 108, "One word for all, a broadcast: a[row][k]", [0] * 32)
    bank_row(d, 192, "Down a column, a conflict: b[lane][k]", [32 * lane for lane in lanes])
    d.note(280, 278, "The 32 banks, and how many different words a warp wants from each.")
    return d


def outer_product(_: Layouts) -> Drawing:
    d = Drawing(340)
    d.title(24, 24, "A block: 16×16 threads")
    d.grid((24, 74), (16, 16), (13, 13), lambda r, c: (PURPLE if r < 2 else GREY, ""))
    own = d.box(24 + 13 * 13, 74 + 6 * 13, 13, 13, GREEN)
    d.note(24, 60, "warp 0", "start")
    d.note(128, 310, "128×128 elements of C")
    d.title(296, 24, "A thread: an 8×8 accumulator")
    size = (26, 26)
    d.grid((328, 42), (1, 8), size, lambda _, c: (ORANGE, f"b{c}"))
    d.grid((296, 74), (8, 1), size, lambda r, _: (BLUE, f"a{r}"))
    d.grid((328, 74), (8, 8), size, lambda *_: (GREEN, "×"))
    d.arrow(own.at(1, 0.5), (290, own.at(1, 0.5)[1]))
    d.note(416, 310, "For each k: 16 values read,\n64 multiply-adds")
    return d


def warp_tile(layouts: Layouts) -> Drawing:
    d = Drawing(360)
    lanes = {(row, col): lane for lane, (row, col) in enumerate(layouts["lane_position"])}
    rows, cols = (max(at[side] for at in lanes) + 1 for side in (0, 1))

    def square(row: int, col: int) -> Cell:
        lane = lanes[row % rows, col % cols]
        return GREEN if lane == 0 else GREY, str(lane)

    size = (28, 28)
    d.grid((88, 74), (2 * rows, 2 * cols), size, square)
    d.grid((88, 40), (1, 2 * cols), size, lambda _, c: (ORANGE if c < cols else GREY, ""))
    d.grid((54, 74), (2 * rows, 1), size, lambda r, _: (BLUE if r < rows else GREY, ""))
    for row in (0, rows):
        for col in (0, cols):
            d.outline(88 + 28 * col, 74 + 28 * row, 28 * cols, 28 * rows)
    d.note(88, 24, "B: one load of the warp reads 8 neighbouring vectors", "start")
    d.note(36, 130, "A")
    d.note(
        280,
        328,
        "A 32×64 warp tile. Each cell is 4×4 elements of the accumulator,\n"
        "and shows the lane that holds them.",
    )
    return d


def who_loads_what(layouts: Layouts) -> Drawing:
    d = Drawing(400)
    places = layouts["a_vector_position"]
    lanes = {(row, k): lane for lane, (row, k) in enumerate(places)}
    padding = layouts["transposed_padding"][0][0]

    def stored(k: int, row: int) -> Cell:
        first = k - k % 4
        return (PURPLE if first else BLUE) if k == first else GREY, str(lanes[row, first])

    d.title(24, 22, "Which lane stores which element of A's transposed tile")
    d.grid((72, 40), (8, 16), (29, 19), stored)
    for k in range(8):
        d.note(64, 50 + 19 * k, f"k = {k}", "end")
    d.note(304, 208, "16 rows of A. The coloured elements go in one instruction.")
    for y, length in ((244, 128), (326, 128 + padding)):
        words = [k * length + row for row, k in places]
        bank_row(d, y, f"Its banks, with rows of {length} floats", words)
    return d


def overlap(_: Layouts) -> Drawing:
    d = Drawing(260)

    def loads(starts: Sequence[float]) -> list[Span]:
        return [(start, 2, ORANGE, f"tile {tile}") for tile, start in enumerate(starts)]

    def products(starts: Sequence[float]) -> list[Span]:
        return [(start, 3, GREEN, f"tile {tile}") for tile, start in enumerate(starts)]

    d.title(24, 22, "Chapter 05: one stage")
    d.track(40, "load", 28, loads([0, 5, 10]))
    d.track(74, "multiply", 28, products([2, 7, 12]))
    d.title(24, 134, "Chapter 06: two stages")
    d.track(152, "load", 28, loads([0, 2, 5, 8, 11]))
    d.track(186, "multiply", 28, products([2, 5, 8, 11]))
    d.time_axis(238)
    return d


def wave_rows(d: Drawing, y: int, title: str, work: int, places: int, height: int = 16) -> None:
    """Draws a bar for each wave of `places` blocks or clusters, filled as far as it has work."""
    d.text(24, y, title, "start")
    for wave, first in enumerate(range(0, work, places)):
        top, busy = y + 14 + wave * height, min(places, work - first)
        d.box(24, top, 452, height)
        d.box(24, top, 452 * busy / places, height, GREEN)
        d.note(536, top + height / 2, f"{busy}/{places}", "end")


def waves(_: Layouts) -> Drawing:
    d = Drawing(270)
    for y, size, m, n in ((22, 1024, 128, 128), (80, 1024, 128, 64), (138, 4096, 128, 256)):
        blocks = size // m * size // n
        wave_rows(d, y, f"{size}³ in tiles of {m}×{n}: {blocks} blocks", blocks, SMS, 18)
    d.note(280, 248, "Each bar is the card's 132 SMs, one block each. Grey ones are idle.")
    return d


FIGURES = {
    "01-grid": grid_of_blocks,
    "02-sectors": sectors,
    "03-tiles": tiles_along_k,
    "03-banks": banks,
    "04-outer-product": outer_product,
    "05-warp-tile": warp_tile,
    "05-stores": who_loads_what,
    "06-overlap": overlap,
    "07-waves": waves,
}
