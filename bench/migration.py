"""Adds `operation`, `suites`, `layer` and `waves` to the records that release 0.1.0 wrote.

suites-0.1.0.json lists the suites of that release's jobs. It is a fact about that release, so it
stays as it is when a job's suites change.
"""

from __future__ import annotations

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

# That release kept a variant's block counts only in its note, always in this form.
WAVES_NOTE = re.compile(r"(\d+) blocks, room for (\d+) at once")


@cache
def released() -> dict[str, Any]:
    path = Path(__file__).with_name("suites-0.1.0.json")
    return dict(json.loads(path.read_text(encoding="utf-8")))


def operation_of(dtype: str, shape: str, record: dict[str, Any]) -> str:
    """Which of that release's five jobs a record is from, even in a user's own chapter."""
    is_product = shape.count("x") == 2
    if not dtype.startswith("e4m3"):
        return "gemm" if is_product else "norm"
    if not is_product:
        return "quantize"
    return "norm_gemm" if "stages" in record else "fp8"


def migrate(name: str, record: dict[str, Any]) -> None:
    """Adds the keys to the record called `name`, unless it has them. Its other keys stay."""
    if "operation" in record:
        return
    _, form, shape = name.split("/")
    dtype = form.partition("-")[0]
    operation = record["operation"] = operation_of(dtype, shape, record)
    record["suites"] = sorted(
        entry["suite"]
        for entry in released()["suites"]
        if entry["operation"] == operation
        and dtype in entry.get("types", [dtype])
        and shape in entry["shapes"]
    )
    if "llama" in record["suites"]:
        record["layer"] = released()["llama_layers"][shape.partition("x")[2]]
    if waves := {
        variant: [int(counts[1]), int(counts[2])]
        for variant, note, _ in record.get("variants", [])
        if (counts := WAVES_NOTE.fullmatch(note))
    }:
        record["waves"] = waves
