"""Which of a card's results each table and plot shows, and the means that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import geometric_mean
from typing import NamedTuple

from bench.program import BenchError, printable
from bench.results import Card, Row, Shape

BASELINE = "cublas"
PRODUCTION = "15_production_shapes"
FP8 = "17_fp8_wgmma"
CHAIN = "21_norm_to_fp8"
NORMS = ("19_rmsnorm", "20_fused_rmsnorm", CHAIN)
EPILOGUES = "24_fused_epilogues"
GROUPED = "25_grouped_gemm"
LADDER_SHAPE = (4096, 4096, 4096)
LAYER_ORDER = ("down", "qkv", "o", "gate_up")  # Only for display; any other layer comes last.


class Suite(NamedTuple):
    """Rows that the benchmark times in chapter 15, beside those of the models' layers."""

    form: str
    name: str
    flags: str  # What selects the form and the kernel on the command line.
    description: str
    more_shapes: tuple[Shape, ...] = ()


FURTHER_SUITES = (
    Suite("bf16", "middle", "--dtype bf16", "of 257 to 4112 rows"),
    Suite("bf16", "narrow", "--dtype bf16", "with a narrow C or a long K"),
    Suite("bf16", "unaligned", "--dtype bf16", "with unaligned rows"),
    Suite("fp16-portable", "decode", "--variant portable", "of few rows, on the portable path"),
    Suite("fp16-kn", "decode", "--kn", "with B stored as K×N", (LADDER_SHAPE,)),
)


@contextmanager
def showing(card: Card) -> Iterator[None]:
    """Names the card when a table or a plot needs a value that is missing or of the wrong kind.
    Loading a card checks only the names and times, which every reader needs."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        cause = f"there is no {error}" if isinstance(error, KeyError) else str(error)
        message = f"the results of {card.name} in bench/results cannot be shown: {cause}"
        raise BenchError(printable(message)) from error


def chapter_rows(card: Card) -> list[Row]:
    return [row for row in card.rows() if row.chapter != BASELINE]


def ladder_rows(card: Card) -> list[Row]:
    rows = chapter_rows(card)
    return [r for r in rows if r.shape == LADDER_SHAPE and r.dtype in ("fp32", "fp16")]


class Rung(NamedTuple):
    """A bar of the ladder: a chapter's kernel, or one of the steps that lead up to it."""

    name: str
    row: Row
    is_step: bool


def rungs(rows: Iterable[Row]) -> list[Rung]:
    """Each chapter's steps, but for those that refused the shape, and then its kernel."""
    found = []
    for row in rows:
        for number, (name, time_us) in enumerate(row.values.get("steps", [])[:-1], 1):
            if time_us:
                step = replace(row, values={**row.values, "time_us": time_us})
                found.append(Rung(f"{row.chapter[:2]}.{number} {name}", step, True))
        found.append(Rung(row.chapter.replace("_", " "), row, False))
    return found


def production_rows(card: Card, suites: Iterable[str] = ("llama", "other-models")) -> list[Row]:
    """Chapter 15's fp16 results in any of these suites."""
    return [r for r in card.rows(PRODUCTION) if r.dtype == "fp16" and set(r.suites) & set(suites)]


def llama_rows(card: Card) -> dict[str, list[Row]]:
    """Chapter 15's results in the `llama` suite, by layer."""
    layers: dict[str, list[Row]] = {name: [] for name in LAYER_ORDER}
    for row in production_rows(card, ["llama"]):
        layers.setdefault(row.values["layer"], []).append(row)
    return {name: rows for name, rows in layers.items() if rows}


def other_rows(card: Card) -> list[Row]:
    return production_rows(card, ["other-models"])


def further_rows(card: Card) -> dict[Suite, list[Row]]:
    """Chapter 15's results in each of the further suites that this card has."""
    groups = {
        suite: [
            row
            for row in card.rows(PRODUCTION)
            if row.dtype == suite.form
            and (suite.name in row.suites or row.shape in suite.more_shapes)
        ]
        for suite in FURTHER_SUITES
    }
    return {suite: rows for suite, rows in groups.items() if rows}


def step_rows(card: Card, chapter: str) -> list[Row]:
    """The chapter's results beside which its steps were timed."""
    return [row for row in card.rows(chapter) if "steps" in row.values]


def form_rows(card: Card, chapter: str, label: str) -> list[Row]:
    """The chapter's results in one form, such as `fp16-copy`."""
    return [row for row in card.rows(chapter) if row.dtype == label]


def fp8_rows(card: Card) -> list[Row]:
    """The FP8 products and quantisers. Chapter 21's chain is shown with the norms."""
    return [row for row in card.rows() if row.operation in ("fp8", "quantize")]


def fp8_groups(card: Card) -> dict[tuple[str, str, str], list[Row]]:
    """The FP8 products by chapter, form and suite, where more than one shape was timed."""
    groups: dict[tuple[str, str, str], list[Row]] = {}
    for row in card.rows():
        for suite in row.suites if row.operation == "fp8" else ():
            groups.setdefault((row.chapter, row.dtype, suite), []).append(row)
    return {key: rows for key, rows in groups.items() if len(rows) > 1}


def norm_suite(card: Card, chapter: str) -> list[Row]:
    """The chapter's results in the `norm` suite: in bf16, or quantised from it in chapter 21."""
    forms = ("bf16", "bf16-quantize")
    return [row for row in card.rows(chapter) if "norm" in row.suites and row.dtype in forms]


def epilogue_suite(card: Card, form: str, suite: str) -> list[Row]:
    """Chapter 24's results in one form and one suite."""
    return [row for row in form_rows(card, EPILOGUES, form) if suite in row.suites]


def experts_suite(card: Card, form: str) -> list[Row]:
    """Chapter 25's results in one form, in the `experts` suite."""
    return [row for row in form_rows(card, GROUPED, form) if "experts" in row.suites]


def roof_of(row: Row) -> str:
    """The type whose peak rate limits this result. Norms and quantisers compute in fp32."""
    if row.operation in ("fp8", "norm_gemm"):
        return "FP8"
    if row.operation not in ("gemm", "epilogue", "grouped") or row.dtype == "fp32":
        return "fp32"
    return "FP8" if row.dtype.startswith("e4m3") else "fp16"


def mean(rows: Iterable[Row], of: Callable[[Row], float]) -> float:
    return geometric_mean(map(of, rows))


def floor_ratio(card: Card) -> Callable[[Row], float]:
    """cuBLAS's time over the floor: the longer of reading the inputs and doing the FLOPs at the
    highest rate that any kernel, ours or NVIDIA's, reached on this card."""
    times = ("time_us", "baseline_us", "best_baseline_us")
    rate = max(
        (
            r.values["flops"] / r.values[key]
            for r in card.rows()
            if r.operation == "gemm"
            for key in times
            if key in r.values
        ),
        default=1,
    )
    return lambda row: float(
        row.values["baseline_us"] / max(row.values.get("read_us", 0), row.values["flops"] / rate)
    )


def read_rows(card: Card) -> list[Row]:
    """The products beside which the kernel that only reads A and B was timed."""
    return [row for row in card.rows() if row.operation == "gemm" and "read_us" in row.values]


def read_tbps(row: Row) -> float:
    """The rate of the read-only kernel. The record's bytes include C, which that does not read."""
    m, n, k = row.shape
    inputs = m * k + n * k
    return row.gbps("read_us") / 1e3 * inputs / (inputs + m * n)
