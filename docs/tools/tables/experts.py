"""Markdown tables of the grouped GEMM, chapter 25."""

from __future__ import annotations

from bench.results import Card, Row
from docs.tools.selection import GROUPED, experts_suite, mean
from docs.tools.tables.markdown import plain, show_ratio, show_shape, show_speed, table

# The forms that are timed on the `experts` suite, under the names of their tables.
FORMS = {"bf16": "bf16", "fp8": "e4m3fn", "skewed": "bf16-skewed"}
SHAPE = "E×top-k×tokens×N×K"
TIMED = ["Rows an expert", "Time, µs", "Throughput", "cuBLAS, µs", "vs cuBLAS"]


def timed_cells(row: Row) -> list[str]:
    experts, top_k, tokens, _, _ = row.shape
    return [
        f"{tokens * top_k / experts:,g}",
        f"{row.time_us:,.1f}",
        show_speed(row),
        f"{row.values['baseline_us']:,.1f}",
        show_ratio(row.ratio()),
    ]


def suite(card: Card, name: str) -> str:
    """The `experts` suite in one of FORMS, layer by layer, and its geometric mean."""
    timed = experts_suite(card, FORMS[name])
    timed.sort(key=lambda row: (row.shape[0], row.shape[3:], row.shape))
    rows = [[show_shape(row.shape), *timed_cells(row)] for row in timed]
    if timed:
        rows.append(["Geometric mean", "", "", "", "", show_ratio(mean(timed, Row.ratio))])
    return table([SHAPE, *TIMED], rows)


def others(card: Card) -> str:
    """Every result that is in none of those tables."""
    shown = [row for form in FORMS.values() for row in experts_suite(card, form)]
    rows = [row for row in card.rows(GROUPED) if row not in shown]
    return table(
        ["Form", SHAPE, *TIMED],
        ([plain(row.dtype), show_shape(row.shape), *timed_cells(row)] for row in rows),
        2,
    )


def block(card: Card, name: str) -> str:
    return others(card) if name == "others" else suite(card, name)


def sections(card: Card) -> list[str]:
    if not card.rows(GROUPED):
        return []
    return [
        "### Grouped GEMM",
        "The `experts` suite in bf16, with each token's experts drawn at random. The baseline is "
        "the faster of cuBLAS's grouped call and a loop of its GEMMs. It is told the groups' sizes "
        "on the host, and our kernel is not. Throughput counts only the used experts' weights.",
        suite(card, "bf16"),
        "FP8 with block scales. The baseline is still cuBLAS in bf16, on the same values.",
        suite(card, "fp8"),
        "bf16 with skewed routing: a sixteenth of the experts, or one, take half the rows.",
        suite(card, "skewed"),
        "The other forms and shapes. With a gate, N counts the gate weights and the up weights, "
        "and the baseline adds a kernel for the gate.",
        others(card),
    ]
