"""Takes a function or a type, with its comment, out of a clang-formatted or Python file."""

from __future__ import annotations

import ast
import re
import textwrap

from bench.program import BenchError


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
    return textwrap.dedent("\n".join(lines[first : last + 1]))
