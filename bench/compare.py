"""Sets two files of results side by side: two cards, or a kernel before and after an edit.

A file is one of bench/results, a part of such a file's name (h100), or a chapter's --json output.
"""

from __future__ import annotations

import argparse
import os
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from bench import results
from bench.json_text import JsonText
from bench.program import BenchError, printable, run_program
from bench.results import ROOT, Card, Row
from bench.runs import card_of_runs

Pair = tuple[Row, Row]
HEADER = ("chapter", "type", "shape", "A, us", "B, us", "B's speed", "A's ratio", "B's ratio")
MOST_LISTED = 3  # A chapter with more shapes than this gets one line, of geometric means.


def find(name: str, root: Path) -> Path:
    given = Path(os.environ.get("LADDER_CWD", ""), name)  # ./run has left the caller's folder.
    if given.exists() and not given.is_dir():
        return given
    recorded = results.card_files(root)
    matches = [path for path in recorded if name.lower() == path.stem.lower()]
    matches = matches or [path for path in recorded if name.lower() in path.name.lower()]
    if len(matches) != 1:
        known = ", ".join(path.stem for path in recorded)
        cause = f"'{name}' is no file, and names {len(matches)} of these cards: {known}"
        raise BenchError(printable(cause))
    return matches[0]


def read(path: Path) -> Card:
    source = JsonText.read(path)
    first = next(source.objects(), None)
    if first is None:
        raise BenchError(f"{source.name}: it is empty")
    is_document = first[1].keys() & {"format", "card", "results"}
    return results.card_of_document(source) if is_document else card_of_runs(source)


def cells(pairs: list[Pair]) -> list[str]:
    def ratio(rows: tuple[Row, ...]) -> str:
        timed = all(row.values.get("baseline_us") for row in rows)
        return f"{geometric_mean(row.ratio() for row in rows):.3f}x" if timed else "-"

    sides = list(zip(*pairs))
    first, second = (geometric_mean(row.time_us for row in rows) for rows in sides)
    row = pairs[0][0]
    shape = "x".join(map(str, row.shape)) if len(pairs) == 1 else f"mean of {len(pairs)}"
    times = [f"{first:.1f}", f"{second:.1f}", f"{first / second:.3f}x"]
    return [row.chapter, row.dtype, shape, *times, *map(ratio, sides)]


def compare(first: Card, second: Card, every_shape: bool = False) -> str:
    theirs = {(row.chapter, row.dtype, row.shape): row for row in second.rows()}
    pairs = [
        (row, theirs[key])
        for row in first.rows()
        if (key := (row.chapter, row.dtype, row.shape)) in theirs
    ]
    if not pairs:
        raise BenchError("no chapter was timed at the same type and shape in both files")
    lines = [list(HEADER)]
    for _, found in groupby(pairs, lambda pair: (pair[0].chapter, pair[0].dtype)):
        group = list(found)
        listed = every_shape or len(group) <= MOST_LISTED
        lines += [cells([pair]) for pair in group] if listed else [cells(group)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    layout = "  ".join(f"{{:{'<' if i < 3 else '>'}{width}}}" for i, width in enumerate(widths))
    only = [len(card.results) - len(pairs) for card in (first, second)]
    return "\n".join(
        [
            f"A: {printable(first.name)}\nB: {printable(second.name)}\n",
            *(layout.format(*line) for line in lines),
            "\nB's speed is A's time over B's. A ratio is to the baseline in the same file.",
            f"{len(pairs)} results are in both, {only[0]} only in A and {only[1]} only in B.",
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run compare", description=__doc__)
    parser.add_argument("files", nargs=2, metavar="FILE")
    parser.add_argument("--all", action="store_true", help="a line for every shape, and no means")
    arguments = parser.parse_args()
    first, second = (read(find(name, ROOT)) for name in arguments.files)
    print(compare(first, second, arguments.all))
    return 0


if __name__ == "__main__":
    run_program("compare", main, failure=2)
