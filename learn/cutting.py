"""Cuts an exercise's solution, its skeleton or its naive answer out of the one file that has all.

The file chooses between them with `#if SKELETON`, `#elif NAIVE` and `#else`, so that as it stands
it compiles to the solution. A condition may also be `SKELETON || NAIVE`, or `!SKELETON`.
"""

from __future__ import annotations

import re
from typing import Literal

from bench.program import BenchError

Version = Literal["SOLUTION", "SKELETON", "NAIVE"]
DIRECTIVE = re.compile(r"#(if|elif|else|endif)\b *(.*)")
TERM = re.compile(r"(!?)(SKELETON|NAIVE)")


def holds(condition: str, version: Version) -> bool:
    terms = [TERM.fullmatch(term.strip()) for term in condition.split("||")]
    if not all(terms):
        raise BenchError(f"an exercise cannot be cut at the condition '{condition}'")
    return any((term[2] == version) != bool(term[1]) for term in terms if term)


def cut(source: str, version: Version) -> str:
    kept = []
    inside, keeping, taken = False, True, False
    for line in source.splitlines(keepends=True):
        directive = DIRECTIVE.match(line)
        if not directive:
            if keeping:
                kept.append(line)
        elif inside == (directive[1] == "if"):
            raise BenchError(f"an exercise's '{line.strip()}' is nested, or has no #if")
        elif directive[1] == "endif":
            inside, keeping, taken = False, True, False
        else:
            keeping = not taken and (directive[1] == "else" or holds(directive[2], version))
            inside, taken = True, taken or keeping
    if inside:
        raise BenchError("an exercise's #if has no #endif")
    return "".join(kept)
