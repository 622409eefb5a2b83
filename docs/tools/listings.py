"""Takes a function or a type, with its comment, out of a clang-formatted or Python file.

In C++ it also takes a named region, which lies between two lines that read `// [name]`.
"""

from __future__ import annotations

import ast
import re
import textwrap

from bench.program import BenchError

MARKER = re.compile(r" *// \[[\w-]+\]")
MOST_LINES = 42  # A reader loses the thread of a longer listing.


def without_markers(lines: list[str]) -> str:
    """The lines as a listing. A `#pragma` is never indented, so it does not count."""
    kept = [line for line in lines if not MARKER.fullmatch(line)]
    code = [line for line in kept if line and not line.startswith("#")]
    indent = min((len(line) - len(line.lstrip()) for line in code), default=0)
    return "\n".join(line.removeprefix(" " * indent) for line in kept)


def extract_region(source: str, name: str) -> str:
    lines = source.splitlines()
    ends = [number for number, line in enumerate(lines) if line.strip() == f"// {name}"]
    if len(ends) != 2:
        raise BenchError(f"the region {name} needs a line `// {name}` at each of its two ends")
    return without_markers(lines[ends[0] : ends[1]])


def extract_python(source: str, name: str) -> str:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and node.name == name:
            first = min(one.lineno for one in [node, *node.decorator_list])
            return textwrap.dedent("\n".join(source.splitlines()[first - 1 : node.end_lineno]))
    raise BenchError(f"there is no definition of {name}")


def extract(source: str, name: str) -> str:
    lines = source.splitlines()
    definition = re.compile(
        rf"(struct|class) (alignas\(.*\) )?{name}\b|^(?!.*(return|=|//).*{name}).*[\w>&*)] {name}\("
    )
    wrapped = re.compile(rf"^ +{name}\(")  # A kernel whose launch bounds filled the line before.
    for first, line in enumerate(lines):
        if definition.search(line) or (wrapped.match(line) and "__global__" in lines[first - 1]):
            break
    else:
        raise BenchError(f"there is no definition of {name}")

    last, depth, opened = first, 0, False
    for last in range(first, len(lines)):
        code = lines[last].partition("//")[0]
        depth += code.count("{") - code.count("}")
        opened = opened or "{" in code
        if opened and depth == 0:
            break
    while first > 0 and lines[first - 1].strip() and not lines[first - 1].endswith(("}", ";", ":")):
        first -= 1
    return without_markers(lines[first : last + 1])


def listing(source: str, language: str, names: list[str]) -> str:
    """These definitions and regions as a fenced block."""

    def part(name: str) -> str:
        if language == "python":
            return extract_python(source, name)
        return extract_region(source, name) if name.startswith("[") else extract(source, name)

    text = "\n\n".join(map(part, names))
    if (count := len(text.splitlines())) > MOST_LINES:
        raise BenchError(f"the listing of {' '.join(names)} has {count} lines; split it in regions")
    return f"```{language}\n{text}\n```"
