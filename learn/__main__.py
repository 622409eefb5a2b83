"""Write kernels yourself, and have them graded on results and on speed, with or without a GPU.

Without arguments, this grades the exercise in hand, and once that passes sets the next. Your files
are in workbook/, or in the folder that KERNEL_LADDER_WORKBOOK names. Only a pass exits 0.
"""

from __future__ import annotations

import argparse
import difflib
import json
import time
from contextlib import suppress
from pathlib import Path

from bench.program import BenchError, printable, run_program
from learn import compiler, feedback, ladder
from learn.catalogue import Exercise, all_exercises
from learn.grading import grade
from learn.workbook import Workbook, shown

POLL_SECONDS = 0.1
Exercises = dict[str, Exercise]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run learn", description=__doc__, allow_abbrev=False)
    parser.add_argument("name", nargs="?", metavar="NAME", help="an exercise, by name or by file")
    action = parser.add_mutually_exclusive_group()
    for flag, meaning in (
        ("--hint", "show the next hint"),
        ("--watch", "grade again at each save, until Ctrl-C"),
        ("--solution", "show our solution, as a diff from your file"),
        ("--reset", "start from a new skeleton, and keep the old file beside it"),
        ("--list", "list the exercises, with your progress"),
    ):
        action.add_argument(flag, action="store_true", help=meaning)
    parser.add_argument("--json", action="store_true", help="with --list: an object a line")
    arguments = parser.parse_args()
    if arguments.json and not arguments.list:
        parser.error("--json goes with --list")
    if arguments.list and arguments.name:
        parser.error("--list takes no NAME")
    return arguments


def named(text: str, exercises: Exercises) -> Exercise:
    name = Path(text).name.removesuffix(".cu").lower().replace("-", "_")
    if name in exercises:
        return exercises[name]
    near = [one.name for one in exercises.values() if one.chapter[:2] == name.zfill(2)]
    near = near or difflib.get_close_matches(name, exercises)
    advice = f"Did you mean {' or '.join(near)}?" if near else "./run learn --list shows them all."
    raise BenchError(f"there is no exercise '{printable(text)}'. {advice}")


def show_list(book: Workbook, exercises: Exercises, as_json: bool) -> None:
    in_hand = book.in_hand(exercises)
    for one in exercises.values():
        state = book.state(one)
        if as_json:
            keys = {"name": one.name, "chapter": one.chapter, "state": state}
            print(json.dumps({**keys, "path": str(book.path(one)), "kind": one.kind}))
        else:
            mark = ">" if one == in_hand else " "
            print(f"{mark} {one.chapter[:2]}  {one.name:<18} {state:<8} {one.kind:<13} {one.title}")
    if not as_json:
        passed = sum(book.state(one) == "passed" for one in exercises.values())
        print(f"\n{passed} of {len(exercises)} passed. Your files are in {shown(book.folder)}.")


def show_solution(exercise: Exercise, path: Path) -> None:
    yours = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    ours = exercise.text("SOLUTION").splitlines()
    diff = difflib.unified_diff(yours, ours, shown(path), "our solution", lineterm="")
    print("\n".join(diff) or "Your file is our solution.")


def introduce(book: Workbook, exercise: Exercise) -> None:
    is_new = book.start(exercise)
    print(feedback.heading(exercise, book.path(exercise)), flush=True)
    if is_new:
        print(feedback.statement(exercise), flush=True)


def grade_and_tell(book: Workbook, exercise: Exercise) -> bool:
    path = book.path(exercise)
    verdict = grade(exercise, path)
    book.record(exercise, verdict.passed)
    print(feedback.describe(verdict, exercise, path), flush=True)
    if not verdict.passed:
        print(f"Not yet. For a hint: ./run learn {exercise.name} --hint", flush=True)
        return False
    print(f"{exercise.name} passed.", flush=True)
    if exercise.kind == "from blank":
        print(feedback.row("GPU", ladder.time_answer(exercise, path)), flush=True)
    return True


def set_next(book: Workbook, done: Exercise, exercises: Exercises) -> Exercise | None:
    following = book.next_from(done, exercises)
    if following is None:
        print(f"\nAll {len(exercises)} exercises have passed.", flush=True)
    else:
        print("\nNext is ", end="")
        introduce(book, following)
    return following


def contents(path: Path) -> bytes | None:
    """The file's bytes, or None while it is away, as it is in the middle of many editors' saves."""
    with suppress(FileNotFoundError):
        return path.read_bytes() if path.is_file() else None
    return None


def watch(book: Workbook, exercise: Exercise, exercises: Exercises, moves_on: bool) -> None:
    graded = None
    while True:
        saved = contents(book.path(exercise))
        time.sleep(POLL_SECONDS)
        # A file that is the same at two looks is no longer being written.
        if saved in (None, graded) or saved != contents(book.path(exercise)):
            continue
        graded = saved
        if grade_and_tell(book, exercise) and moves_on:
            exercise = set_next(book, exercise, exercises) or exercise
        print(f"\nWatching {shown(book.path(exercise))}. Ctrl-C ends this.\n", flush=True)


def main() -> int:
    arguments = parse_arguments()
    book = Workbook.of_reader()
    exercises = all_exercises()
    if arguments.list:
        show_list(book, exercises, arguments.json)
        return 0
    has_name = arguments.name is not None
    exercise = named(arguments.name, exercises) if has_name else book.in_hand(exercises)
    if arguments.reset:
        if old := book.set_aside(exercise):
            print(f"Your file is now {shown(old)}.")
        introduce(book, exercise)
    elif arguments.hint:
        book.start(exercise)
        for number, hint in enumerate(exercise.hints[: book.take_hint(exercise)], 1):
            print(feedback.wrapped(f"hint {number}/{len(exercise.hints)}", hint))
    elif arguments.solution:
        book.start(exercise)
        show_solution(exercise, book.path(exercise))
    else:
        introduce(book, exercise)
        compiler.build("grader")
        if arguments.watch:
            watch(book, exercise, exercises, moves_on=not has_name)
        if not grade_and_tell(book, exercise):
            return 1
        set_next(book, exercise, exercises)
    return 0


if __name__ == "__main__":
    run_program("learn", main, failure=2)
