"""Markdown tables of a card's profiler counters."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from bench.counters import METRICS, STALLS
from bench.results import Card, Record
from docs.tools.tables.markdown import code, plain, table

OVERVIEW = ("sectors", "load_conflicts", "occupancy", "tensor", "dram", "stall")


def share(part: str, whole: str) -> Callable[[Record], str]:
    return lambda c: f"{c[part] / c[whole]:.1%}" if c[whole] else "none"


def main_stall(counters: Record) -> str:
    """The commonest stall reason, and its share of all stalls."""
    waits = {meaning: counters[name] for name, meaning in STALLS.items() if name in counters}
    reason = max(waits, key=waits.__getitem__)
    return f"{reason} ({waits[reason] / sum(waits.values()):.0%})"


COUNTERS: dict[str, tuple[str, Callable[[Record], str]]] = {
    "sectors": (
        "Sectors for each global load request",
        lambda c: f"{c['load_sectors'] / c['load_requests']:.1f}" if c["load_requests"] else "none",
    ),
    "requests": ("Global load requests, millions", lambda c: f"{c['load_requests'] / 1e6:,.1f}"),
    "wavefronts": (
        "Shared load wavefronts, millions",
        lambda c: f"{c['shared_load_passes'] / 1e6:,.1f}",
    ),
    "load_conflicts": (
        "Shared load wavefronts due to conflicts",
        share("load_conflicts", "shared_load_passes"),
    ),
    "store_conflicts": (
        "Shared store wavefronts due to conflicts",
        share("store_conflicts", "shared_store_passes"),
    ),
    "instructions": ("Warp instructions, millions", lambda c: f"{c['instructions'] / 1e6:,.1f}"),
    "registers": ("Registers a thread", lambda c: f"{c['registers']:.0f}"),
    "occupancy": ("Occupancy", lambda c: f"{c['occupancy']:.0f}%"),
    "l1": ("L1 and shared memory busy", lambda c: f"{c['l1']:.0f}%"),
    "fma": ("fp32 units busy", lambda c: f"{c['fma']:.0f}%"),
    "tensor": ("Tensor cores busy", lambda c: f"{c['tensor']:.0f}%"),
    "dram": ("Global memory busy", lambda c: f"{c['dram']:.1f}%"),
    "dram_bytes": ("Read from memory, MB", lambda c: f"{c['dram_bytes'] / 1e6:,.0f}"),
    "dram_written": ("Written to memory, MB", lambda c: f"{c['dram_written'] / 1e6:,.0f}"),
    "launches": ("Kernels launched", lambda c: str(len(c.get("launches", [c])))),
    "stall": ("Warps wait most for", main_stall),
    "l2_bytes": ("Read from L2, MB", lambda c: f"{c['l2_sectors'] * 32 / 1e6:,.0f}"),
    "load_stalls": (
        "Warps waiting on global loads, per issue",
        lambda c: f"{c['long_scoreboard']:.2f}",
    ),
    "barrier_stalls": ("Warps waiting at a barrier, per issue", lambda c: f"{c['barrier']:.2f}"),
}


def cell(name: str, counters: Record) -> str:
    """One counter as text. It is empty if the GPU or the recorded run lacks the metric."""
    try:
        return COUNTERS[name][1](counters)
    except (KeyError, ValueError):
        return ""


def chapters_named(card: Card, words: Sequence[str]) -> list[str]:
    """The keys of the recorded counters that `words` name, such as 09 or 18-fast."""
    known = {key[:2] + key.partition(" -")[2]: key for key in card.counters}
    return [known[word] for word in words if word in known]


def metrics(card: Card, chapter: str, names: Sequence[str]) -> str:
    """These counters of one chapter, as Nsight Compute names and reports them."""
    rows = [
        [f"`{METRICS[name]}`", f"{card.counters[key][name]:,.0f}"]
        for key in chapters_named(card, [chapter])
        for name in names
        if name in card.counters[key]
    ]
    return table(["Metric", "Value"], rows)


def stalls(card: Card, chapter: str) -> str:
    """The stall reasons of one chapter that hold at least one warp, commonest first."""
    waits = [
        (card.counters[key].get(name, 0), name)
        for key in chapters_named(card, [chapter])
        for name in STALLS
    ]
    rows = [
        [f"`{name}`", STALLS[name], f"{warps:.1f}"]
        for warps, name in sorted(waits, reverse=True)
        if warps >= 1
    ]
    return table(["Stall reason", "Warps wait for", "Warps, for each issue"], rows, 2)


def side_by_side(card: Card, words: Sequence[str]) -> str:
    """A column for each chapter in `words`, such as 09 or 18-fast, and a row for each counter."""
    chapters = chapters_named(card, words)
    rows = [
        [COUNTERS[name][0], *(cell(name, card.counters[chapter]) for chapter in chapters)]
        for name in words
        if not name[0].isdigit()
    ]
    names = [plain(re.sub(r"(\d+)_\w+", r"Chapter \1", key)) for key in chapters]
    return table(["Nsight Compute", *names], rows if chapters else [])


def overview(card: Card) -> str:
    rows = [
        [code(chapter), *(cell(name, counters) for name in OVERVIEW)]
        for chapter, counters in sorted(card.counters.items())
    ]
    return table(["Chapter", *(COUNTERS[name][0] for name in OVERVIEW)], rows)
