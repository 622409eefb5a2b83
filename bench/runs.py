"""Reads a chapter's --json output as a card's results."""

from __future__ import annotations

import sys

from bench.json_text import JsonText, quoted
from bench.program import BenchError
from bench.results import Card, Record, check_result


def name_of(run: Record) -> str:
    """The name that a card's file has for this run: chapter/type/shape."""
    mode = "" if run.get("mode") is None else run["mode"]
    for key, value in {**run, "mode": mode}.items():
        if key in ("chapter", "device", "dtype", "mode") and not isinstance(value, str):
            raise ValueError(f"{key} is {quoted(value)}, which is not text")
    shape = run["shape"]
    if not isinstance(shape, list) or any(type(size) is not int for size in shape):
        raise ValueError(f"shape is {quoted(shape)}, which is not a list of whole numbers")
    dtype = f"{run['dtype']}-{mode}" if mode else run["dtype"]
    return f"{run['chapter']}/{dtype}/{'x'.join(map(str, shape))}"


def timed_name(run: Record) -> str | None:
    """The run's name, or None if it failed or was not timed. Raises ValueError at a bad value."""
    for key in ("chapter", "device", "dtype", "shape", "passed", "time_us"):
        if key not in run:
            raise ValueError(f"this object has no '{key}', so it is not a chapter's --json output")
    if not isinstance(run["passed"], bool):
        raise ValueError(f"passed is {quoted(run['passed'])}, which is neither true nor false")
    name = name_of(run)
    if not run["passed"] or run["time_us"] is None or 0 in run["shape"]:
        return None
    check_result(name, run)
    return name


def card_of_runs(source: JsonText) -> Card:
    """The timed runs. They must be from one card, and of two at one shape the later counts."""
    card: Card | None = None
    repeats = []
    for position, run in source.objects():
        try:
            name = timed_name(run)
        except ValueError as error:
            raise source.error(position, str(error)) from error
        if name is None:
            continue
        card = card or Card(run["device"])
        if run["device"] != card.name:
            cards = f"{quoted(run['device'])}, and earlier ones from {quoted(card.name)}"
            raise source.error(position, f"this result is from {cards}; give each card a file")
        if name in card.results:
            repeats.append((position, name))
        card.results[name] = run
    if card is None:
        cause = "it holds no timed result; --check, --once and --cpu time nothing"
        raise BenchError(f"{source.name}: {cause}")
    if repeats:
        position, name = repeats[0]
        cause = f"{name} is timed again; of each repeated shape, only the last time counts"
        print(f"warning: {source.error(position, cause)}", file=sys.stderr)
    return card
