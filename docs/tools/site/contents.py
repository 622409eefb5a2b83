"""The site's pages, in reading order."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

from bench.program import BenchError
from docs.tools import pages

# The chapter with which each part of the course starts.
PARTS = {
    "00": "CUDA",
    "01": "fp32",
    "08": "Tensor cores",
    "11": "Hopper",
    "16": "FP8",
    "19": "Norms and PyTorch",
    "23": "Beyond the ladder",
    "30": "Your chapters",
}
# These pages of docs/ come before the lessons.
FIRST_PAGES = ("getting-started", "learn")
CODE = {"files": "Source", "namespaces": "Namespaces", "annotated": "Classes"}


@dataclass(frozen=True)
class Page:
    path: Path
    name: str  # The name of its HTML file, without the suffix.
    title: str
    group: str

    @property
    def is_lesson(self) -> bool:
        return self.name.startswith("chapter-")

    @property
    def is_glossary(self) -> bool:
        return self.name == "docs-glossary"

    @property
    def label(self) -> str:
        """The page's title as HTML for the side bar, where "Chapter 03:" is shortened to "03"."""
        return re.sub(r"^Chapter (\d+): ", r"<b>\1</b> ", escape(self.title))


def title_of(path: Path) -> str:
    first = path.read_text(encoding="utf-8").partition("\n")[0]
    if not first.startswith("# "):
        raise BenchError(f"{path} must start with a title, such as '# Chapter 30: My kernel'")
    return first[2:].replace("`", "")


def all_pages(root: Path) -> list[Page]:
    """The README, the first pages, the lessons, and the other pages in the README's order."""
    readme = root / "README.md"
    found = [Page(readme, "index", title_of(readme), "")]
    first_pages = [root / "docs" / f"{name}.md" for name in FIRST_PAGES]
    found += [
        Page(path, f"docs-{path.stem}", title_of(path), "") for path in first_pages if path.exists()
    ]
    for path in pages.lessons(root):
        folder = path.parent.name
        part = PARTS[max((first for first in PARTS if first <= folder), default="00")]
        found.append(Page(path, "chapter-" + folder.replace("_", "-"), title_of(path), part))
    listed = re.findall(r"^\| \[.*?\]\(docs/(\S+?)\)", readme.read_text("utf-8"), re.MULTILINE)
    reference = sorted(root.glob("docs/*.md"), key=lambda p: ([*listed, p.name].index(p.name), p))
    return found + [
        Page(path, f"docs-{path.stem}", title_of(path), "Reference")
        for path in reference
        if path not in first_pages
    ]


def side_bar(site: list[Page]) -> str:
    groups: dict[str, dict[str, str]] = {}
    for page in site[1:]:
        groups.setdefault(page.group, {})[page.name] = page.label
    return "\n".join(
        f"<h2>{group}</h2>" * bool(group)
        + "".join(f'<a href="{name}.html">{label}</a>' for name, label in links.items())
        for group, links in {**groups, "Code": CODE}.items()
    )


def neighbours(site: list[Page], index: int) -> str:
    links = [
        f'<a rel="{relation}" href="{site[other].name}.html"><small>{word}</small>'
        f"{escape(site[other].title)}</a>"
        for relation, word, other in (
            ("prev", "← Previous", index - 1),
            ("next", "Next →", index + 1),
        )
        if 0 <= other < len(site)
    ]
    return f'<nav class="neighbours">{"".join(links)}</nav>'
