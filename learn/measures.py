"""The quantities that a budget can limit, each worked out from the emulator's counters."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Counts = dict[str, Any]  # A launch or one of its lines, as docs/counters.md describes them.

EMULATED_SMS = 4
KIB = 1024
GLOBAL_REQUESTS = ("global_load_requests", "global_store_requests", "global_atomic_requests")
SECTORS = ("global_load_sectors", "global_store_sectors")
WAVEFRONTS = ("shared_load_wavefronts", "shared_store_wavefronts")
CONFLICTS = ("shared_load_bank_conflicts", "shared_store_bank_conflicts")
BARRIER = r"bar(rier)?\.(?!warp)"


def add_up(counts: Counts, *keys: str) -> int:
    return sum(counts.get(key, 0) for key in keys)


def loaded_bytes(counts: Counts) -> int:
    return 32 * add_up(counts, "global_load_sectors") + add_up(counts, "tma_load_bytes")


@dataclass(frozen=True)
class Run:
    """One call of an answer: what the problem asks for, and the launches that did it."""

    flops: float
    bytes: float  # Each operand once.
    launches: list[Counts]
    summaries: list[str]

    def total(self, *keys: str) -> int:
        return sum(add_up(launch, *keys) for launch in self.launches)

    def opcodes(self, pattern: str) -> list[Counts]:
        """The counts of the PTX instructions whose names start with this pattern."""
        return [
            counts
            for launch in self.launches
            for name, counts in launch["opcodes"].items()
            if re.match(pattern, name)
        ]

    @property
    def blocks(self) -> int:
        return sum(math.prod(launch["grid"]) for launch in self.launches)

    @property
    def warps(self) -> int:
        return sum(
            math.prod(launch["grid"]) * math.ceil(math.prod(launch["block"]) / 32)
            for launch in self.launches
        )


@dataclass(frozen=True)
class Measure:
    label: str
    value: Callable[[Run], float]
    # How much a line of the source adds to a miss. Without this, the launch's sizes are the cause.
    blame: Callable[[Counts], float] | None = None
    unit: str = ""


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0


def by(*keys: str) -> Callable[[Counts], float]:
    return lambda line: add_up(line, *keys)


def per(label: str, keys: tuple[str, ...], divisor: Callable[[Run], float]) -> Measure:
    return Measure(label, lambda run: ratio(run.total(*keys), divisor(run)), by(*keys))


def share_by_opcode(label: str, pattern: str, amount: Callable[[Counts], float]) -> Measure:
    """The percentage of something that one kind of instruction does. The others are to blame."""

    def value(run: Run) -> float:
        return 100 * ratio(sum(map(amount, run.opcodes(pattern))), sum(map(amount, run.launches)))

    def blame(line: Counts) -> float:
        return 0 if any(re.match(pattern, name) for name in line["opcodes"]) else amount(line)

    return Measure(label, value, blame, "%")


def sector_waste(run: Run) -> float:
    return ratio(run.total(*SECTORS), run.total(*SECTORS) - run.total("global_excess_sectors"))


def barriers(run: Run) -> float:
    return ratio(sum(counts["instructions"] for counts in run.opcodes(BARRIER)), run.warps)


def at_barrier(line: Counts) -> float:
    return line["instructions"] if any(re.match(BARRIER, name) for name in line["opcodes"]) else 0


MEASURES = {
    "blocks": Measure("blocks launched", lambda run: run.blocks),
    "warp_requests": per("global requests by each warp", GLOBAL_REQUESTS, lambda run: run.warps),
    "requests": per(
        "global requests for each KiB of the operands", GLOBAL_REQUESTS, lambda run: run.bytes / KIB
    ),
    "atomics": per(
        "global atomic requests for each KiB of the operands",
        ("global_atomic_requests",),
        lambda run: run.bytes / KIB,
    ),
    "sectors": Measure(
        "sectors a request, over the fewest that would do",
        sector_waste,
        by("global_excess_sectors"),
        "x",
    ),
    "load_width": Measure(
        "sectors a global load request",
        lambda run: ratio(run.total("global_load_sectors"), run.total("global_load_requests")),
        by("global_load_requests"),
    ),
    "bytes_per_flop": per("global bytes for each FLOP", ("global_bytes",), lambda run: run.flops),
    "traffic": Measure(
        "global bytes moved, over the operands' size",
        lambda run: run.total("global_bytes") / run.bytes,
        by("global_bytes"),
        "x",
    ),
    "wavefronts": per(
        "shared wavefronts for each 1000 FLOPs", WAVEFRONTS, lambda run: run.flops / 1000
    ),
    "conflicts": Measure(
        "shared wavefronts that are bank conflicts",
        lambda run: 100 * ratio(run.total(*CONFLICTS), run.total(*WAVEFRONTS)),
        by(*CONFLICTS),
        "%",
    ),
    "barriers": Measure("block barriers that each warp passes", barriers, at_barrier),
    "overlap": Measure(
        "FLOPs done while a global load is on its way",
        lambda run: 100 * ratio(run.total("overlapped_flops"), run.total("flops")),
        loaded_bytes,
        "%",
    ),
    "busiest_sm": Measure(
        f"FLOPs of the busiest of {EMULATED_SMS} SMs, over an even share of the problem's",
        lambda run: run.total("busiest_sm_flops") / (run.flops / EMULATED_SMS),
        unit="x",
    ),
    "producer_flops": Measure(
        "FLOPs done by warps that also start TMA loads",
        lambda run: 100 * ratio(run.total("producer_flops"), run.total("flops")),
        by("tma_load_bytes"),
        "%",
    ),
    "tensor_cores": share_by_opcode("FLOPs done by tensor cores", r"w?mma|wgmma", by("flops")),
    "mma": share_by_opcode("FLOPs done by mma.sync", r"mma", by("flops")),
    "fp8_mma": share_by_opcode("FLOPs done by tensor cores in FP8", r"(wg)?mma.*e4m3", by("flops")),
    "wgmma": share_by_opcode("FLOPs done by wgmma", r"wgmma", by("flops")),
    "cp_async": share_by_opcode("bytes loaded by cp.async", r"cp\.async", loaded_bytes),
    "tma": share_by_opcode("bytes loaded by TMA", r"cp\.async\.bulk", loaded_bytes),
    "multicast": share_by_opcode("bytes loaded by a multicast", r"cp.*multicast", loaded_bytes),
}
