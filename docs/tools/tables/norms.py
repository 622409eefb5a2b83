"""Markdown tables of the norms, chapters 19 to 21."""

from __future__ import annotations

from bench.results import Card, Row
from docs.tools.selection import CHAIN, NORMS, mean, norm_suite
from docs.tools.tables.markdown import gigabytes, show_ratio, show_shape, table

FEW_ROWS = 170


def rows(card: Card) -> list[Row]:
    """Every result whose baseline is the elementwise add."""
    return [row for row in card.rows() if row.chapter in NORMS and row.operation == "norm"]


def summary(card: Card, chapters: tuple[str, ...] = NORMS) -> str:
    """Geometric means over the `norm` suite, against the floor."""

    def cells(chapter: str, suite: list[Row]) -> list[str]:
        few = [row for row in suite if row.shape[0] <= FEW_ROWS]
        many = [row for row in suite if row not in few]
        means = [f"{mean(part, Row.ratio):.3f}×" if part else "" for part in (suite, few, many)]
        worst = f"{min(map(Row.ratio, many)):.3f}×" if many else ""
        pdl = ""
        if all("pdl_us" in row.values for row in suite):
            pdl = f"{mean(suite, lambda row: row.ratio(ours='pdl_us')):.3f}×"
        return [f"`{chapter}`", str(len(suite)), *means, worst, pdl]

    header = ["Chapter", "Shapes", "vs the floor", f"Up to {FEW_ROWS} rows", "Thousands of rows"]
    suites = {chapter: norm_suite(card, chapter) for chapter in chapters}
    return table(
        [*header, "The worst of those", "All, with `--pdl`"],
        (cells(chapter, suite) for chapter, suite in suites.items() if suite),
    )


def shapes(chosen: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        name = [f"`{row.chapter}`", row.dtype, show_shape(row.shape)]
        speeds = [gigabytes(row), gigabytes(row, "baseline_us"), f"{row.ratio():.3f}×"]
        pdl = show_ratio(row.ratio(ours="pdl_us")) if "pdl_us" in row.values else ""
        return [*name, f"{row.time_us:,.2f}", *speeds, pdl, f"{row.values['spread']:.1%}"]

    header = ["Chapter", "Form", "Shape", "Time, µs", "Ours", "The floor", "vs the floor"]
    return table([*header, "With `--pdl`", "Spread"], map(cells, chosen), 3)


def chain(card: Card) -> str:
    """The times of chapter 21's chain and of each of its parts, in µs."""

    def cells(row: Row) -> list[str]:
        times = row.values["stages"]
        parts = [f"{times[name]:.1f}" for name in ("norm", "quantise", "unfused", "fused")]
        whole = [f"{times['product']:.1f}", f"{row.time_us:.1f}", show_ratio(row.ratio())]
        return [
            show_shape(row.shape),
            *parts,
            show_ratio(times["unfused"] / times["fused"]),
            *whole,
        ]

    header = ["Shape", "Norm, µs", "Quantiser", "Both", "Fused", "Gain", "Product", "The chain"]
    chains = [row for row in card.rows(CHAIN) if "stages" in row.values]
    return table([*header, "vs unfused and cuBLASLt"], map(cells, chains))


def block(card: Card, chapter: str) -> str:
    """The tables that the `norm` block shows in this chapter's lesson."""
    if chapter == CHAIN:
        return chain(card)
    if chapter == NORMS[0]:
        return shapes([row for row in rows(card) if row.chapter == chapter and is_sample(row)])
    suite = norm_suite(card, chapter)
    others = [row for row in card.rows(chapter) if row not in suite]
    return f"{summary(card, NORMS[:2])}\n\n{shapes(others)}"


def is_sample(row: Row) -> bool:
    return row.dtype == "bf16" and row.shape[0] in (1, 64, 8192)
