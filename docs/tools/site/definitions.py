"""Finds the definition that a name in a listing refers to, from the tags of Universal Ctags.

Doxygen's own cross-references ignore scopes and includes, and every chapter has a `Stage` and a
`block_m` of its own. So a name is looked up here roughly as a compiler would, and one that could
mean several things gets no link.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SUFFIXES = (".cu", ".cuh", ".cpp", ".hpp", ".py")
CTAGS_FLAGS = (
    "--quiet",
    "--options=NONE",
    "--output-format=json",
    "--sort=no",
    "--fields=NFKnse",
    "--langmap=C++:+.cu.cuh",
    "--kinds-C++=+plzZ",
    "--kinds-Python=+lz",
    "-I__launch_bounds__+,__align__+,alignas+,static_assert+,__global__,__device__,__host__",
    "-I__forceinline__,__grid_constant__",
)
LOCAL_KINDS = ("local", "parameter", "tparam")
FUNCTION_KINDS = ("function", "prototype")
CLASS_KINDS = ("class", "struct", "union")
# The type before a dot is not known, and the standard library has methods with these names too.
STANDARD_METHODS = ("at", "begin", "count", "data", "empty", "end", "find", "get", "size", "value")
INCLUDE = re.compile(r'^#include "(.+?)"', re.MULTILINE)
IMPORT = re.compile(r"^from \S+ import .*", re.MULTILINE)
BINDING = re.compile(r"\bauto&* \[([\w, ]+)\]")
USING = re.compile(r"using namespace ([\w:]+);")

Scope = tuple[str, ...]


@dataclass(frozen=True)
class Definition:
    name: str
    kind: str
    path: str  # It is relative to the root.
    line: int
    last_line: int
    scope: Scope
    is_member: bool = False
    is_private: bool = False  # It is in an unnamed namespace.


def ctags_program() -> str:
    """Debian has its own name for Universal Ctags, because `ctags` may be another program."""
    return shutil.which("ctags-universal") or "ctags"


def read_tags(root: Path, paths: Iterable[str]) -> Iterator[Definition]:
    command = [ctags_program(), *CTAGS_FLAGS, "-f", "-", "-L", "-"]
    output = subprocess.check_output(command, input="\n".join(paths), cwd=root, encoding="utf-8")
    for tag in map(json.loads, output.splitlines()):
        scope = re.findall(r"[^:.]+", tag.get("scope", ""))
        if tag["_type"] == "tag" and not tag["name"].startswith("__anon"):
            yield Definition(
                tag["name"],
                tag["kind"],
                tag["path"],
                tag["line"],
                tag.get("end", tag["line"]),
                tuple(part for part in scope if not part.startswith("__anon")),
                tag["kind"] != "tparam" and tag.get("scopeKind") in CLASS_KINDS,
                "__anon" in tag.get("scope", ""),
            )


class Definitions:
    """The definitions in the C++ and Python files of some folders."""

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self.root = root
        files = (path for folder in folders for path in sorted((root / folder).rglob("*")))
        self.texts = {
            str(path.relative_to(root)): path.read_text(encoding="utf-8")
            for path in files
            if path.suffix in SUFFIXES
        }
        self.by_file: dict[str, list[Definition]] = {path: [] for path in self.texts}
        for definition in read_tags(root, self.texts):
            self.by_file[definition.path].append(definition)
        # These are asked the same question for one name after another.
        self._visible_from = cache(self._find_visible)
        self._scopes_searched = cache(self._find_scopes)

    def _used_by(self, path: str) -> list[str]:
        """The files that this one includes, or the modules beside it that it imports."""
        if path.endswith(".py"):
            words = re.findall(r"\w+", " ".join(IMPORT.findall(self.texts[path])))
            named = [str(Path(path).with_name(f"{word}.py")) for word in words]
        else:
            # A header's path starts at the root, or at the root of an example's own tree.
            headers = INCLUDE.findall(self.texts[path])
            named = [str(folder / header) for header in headers for folder in Path(path).parents]
        return [other for other in named if other in self.texts]

    def _scope_at(self, path: str, line: int) -> Scope:
        around = (
            (*one.scope, one.name)
            for one in self.by_file[path]
            if one.line <= line <= one.last_line
            and one.kind in ("namespace", *FUNCTION_KINDS, *CLASS_KINDS)
        )
        return max(around, key=len, default=())

    def _bindings(self, path: str) -> Iterator[Definition]:
        """The names in structured bindings, which Ctags does not report."""
        for line, text in enumerate(self.texts[path].splitlines(), 1):
            for name in re.findall(r"\w+", " ".join(BINDING.findall(text))):
                yield Definition(name, "local", path, line, line, self._scope_at(path, line))

    def _find_visible(self, path: str) -> dict[str, list[Definition]]:
        """The definitions that a file can see, by their names."""
        files = [path]
        for file in files:
            files += [one for one in dict.fromkeys(self._used_by(file)) if one not in files]
        found = [*self._bindings(path), *(one for file in files for one in self.by_file[file])]
        # A function that a header only declares is defined in the source file beside it.
        declared = {(one.name, one.scope) for one in found if one.kind == "prototype"}
        beside = {str(Path(file).with_suffix(end)) for file in files for end in (".cpp", ".cu")}
        found += [
            one
            for file in sorted(beside.difference(files))
            for one in self.by_file.get(file, ())
            if (one.name, one.scope) in declared and not one.is_private
        ]
        visible: dict[str, list[Definition]] = {}
        for one in found:
            if one.path == path or one.kind not in LOCAL_KINDS:
                visible.setdefault(one.name, []).append(one)
        return visible

    def _find_scopes(self, path: str, line: int) -> list[Scope]:
        """The scopes around a line, from the innermost, and then those of `using namespace`."""
        here = self._scope_at(path, line)
        scopes = [here[:depth] for depth in range(len(here), -1, -1)]
        used = [tuple(name.split("::")) for name in USING.findall(self.texts[path])]
        return [*scopes, *(outer + inner for inner in used for outer in scopes)]

    def _in_scope(
        self, named: list[Definition], path: str, line: int, qualifier: Scope
    ) -> list[Definition]:
        """Those of the definitions that are in the first scope that has any."""
        for scope in self._scopes_searched(path, line):
            if found := [one for one in named if one.scope == scope + qualifier]:
                return found
        return []

    def _is_alias(self, name: str, path: str, line: int) -> bool:
        """Whether the name stands for a type that Ctags does not know, as a template's `T` does."""
        found = self._in_scope(self._visible_from(path).get(name, []), path, line, ())
        return any(one.kind in ("typedef", *LOCAL_KINDS) for one in found)

    def find(self, path: str, line: int, before: str, name: str, after: str) -> Definition | None:
        """What `name` means on this line of this file, between the texts `before` and `after`."""
        named = self._visible_from(path).get(name, []) if path in self.texts else []
        if not named or any((one.path, one.line) == (path, line) for one in named):
            return None
        qualifier = tuple(re.findall(r"(\w+)::(?=(?:\w+::)*$)", before))
        if owner := re.search(r"(\w*)(?<!\.)(?:\.|->)(?:template )?$", before):
            is_call = after.startswith(("(", "<")) and name not in STANDARD_METHODS
            methods = [one for one in named if one.is_member and one.kind in FUNCTION_KINDS]
            in_module = [one for one in named if Path(one.path).name == f"{owner[1]}.py"]
            found = [one for one in in_module if not one.scope] or methods * is_call
        elif before.endswith(">::") or (path.endswith(".py") and after.startswith("=")):
            return None
        elif qualifier and self._is_alias(qualifier[-1], path, line):
            found = [one for one in named if one.is_member]
        else:
            found = self._in_scope(named, path, line, qualifier)
        found = [one for one in found if one.kind != "prototype"] or found
        if len({(one.path, one.scope) for one in found}) != 1:
            return None
        return None if found[0].kind in ("namespace", *LOCAL_KINDS) else found[0]
