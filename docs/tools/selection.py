"""Which of a card's results each table and plot shows, and the means that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from statistics import geometric_mean

from bench.results import Card, Row

BASELINE = "cublas"
PRODUCTION = "15_production_shapes"
FP8 = "17_fp8_wgmma"
CHAIN = "21_norm_to_fp8"
NORMS = ("19_rmsnorm", "20_fused_rmsnorm", CHAIN)
NORM_ROWS = (1, 7, 15, 16, 34, 63, 64, 79, 170, 8804, 10827, 11832, 14418, 14509)
LADDER_SHAPE = (4096, 4096, 4096)
LLAMA_LAYERS = {
    "down": (4096, 14336),
    "qkv": (6144, 4096),
    "o": (4096, 4096),
    "gate_up": (28672, 4096),
}


def chapter_rows(card: Card) -> list[Row]:
    return [row for row in card.rows() if row.chapter != BASELINE]


def ladder_rows(card: Card) -> list[Row]:
    return [r for r in chapter_rows(card) if r.shape == LADDER_SHAPE and r.dtype != "bf16"]


def production_rows(card: Card) -> list[Row]:
    """Chapter 15's shapes, less the squares, which are on the ladder."""
    return [r for r in card.rows(PRODUCTION) if r.dtype == "fp16" and len(set(r.shape)) > 1]


def llama_rows(card: Card) -> dict[str, list[Row]]:
    layers = {
        name: [row for row in production_rows(card) if row.shape[1:] == sizes]
        for name, sizes in LLAMA_LAYERS.items()
    }
    return {name: rows for name, rows in layers.items() if rows}


def other_rows(card: Card) -> list[Row]:
    return [row for row in production_rows(card) if row.shape[1:] not in LLAMA_LAYERS.values()]


def fp8_rows(card: Card) -> list[Row]:
    """The FP8 products and quantisers. Chapter 21's chain is shown with the norms."""
    return [row for row in card.rows() if row.dtype.startswith("e4m3") and row.chapter != CHAIN]


def fp8_groups(card: Card) -> dict[tuple[str, str, str], list[Row]]:
    """The FP8 products that were timed on a whole suite, by chapter, form and suite."""
    groups: dict[tuple[str, str, str], list[Row]] = {}
    for row in fp8_rows(card):
        if len(row.shape) == 3:
            suite = "deepseek" if row.shape[0] >= 1024 else "decode"
            groups.setdefault((row.chapter, row.dtype, suite), []).append(row)
    return {key: rows for key, rows in groups.items() if len(rows) > 1}


def norm_suite(card: Card, chapter: str) -> list[Row]:
    """The `norm` suite in the chapter's first form of that job."""
    return [
        row
        for row in card.rows(chapter)
        if row.dtype in ("bf16", "bf16-quantize")
        and row.shape[0] in NORM_ROWS
        and row.shape[1:] == (4096,)
    ]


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
            if "e4m3" not in r.dtype
            for key in times
            if key in r.values
        ),
        default=1,
    )
    return lambda row: float(
        row.values["baseline_us"] / max(row.values.get("read_us", 0), row.values["flops"] / rate)
    )
