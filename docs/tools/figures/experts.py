"""The figures of chapter 25."""

from __future__ import annotations

from itertools import accumulate
from math import ceil

from docs.tools.figures.drawing import Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

# All three figures show the same call: the rows of each expert's group, and those of A.
GROUPS = (140, 0, 20, 90)
ROWS = 290
ENDS = tuple(accumulate(GROUPS))
FILLS = (BLUE, PURPLE, ORANGE, GREEN)
BLOCK_M = 128
COL_TILES = 2


def groups(_: Layouts) -> Drawing:
    d = Drawing(400)
    top = 46
    for x, name in ((54, "ends"), (160, "A"), (315, "B"), (475, "C")):
        d.title(x, 24, name, "middle")
    for expert, (rows, end, fill) in enumerate(zip(GROUPS, ENDS, FILLS)):
        label = f"expert {expert}" if rows else f"expert {expert}\nis not read"
        weights = d.box(265, top + 74 * expert, 100, 66, fill if rows else GREY, label)
        if not rows:
            continue
        a = d.box(110, top + end - rows, 100, rows, fill, f"{rows} rows")
        c = d.box(420, top + end - rows, 110, rows, fill)
        d.arrow(a.at(1, 0.5), weights.at(0, 0.5))
        d.arrow(weights.at(1, 0.5), c.at(0, 0.5))
    for end in set(ENDS):
        d.text(84, top + end, ", ".join([str(end)] * ENDS.count(end)), "end", size=14)
        d.line((90, top + end), (110, top + end))
    d.box(110, top + ENDS[-1], 100, ROWS - ENDS[-1], GREY, "no group")
    d.box(420, top + ENDS[-1], 110, ROWS - ENDS[-1], GREY, "zeros")
    for x, size in ((160, "M×K"), (315, "E times N×K"), (475, "M×N")):
        d.note(x, 352, size)
    d.note(280, 380, "The host knows E, M, N and K. Only the GPU knows the ends.")
    return d


def scheduler(_: Layouts) -> Drawing:
    d = Drawing(330)
    wanted = 5
    tiles = [ceil(rows / BLOCK_M) * COL_TILES for rows in GROUPS]
    sums = list(accumulate(tiles))
    later = [total > wanted for total in sums]
    lines = {
        "load the end": ENDS,
        "rows": GROUPS,
        f"tiles, {COL_TILES} for each {BLOCK_M} rows": tiles,
        "their prefix sum": sums,
        f"ballot: is it above {wanted}?": ["yes" if one else "no" for one in later],
    }
    d.title(20, 22, f"Find tile {wanted}")
    for lane in range(len(GROUPS)):
        d.note(260 + 80 * lane, 22, f"lane {lane}")
    for line, (name, values) in enumerate(lines.items()):
        d.note(210, 55 + 34 * line, name, "end")
        for lane, (value, fill) in enumerate(zip(values, FILLS)):
            d.box(220 + 80 * lane, 38 + 34 * line, 80, 34, fill, str(value))
    expert = later.index(True)
    found = d.outline(220 + 80 * expert, 174, 80, 34)

    d.note(210, 263, "the list of tiles", "end")
    owners = [fill for count, fill in zip(tiles, FILLS) for _ in range(count)]
    d.grid((220, 246), (1, len(owners)), (40, 34), lambda _, tile: (owners[tile], str(tile)))
    d.arrow(found.at(0.75, 1), d.outline(220 + 40 * wanted, 246, 40, 34).at(0.5, 0))
    within = wanted - sums[expert] + tiles[expert]
    d.note(280, 306, f"The first yes wins: it is tile {within} of expert {expert}.")
    return d


def widths(_: Layouts) -> Drawing:
    d = Drawing(300)
    unit = 0.96

    def cut(rows: int, most: int, step: int) -> list[int]:
        """The widths of a group's tiles, which share its rows evenly as the scheduler's do."""
        if not rows:
            return []
        count, steps = ceil(rows / most), ceil(rows / step)
        size = step * ceil(steps / count)
        return [min(size, step * steps - first) for first in range(0, rows, size)]

    steps = {"Step 2": (BLOCK_M, BLOCK_M), "Step 3": (32, 32), "Step 4": (BLOCK_M, 32)}
    for line, (name, shape) in enumerate(steps.items()):
        x, y = 20.0, 38 + 80 * line
        tiles = [cut(rows, *shape) for rows in GROUPS]
        totals = f"{sum(map(sum, tiles))} rows multiplied, in {sum(map(len, tiles))} tiles"
        d.title(20, y - 16, f"{name}: {totals}")
        for rows, sizes, fill in zip(GROUPS, tiles, FILLS):
            if not rows:
                continue
            d.box(x, y, sum(sizes) * unit, 34, RED)
            d.box(x, y, rows * unit, 34, fill)
            for size in sizes:
                d.outline(x, y, size * unit, 34)
                x += size * unit
            x += 14
    used = [str(rows) for rows in GROUPS if rows]
    d.note(280, 258, f"Groups of {', '.join(used[:-1])} and {used[-1]} rows. Red is padding.")
    d.note(280, 278, "Each tile loads 128 rows of its expert's weights.")
    return d


FIGURES = {"25-groups": groups, "25-scheduler": scheduler, "25-widths": widths}
