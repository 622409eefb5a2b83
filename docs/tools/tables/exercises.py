"""Lists a chapter's graded exercises, the whole course's, and what their budgets can count."""

from __future__ import annotations

import os
from pathlib import Path

from docs.tools.tables.markdown import plain, table
from learn.catalogue import Exercise, all_exercises, exercises_of
from learn.measures import MEASURES


def cells(exercise: Exercise, page: Path) -> list[str]:
    section = os.path.relpath(exercise.section, page.resolve().parent).removeprefix(page.name)
    return [exercise.kind, f"[{plain(exercise.title)}]({section})"]


def of_lesson(lesson: Path) -> str:
    rows = [
        [f"`./run learn {one.name}`", *cells(one, lesson)] for one in exercises_of(lesson.parent)
    ]
    return (
        "You write these, and they are [graded](../../docs/learn.md) without a GPU. "
        "Each links to the section that it needs.\n\n"
        + table(["Command", "Kind", "Exercise"], rows, 3)
    )


def of_course(page: Path, root: Path) -> str:
    exercises = all_exercises(root).values()
    rows = [[one.chapter[:2], f"`{one.name}`", *cells(one, page)] for one in exercises]
    return table(["Chapter", "Name", "Kind", "Exercise, and what to read"], rows, 4)


def measures() -> str:
    rows = [
        [f"`{name}`", one.label + (", in %" if one.unit == "%" else ""), one.advice]
        for name, one in MEASURES.items()
    ]
    return table(["Measure", "Meaning", "If you miss it"], rows, 3)
