"""Markdown tables of chapter 15's production shapes."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from bench.results import Card, Row
from docs.tools.selection import floor_ratio, llama_rows, mean, other_rows, production_rows
from docs.tools.tables.markdown import code, plain, show_ratio, show_shape, table


def summary(card: Card) -> str:
    groups = {f"Llama {code(name)}": rows for name, rows in llama_rows(card).items()}
    groups["**Llama, all**"] = [row for rows in groups.values() for row in rows]
    groups["Other models"] = other_rows(card)
    floor = floor_ratio(card)

    def cells(name: str, rows: list[Row]) -> list[str]:
        worst = min(rows, key=Row.ratio)
        means = [
            mean(rows, Row.ratio),
            mean(rows, lambda row: row.ratio("best_baseline_us")),
            mean(rows, lambda row: row.ratio(ours="pdl_us")),
            mean(rows, floor),
        ]
        lowest = f"{worst.ratio():.3f}× at {show_shape(worst.shape)}"
        return [name, str(len(rows)), *(f"{value:.3f}×" for value in means), lowest]

    header = ["Layers", "Shapes", "vs cuBLAS", "vs best of cuBLASLt", "With `--pdl`, vs cuBLAS"]
    header += ["Floor vs cuBLAS", "Worst vs cuBLAS"]
    text = table(header, (cells(name, rows) for name, rows in groups.items() if rows))
    timed = [row.values for row in production_rows(card)]
    if host := [values["host_us"] for values in timed if "host_us" in values]:
        text += f"\n\nA call takes the host {median(host):.1f} µs (the median over the shapes)."
    if host := [values["baseline_host_us"] for values in timed if "baseline_host_us" in values]:
        text += f" A call of cuBLAS takes it {median(host):.1f} µs."
    return text


def shapes(card: Card, rows: Sequence[Row]) -> str:
    floor = floor_ratio(card)

    def cells(row: Row) -> list[str]:
        ratios = [row.ratio(), row.ratio("best_baseline_us"), row.ratio(ours="pdl_us"), floor(row)]
        name = [show_shape(row.shape), plain(row.values["kernel"]), f"{row.time_us:,.1f}"]
        return [*name, *map(show_ratio, ratios), f"{row.values['spread']:.1%}"]

    header = ["Shape", "Kernel", "Time, µs", "vs cuBLAS", "vs best of cuBLASLt", "With `--pdl`"]
    return table([*header, "Floor", "Spread"], map(cells, rows), 2)
