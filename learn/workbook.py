"""The reader's files and progress. No file of theirs is ever written to, or removed.

Each fact of progress is a file of its own in `.progress`, so that two terminals never undo each
other's changes, and there is no format that could be damaged.
"""

from __future__ import annotations

import itertools
import os
from dataclasses import dataclass
from pathlib import Path

from bench.program import BenchError, printable
from bench.results import ROOT, write_atomically
from learn.catalogue import Exercise

SETTING = "KERNEL_LADDER_WORKBOOK"


def user_folder() -> Path:
    return Path(os.environ.get("LADDER_CWD") or Path.cwd())


def shown(path: Path) -> str:
    """The path as the reader would type it, from where they ran ./run."""
    here = user_folder().resolve()
    return printable(path.relative_to(here) if path.is_relative_to(here) else path)


@dataclass(frozen=True)
class Workbook:
    folder: Path

    @staticmethod
    def of_reader() -> Workbook:
        name = os.environ.get(SETTING)
        folder = (user_folder() / os.path.expanduser(name) if name else ROOT / "workbook").resolve()  # noqa: PTH111
        if folder.exists() and not folder.is_dir():
            raise BenchError(f"the workbook, {shown(folder)}, is not a folder")
        if set(str(folder)) & set('"\\\n'):
            raise BenchError(
                f"nvcc cannot take a path with a quote, a backslash or a new line: set {SETTING} "
                f"to another folder than {shown(folder)}"
            )
        return Workbook(folder)

    def path(self, exercise: Exercise) -> Path:
        return self.folder / f"{exercise.name}.cu"

    def fact(self, name: str) -> Path:
        return self.folder / ".progress" / name

    def state(self, exercise: Exercise) -> str:
        if not self.path(exercise).exists():
            return "new"
        return "passed" if self.fact(f"{exercise.name}.passed").exists() else "started"

    def start(self, exercise: Exercise) -> bool:
        """Takes the exercise in hand. Returns whether it had no file yet, and so got a skeleton."""
        write_atomically(self.fact("in_hand"), exercise.name)
        if os.path.lexists(self.path(exercise)):
            return False
        self.record(exercise, passed=False)
        write_atomically(self.path(exercise), exercise.text("SKELETON"))
        return True

    def set_aside(self, exercise: Exercise) -> Path | None:
        """Renames the reader's file, if there is one, to the first name that is free."""
        path = self.path(exercise)
        if not os.path.lexists(path):
            return None
        names = (path.with_suffix(f".old{number}.cu") for number in itertools.count(1))
        return path.rename(next(name for name in names if not os.path.lexists(name)))

    def record(self, exercise: Exercise, passed: bool) -> None:
        mark = self.fact(f"{exercise.name}.passed")
        mark.touch() if passed else mark.unlink(missing_ok=True)

    def take_hint(self, exercise: Exercise) -> int:
        """Counts one more hint as given, and returns how many have been. A byte stands for each."""
        path = self.fact(f"{exercise.name}.hints")
        with path.open("ab") as tally:
            tally.write(b"|")
        return min(path.stat().st_size, len(exercise.hints))

    def in_hand(self, exercises: dict[str, Exercise]) -> Exercise:
        path = self.fact("in_hand")
        name = path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else ""
        first = next(iter(exercises.values()))
        return exercises.get(name) or self.next_from(first, exercises) or first

    def next_from(self, exercise: Exercise, exercises: dict[str, Exercise]) -> Exercise | None:
        """The first that has not passed, from this one on, and then from the course's start."""
        order = list(exercises.values())
        at = order.index(exercise)
        return next((one for one in order[at:] + order[:at] if self.state(one) != "passed"), None)
