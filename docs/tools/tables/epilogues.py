"""Markdown tables of the fused epilogues, chapter 24."""

from __future__ import annotations

from bench.results import Card, Row
from docs.tools.selection import EPILOGUES, epilogue_suite, mean
from docs.tools.tables.markdown import show_shape, table

ADDENDS = ("bias", "residual")


def over_plain(row: Row) -> float:
    """The fused kernel's time over that of our plain product of the same A and B."""
    return row.time_us / float(row.values["stages"]["plain"])


def with_pdl(row: Row) -> float:
    return row.ratio(ours="pdl_us")


def show_ratio(ratio: float) -> str:
    return f"{ratio:.3f}×"


def show_excess(ratio: float) -> str:
    return f"{ratio - 1:+.1%}".replace("-", "−")


def timed_cells(row: Row) -> list[str]:
    times = [f"{time_us:,.1f}" for time_us in (row.time_us, row.values["baseline_us"])]
    return [
        *times,
        show_ratio(row.ratio()),
        show_ratio(with_pdl(row)),
        show_excess(over_plain(row)),
    ]


TIMED = ["Time, µs", "Baseline, µs", "vs baseline", "With `--pdl`", "Time over our plain GEMM's"]


def gated(card: Card) -> str:
    """The `swiglu` suite, and its geometric means."""
    suite = epilogue_suite(card, "bf16", "swiglu")
    rows = [[show_shape(row.shape), *timed_cells(row)] for row in suite]
    if suite:
        ratios = [show_ratio(mean(suite, ratio)) for ratio in (Row.ratio, with_pdl)]
        rows.append(["Geometric mean", "", "", *ratios, show_excess(mean(suite, over_plain))])
    return table(["Shape", *TIMED], rows)


def addends(card: Card) -> str:
    """The `addends` suite, with a bias and with a residual side by side."""
    suites = [epilogue_suite(card, f"bf16-{name}", "addends") for name in ADDENDS]

    def cells(rows: list[Row]) -> list[str]:
        if not rows:
            return ["", ""]
        return [show_ratio(mean(rows, Row.ratio)), show_excess(mean(rows, over_plain))]

    def line(name: str, parts: list[list[Row]]) -> list[str]:
        return [name, *(cell for part in parts for cell in cells(part))]

    shapes = sorted({row.shape for suite in suites for row in suite}, key=lambda s: (s[1:], s[0]))
    rows = [
        line(show_shape(shape), [[row for row in one if row.shape == shape] for one in suites])
        for shape in shapes
    ]
    if rows:
        rows.append(line("Geometric mean", suites))
    columns = ("vs cuBLASLt", "time over our plain GEMM's")
    header = [f"{name.capitalize()}, {column}" for name in ADDENDS for column in columns]
    return table(["Shape", *header], rows)


def others(card: Card) -> str:
    """Every result that is in neither of those tables."""
    shown = epilogue_suite(card, "bf16", "swiglu")
    shown += [row for name in ADDENDS for row in epilogue_suite(card, f"bf16-{name}", "addends")]
    rows = [row for row in card.rows(EPILOGUES) if row not in shown]
    return table(
        ["Form", "Shape", *TIMED],
        ([row.dtype, show_shape(row.shape), *timed_cells(row)] for row in rows),
        2,
    )


TABLES = {"gated": gated, "addends": addends, "others": others}


def sections(card: Card) -> list[str]:
    if not card.rows(EPILOGUES):
        return []
    return [
        "### Fused epilogues",
        "SwiGLU in bf16. The baseline is cuBLAS and then a kernel for the gate. "
        "N counts the rows of B, so C has half as many columns.",
        gated(card),
        "A bias or a residual in bf16. The baseline is cuBLASLt, which fuses them too.",
        addends(card),
        "The other forms and shapes. A form that names no epilogue is SwiGLU.",
        others(card),
    ]
