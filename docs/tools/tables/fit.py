"""The Markdown table of the cost models' errors, from the summary that `./run fit` writes."""

from __future__ import annotations

from pathlib import Path

from bench.program import BenchError
from docs.tools.tables.markdown import code, plain, table

SUMMARY = "bench/fit/data/held_out.csv"
HEADER = ["Model", "GPU", "Shapes", "Timings", "Time error", "Mean loss", "Worst loss"]
HEADER += ["Choice not timed"]


def cells(line: str) -> list[str]:
    model, shapes, timings, time_error, mean_loss, worst_loss, untimed, gpu = line.split(",", 7)
    errors = [f"{float(error):.1%}" for error in (time_error, mean_loss, worst_loss)]
    counts = [f"{int(count):,}" for count in (shapes, timings, untimed)]
    return [code(model), plain(gpu), *counts[:2], *errors, counts[2]]


def held_out(root: Path) -> str:
    path = root / SUMMARY
    try:
        lines = path.read_text(encoding="utf-8").splitlines()[1:] if path.exists() else []
        return table(HEADER, map(cells, lines), 2)
    except ValueError as error:
        raise BenchError(f"{SUMMARY} is damaged; ./run fit --report rewrites it") from error
