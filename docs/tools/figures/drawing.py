"""Boxes, labels and arrows, as SVG. The same calls give the same bytes on every machine."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from docs.tools.theme import FONT, GREY, INK, MUTED, PAPER, RULE, themed

WIDTH = 560  # Narrow enough for the labels to be read on a phone.
Point = tuple[float, float]
Cell = tuple[str, str]  # A fill and a label.
Span = tuple[float, float, str, str]  # A start, a length, a fill and a label.


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    def at(self, across: float, down: float) -> Point:
        return self.x + across * self.width, self.y + down * self.height


class Drawing:
    def __init__(self, height: int) -> None:
        self.height = height
        self.parts = [f'<rect width="100%" height="100%" rx="8" style="fill: {PAPER}"/>']

    def text(
        self, x: float, y: float, words: str, anchor: str = "middle", ink: str = INK, size: int = 15
    ) -> None:
        """Writes `words` centred on `y`, even when they take several lines."""
        lines = words.splitlines()
        for number, line in enumerate(lines):
            baseline = y + size * (0.35 + 1.25 * (number - (len(lines) - 1) / 2))
            self.parts.append(
                f'<text x="{x:.1f}" y="{baseline:.1f}" text-anchor="{anchor}" font-size="{size}" '
                f'style="fill: {ink}">{escape(line)}</text>'
            )

    def title(self, x: float, y: float, words: str, anchor: str = "start") -> None:
        self.parts.append('<g font-weight="bold">')
        self.text(x, y, words, anchor)
        self.parts.append("</g>")

    def note(self, x: float, y: float, words: str, anchor: str = "middle") -> None:
        self.text(x, y, words, anchor, MUTED, 14)

    def _rectangle(self, box: Box, style: str) -> Box:
        self.parts.append(
            f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" style="{style}"/>'
        )
        return box

    def box(
        self, x: float, y: float, width: float, height: float, fill: str = GREY, label: str = ""
    ) -> Box:
        box = self._rectangle(Box(x, y, width, height), f"fill: {fill}; stroke: {RULE}")
        self.text(*box.at(0.5, 0.5), label, size=14 if min(width, height) >= 22 else 12)
        return box

    def outline(self, x: float, y: float, width: float, height: float, ink: str = INK) -> Box:
        style = f"fill: none; stroke: {ink}; stroke-width: 2"
        return self._rectangle(Box(x, y, width, height), style)

    def grid(
        self, corner: Point, cells: tuple[int, int], size: Point, cell: Callable[[int, int], Cell]
    ) -> Box:
        """Draws a grid: `cells` is its rows and columns, and `size` a cell's width and height."""
        (x, y), (rows, cols), (width, height) = corner, cells, size
        for row in range(rows):
            for col in range(cols):
                self.box(x + col * width, y + row * height, width, height, *cell(row, col))
        return Box(x, y, cols * width, rows * height)

    def line(self, *points: Point, ink: str = MUTED) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = f"fill: none; stroke: {ink}; stroke-width: 1.5"
        self.parts.append(f'<polyline points="{path}" style="{style}"/>')

    def arrow(self, *points: Point, ink: str = MUTED) -> None:
        (x0, y0), (x, y) = points[-2:]
        angle = math.atan2(y - y0, x - x0)
        left, right = (
            (x - 8 * math.cos(angle + turn), y - 8 * math.sin(angle + turn)) for turn in (-0.5, 0.5)
        )
        self.line(*points, ink=ink)
        self.line(left, (x, y), right, ink=ink)

    def track(self, y: float, name: str, unit: float, spans: Sequence[Span]) -> None:
        """Draws one row of a timeline."""
        self.note(104, y + 15, name, "end")
        for start, length, fill, label in spans:
            self.box(112 + start * unit, y, length * unit, 30, fill, label)

    def time_axis(self, y: float) -> None:
        self.note(104, y, "time", "end")
        self.arrow((112, y), (WIDTH - 16, y))

    def svg(self) -> str:
        size = f'width="{WIDTH}" height="{self.height}" viewBox="0 0 {WIDTH} {self.height}"'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONT}">'
        return themed("\n".join([start, *self.parts, "</svg>\n"]))
