"""The Markdown table of the FP8 products, chapters 16 to 18."""

from __future__ import annotations

from bench.results import Card, Row
from docs.tools.selection import fp8_groups, mean
from docs.tools.tables.markdown import code, show_shape, table


def summary(card: Card, chapter: str | None = None) -> str:
    def cells(key: tuple[str, str, str], rows: list[Row]) -> list[str]:
        best = ""
        if all("best_baseline_us" in row.values for row in rows):
            best = f"{mean(rows, lambda row: row.ratio('best_baseline_us')):.3f}×"
        worst = min(rows, key=Row.ratio)
        lowest = f"{worst.ratio():.3f}× at {show_shape(worst.shape)}"
        error = mean(rows, lambda row: row.ratio("error", "baseline_error"))
        times = [f"{mean(rows, lambda row: row.time_us):.1f}", f"{mean(rows, Row.ratio):.3f}×"]
        return [f"`{key[0]}`", key[1], code(key[2]), *times, best, lowest, f"{error:.3f}"]

    header = ["Chapter", "Form", "Suite", "Time, µs", "vs cuBLASLt", "vs its best", "Worst"]
    groups = [item for item in fp8_groups(card).items() if chapter in (None, item[0][0])]
    return table([*header, "Error over cuBLASLt's"], (cells(*item) for item in groups), 3)
