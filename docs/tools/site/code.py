"""Highlighted listings, and the diff of a chapter from the one that it builds on."""

from __future__ import annotations

import difflib
import re
from itertools import pairwise
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from bench.program import BenchError

LANGUAGES = {".cu": "cpp", ".cuh": "cpp", ".hpp": "cpp", ".txt": "cmake"}
CONTEXT_LINES = 3
# A diff only counts a longer run of removed lines: it has moved, or is no part of the idea.
MOST_REMOVED = 30


def coloured(text: str, language: str) -> str:
    lexer: Lexer
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return highlight(text, lexer, HtmlFormatter(nowrap=True, classprefix="t-"))


def language_of(path: Path) -> str:
    return LANGUAGES.get(path.suffix, path.suffix[1:])


def listing(text: str, language: str) -> str:
    return f'<pre class="listing">{coloured(text, language)}</pre>\n'


def base_of(folder: Path) -> Path | None:
    """The chapter that the lesson names in `<!-- builds on NN -->`, or else the one before.
    Nothing builds on chapter 00, whose code no other chapter shares."""
    earlier = sorted(p.parent for p in folder.parent.glob("*/README.md") if p.parent < folder)
    earlier = [other for other in earlier if not other.name.startswith("00_")]
    lesson = (folder / "README.md").read_text(encoding="utf-8")
    if named := re.search(r"<!-- builds on (\d+) -->", lesson):
        earlier = [other for other in earlier if other.name.startswith(f"{named[1]}_")]
        if not earlier:
            raise BenchError(f"{folder.name} builds on {named[1]}, which is no earlier chapter")
    return earlier[-1] if earlier else None


def file_diff(old: Path, new: Path, name: str) -> str:
    texts = [path.read_text(encoding="utf-8") if path.exists() else "" for path in (old, new)]
    before, after = (coloured(text, language_of(new)).splitlines() for text in texts)
    old_lines, new_lines = (text.splitlines() for text in texts)
    matcher = difflib.SequenceMatcher(None, old_lines, new_lines, autojunk=False)
    lines = []
    removed = 0
    for hunk in matcher.get_grouped_opcodes(CONTEXT_LINES):
        lines.append(f'<span class="hunk">line {hunk[0][3] + 1}</span>')
        for kind, i, i_end, j, j_end in hunk:
            if kind == "equal":
                lines += [f'<span class="same">{line}</span>' for line in after[j:j_end]]
            else:
                gone = before[i:i_end]
                removed += len(gone)
                if len(gone) > MOST_REMOVED:
                    gone = [f"<i>{len(gone)} lines</i>"]
                lines += [f"<del>{line}</del>" for line in gone]
                lines += [f"<ins>{line}</ins>" for line in after[j:j_end]]
    added = sum(line.startswith("<ins>") for line in lines)
    size = f"{added} lines added, {removed} removed" if old.exists() else f"new, {added} lines"
    return (
        f"<details{' open' * (len(lines) < 60)}><summary><code>{name}</code>: {size}</summary>"
        f'<pre class="listing diff"><code>{"".join(lines)}</code></pre></details>\n'
    )


def chapter_diff(base: Path, folder: Path) -> str:
    """The diff of the chapter's kernels, or of its other sources if it has no kernel."""
    files = sorted(folder.glob("*.cu*")) or sorted([*folder.rglob("*.cpp"), *folder.rglob("*.py")])
    names = [path.relative_to(folder) for path in files]
    names.sort(key=lambda name: name.name != "kernel.cu")
    return "".join(file_diff(base / n, folder / n, str(n)) for n in names if "tests" not in n.parts)


def step_diffs(folder: Path) -> str:
    """The diff of each of the chapter's steps from the one before it."""
    steps = sorted(folder.glob("steps/[1-9]*.cu"))
    return "".join(file_diff(a, b, f"{a.name} to {b.name}") for a, b in pairwise(steps))
