"""The figures of chapters 08 to 10."""

from __future__ import annotations

from docs.tools.figures.drawing import Cell, Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED


def wmma_tile(_: Layouts) -> Drawing:
    d = Drawing(310)
    size = (50, 50)
    d.grid((98, 20), (1, 4), size, lambda _, c: (ORANGE, f"b{c}"))
    d.grid((40, 78), (4, 1), size, lambda r, _: (BLUE, f"a{r}"))
    d.grid((98, 78), (4, 4), size, lambda r, c: (GREEN, f"a{r}·b{c}"))
    d.title(326, 96, "A 64×64 warp tile")
    d.text(
        326,
        146,
        "Each square is a 16×16\nfragment, which the 32 lanes\nhold between them.",
        "start",
    )
    d.text(326, 228, "For each 16 of K:\n8 fragments loaded,\n16 products.", "start")
    return d


def swizzle(layouts: Layouts) -> Drawing:
    d = Drawing(340)
    plain = [(row, chunk) for row in range(8) for chunk in range(8)]
    swizzled = [(row, place) for row, place in layouts["swizzle_chunk"]]

    def tile(x: int, title: str, places: list[tuple[int, int]]) -> None:
        chunks = {at: index % 8 for index, at in enumerate(places)}
        wavefronts = 8 // len({place for (_, place), chunk in chunks.items() if chunk == 0})
        fill = GREEN if wavefronts == 1 else RED
        d.title(x, 22, title)
        d.grid(
            (x, 62), (8, 8), (28, 28), lambda *at: (GREY if chunks[at] else fill, str(chunks[at]))
        )
        for place in range(8):
            d.note(x + 14 + 28 * place, 50, str(4 * place))
        cost = f"{wavefronts} wavefront{'s' * (wavefronts > 1)}"
        d.text(x + 112, 310, f"Chunk 0 of eight rows:\n{cost}")

    tile(62, "Plain", plain)
    tile(316, "Swizzled", swizzled)
    d.note(54, 50, "bank", "end")
    for row in range(8):
        d.note(54, 76 + 28 * row, f"row {row}", "end")
    return d


def swizzle_bits(layouts: Layouts) -> Drawing:
    d = Drawing(230)
    row, chunk, byte = 3, 5, 4
    place = layouts["swizzle_chunk"][row * 8 + chunk][1]
    fills = [BLUE] * 3 + [ORANGE] * 3 + [GREY] * 4

    def offset(y: int, name: str, middle: int) -> None:
        bits = f"{row:03b}{middle:03b}{byte:04b}"
        d.note(104, y + 16, name, "end")
        d.grid((116, y), (1, 10), (40, 32), lambda _, bit: (fills[bit], bits[bit]))

    offset(62, "plain", chunk)
    offset(152, "swizzled", place)
    d.note(104, 50, "bit", "end")
    for bit in range(10):
        d.note(496 - 40 * bit, 50, str(bit))
    for x, name in ((176, f"row {row}"), (296, f"chunk {chunk}"), (436, "byte in the chunk")):
        d.title(x, 24, name, "middle")
    d.box(270, 110, 52, 24, PURPLE, "XOR")
    d.arrow((176, 94), (176, 122), (268, 122))
    d.arrow((296, 94), (296, 109))
    d.arrow((296, 134), (296, 151))
    d.line((238, 190), (238, 198), (434, 198), (434, 190))
    d.note(336, 212, "these bits choose the bank")
    return d


def fragments(layouts: Layouts) -> Drawing:
    d = Drawing(440)
    rows = {(row, col // 8): lane for lane, (row, col) in enumerate(layouts["square_row"])}
    holders = {(r, c): divmod(i, 4) for i, (r, c) in enumerate(layouts["fragment_position"])}

    def address(*at: int) -> Cell:
        return (BLUE, PURPLE, ORANGE, RED)[rows[at[0], at[1]] // 8], f"lane {rows[at[0], at[1]]}"

    def holder(row: int, col: int) -> Cell:
        lane, register = holders[row, col]
        return (GREEN, f"r{register}") if lane == 0 else (GREY, str(lane))

    d.title(62, 22, "ldmatrix: 16×16 of A")
    d.grid((62, 40), (16, 2), (112, 21), address)
    d.note(174, 408, "The lane that names each 16 bytes.\nA colour is one 8×8 matrix.")
    d.title(316, 22, "mma.sync: 16×8 accumulator")
    d.grid((316, 40), (16, 8), (28, 21), holder)
    d.note(428, 408, "The lane that holds each element.\nGreen: lane 0's four registers.")
    for row in (0, 4, 8, 12):
        d.note(54, 50 + 21 * row, f"row {row}", "end")
    return d


def pipeline(_: Layouts) -> Drawing:
    d = Drawing(240)
    stages = 3

    def state(step: int, stage: int) -> Cell:
        tile = step + (stage - step) % stages
        return (
            (GREEN, f"multiply tile {tile}") if tile == step else (ORANGE, f"tile {tile} arriving")
        )

    d.grid((86, 40), (5, stages), (148, 36), state)
    for stage in range(stages):
        d.title(160 + 148 * stage, 24, f"stage {stage}", "middle")
    for step in range(5):
        d.note(76, 58 + 36 * step, f"step {step}", "end")
    return d


FIGURES = {
    "08-fragments": wmma_tile,
    "09-swizzle": swizzle,
    "09-bits": swizzle_bits,
    "09-fragments": fragments,
    "10-pipeline": pipeline,
}
