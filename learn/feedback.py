"""Puts an exercise and a verdict into words."""

from __future__ import annotations

import linecache
import math
import re
import textwrap
from pathlib import Path

from bench.program import printable
from learn.catalogue import Exercise
from learn.grading import Reading, Verdict
from learn.measures import Counts
from learn.workbook import shown

MOST_LINES = 40
CASE_WORDS = {"padded": "with gaps between its rows", "shifted": "with rows that are not aligned"}


def row(label: str, text: str) -> str:
    """A label, and text whose further lines stand under its first."""
    lines = [printable(line.expandtabs()) for line in text.splitlines()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"(and {len(lines) - MOST_LINES} more lines)"]
    return f"  {label:<8} " + f"\n{'':11}".join(lines)


def wrapped(label: str, text: str) -> str:
    return row(label, textwrap.fill(text, 88))


def heading(exercise: Exercise, path: Path) -> str:
    title = f"{exercise.name}: {exercise.title} (chapter {exercise.chapter[:2]}, {exercise.kind})"
    return "\n".join([title, row("file", shown(path)), row("read", shown(exercise.section))])


def statement(exercise: Exercise) -> str:
    comment = exercise.text("SKELETON").partition("\n\n")[0]
    return "\n" + textwrap.indent(re.sub(r"(?m)^/// ?", "", comment), "  ") + "\n"


def name_word(word: str) -> str:
    name, _, values = word.partition("=")
    if values:
        return f"with the {name} {values.replace(':', ', ')}"
    return CASE_WORDS.get(word, f"with every input {word}")


def name_case(case: str) -> str:
    shape, *words = case.split(",")
    return " ".join([shape, *map(name_word, words)])


def accesses(line: Counts) -> list[str]:
    """What a line's loads and stores cost. A load may count for the line that uses its value."""
    return [
        f"the {space} {kind}s that it needs take "
        f"{line[f'{space}_{kind}_{unit}'] / requests:.1f} {unit} a request"
        for space, unit in (("global", "sectors"), ("shared", "wavefronts"))
        for kind in ("load", "store")
        if (requests := line[f"{space}_{kind}_requests"])
    ]


def cause(reading: Reading) -> list[str]:
    """The line that adds most to a miss, or else the sizes of the launches."""
    launches = reading.run.launches
    blame = reading.limit.measure.blame
    lines = [line for launch in launches for line in launch["lines"] if blame and blame(line) > 0]
    if blame and lines:
        line = max(lines, key=blame)
        linecache.checkcache(line["file"])
        code = linecache.getline(line["file"], line["line"]).strip()
        return [f"look at {shown(Path(line['file']))}:{line['line']}:  {code}", *accesses(line)]
    return [
        f"{launch['kernel']} has a grid of {math.prod(launch['grid'])} and "
        f"{math.prod(launch['block'])} threads a block"
        for launch in launches
    ]


def describe_reading(reading: Reading, exercise: Exercise) -> str:
    limit = reading.limit
    where = f" at {reading.case}" if len(exercise.measured) > 1 else ""
    value = f"{reading.value:.0f}" if reading.value >= 100 else f"{reading.value:.3g}"
    text = f"{limit.measure.label}: {value}{limit.measure.unit}{where} (the budget is {limit})"
    if reading.met:
        return f"yes  {text}"
    return "\n     ".join([f"NO   {text}", *cause(reading), limit.measure.advice])


def open_gaps(path: Path) -> str:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    return ", ".join(f"line {n}" for n, line in enumerate(lines, 1) if "// TODO" in line)


def describe(verdict: Verdict, exercise: Exercise, path: Path) -> str:
    if verdict.compile_error:
        return row("compile", f"NO\n{verdict.compile_error}")
    rows = [
        row(label, text)
        for label, text in (("warning", verdict.warnings), ("printf", verdict.printed))
        if text
    ]
    if verdict.right:
        rows.append(row("right", f"yes, at {len(exercise.cases) + len(exercise.measured)} shapes"))
        rows += [row("fast", describe_reading(reading, exercise)) for reading in verdict.readings]
    else:
        rows.append(row("right", f"NO, at {name_case(verdict.wrong_case)}\n{verdict.wrong}"))
    if verdict.passed:
        first = verdict.readings[0]
        profile = textwrap.dedent("".join(first.run.summaries))
        rows.append(row("profile", f"at {first.case}\n{profile}"))
    elif gaps := open_gaps(path):
        rows.append(row("TODO", gaps))
    return "\n".join(rows)
