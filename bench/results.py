"""A card's file in bench/results. docs/method.md describes the format."""

from __future__ import annotations

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.migration import migrate

ROOT = Path(__file__).resolve().parent.parent
FORMAT = 1
SECTIONS = ("runs", "results", "counters")
OPTIONAL_SECTIONS = ("pytorch",)

Record = dict[str, Any]
Shape = tuple[int, ...]


class BenchError(Exception):
    """Something that the user can mend, with a message that says what."""


@dataclass(frozen=True)
class Row:
    """One benchmark: a chapter, with one element type, at one shape."""

    chapter: str
    dtype: str
    shape: Shape
    values: Record

    @property
    def operation(self) -> str:
        """The job's folder in common/jobs, such as gemm or norm."""
        return str(self.values["operation"])

    @property
    def suites(self) -> list[str]:
        """The job's suites that contain this shape."""
        return list(self.values["suites"])

    @property
    def time_us(self) -> float:
        return float(self.values["time_us"])

    def ratio(self, baseline: str = "baseline_us", ours: str = "time_us") -> float:
        return float(self.values[baseline] / self.values[ours])

    def gbps(self, time: str = "time_us") -> float:
        return float(self.values["bytes"] / self.values[time] / 1e3)

    @property
    def tflops(self) -> float:
        return float(self.values["flops"] / self.time_us / 1e6)


@dataclass
class Card:
    name: str
    runs: dict[str, Record] = field(default_factory=dict)
    results: dict[str, Record] = field(default_factory=dict)
    counters: dict[str, Record] = field(default_factory=dict)
    pytorch: dict[str, Record] = field(default_factory=dict)

    @property
    def slug(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")

    def rows(self, chapter: str | None = None) -> list[Row]:
        rows = []
        for name, values in self.results.items():
            folder, dtype, shape = name.split("/")
            if chapter in (None, folder):
                rows.append(Row(folder, dtype, tuple(map(int, shape.split("x"))), values))
        return sorted(rows, key=lambda row: (row.chapter, row.dtype, row.shape))


def write_atomically(path: Path, text: str) -> None:
    """Writes a file so that a crash leaves its old contents or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load(path: Path) -> Card:
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        if document["format"] > FORMAT:
            raise BenchError(f"{path} comes from a newer version of Kernel Ladder; update first")
        card = Card(document["card"], *(dict(document[section]) for section in SECTIONS))
        for section in OPTIONAL_SECTIONS:
            setattr(card, section, dict(document.get(section, {})))
        for row in card.rows():
            row.ratio()  # Raises if the record has no usable times.
        for name, record in card.results.items():
            migrate(name, record)
    except (ValueError, KeyError, TypeError, ZeroDivisionError) as error:
        raise BenchError(f"{path} is damaged ({error!r}); restore it or move it away") from error
    return card


def dump(card: Card) -> str:
    """JSON with a line for each record, which keeps diffs readable."""
    parts = [f'"format": {FORMAT}', f'"card": {json.dumps(card.name)}']
    for section in (*SECTIONS, *(name for name in OPTIONAL_SECTIONS if getattr(card, name))):
        records = sorted(getattr(card, section).items())
        lines = ",".join(f"\n  {json.dumps(key)}: {json.dumps(value)}" for key, value in records)
        parts.append(f'"{section}": {{{lines}\n}}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def load_all(root: Path = ROOT) -> list[Card]:
    """Every card. The first is the one that the README and the lessons quote: the H100."""
    cards = [load(path) for path in sorted((root / "bench" / "results").glob("*.json"))]
    return sorted(cards, key=lambda card: card.name != "NVIDIA H100 80GB HBM3")


@contextmanager
def updating(name: str, root: Path = ROOT) -> Iterator[Card]:
    """Loads a card's records under a lock for the caller to change, and then saves them."""
    directory = root / "bench" / "results"
    directory.mkdir(parents=True, exist_ok=True)
    lock = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        path = directory / f"{Card(name).slug}.json"
        card = load(path) if path.exists() else Card(name)
        yield card
        write_atomically(path, dump(card))
    finally:
        os.close(lock)
