"""Finds the links between Markdown pages that lead to no file, or to no heading in it."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

FENCE = re.compile(r"^ *```.*?^ *```$", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"^(#+) (.+)$", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)")


def anchors(markdown: str) -> list[str]:
    """The name that a repository browser gives to each heading, in order."""
    names = []
    seen: Counter[str] = Counter()
    for _, title in HEADING.findall(FENCE.sub("", markdown)):
        name = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        names.append(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def broken_links(page: Path) -> list[str]:
    broken = []
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in LINK.findall(prose):
        target = page.parent / (path or page.name)
        if not target.exists():
            broken.append(path)
        elif anchor and target.suffix == ".md" and anchor not in anchors(target.read_text("utf-8")):
            broken.append(f"{path}#{anchor}")
    return broken
