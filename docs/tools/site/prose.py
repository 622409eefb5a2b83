"""Turns a Markdown page into HTML.

Doxygen's own Markdown differs from a repository browser's: it reads `--`, `%`, `#` and `@` as
commands, and has no folded answers. So the prose goes through a CommonMark library instead.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from bench.program import BenchError
from docs.tools import links
from docs.tools.site import code
from docs.tools.site.contents import Page

SOURCE = "source:"  # Starts a link to a file. Only Doxygen knows the name of that file's page.


@dataclass
class Section:
    anchor: str
    title: str
    level: int
    text: str = ""


@dataclass
class Prose:
    html: str = ""
    sections: list[Section] = field(default_factory=list)


def address(href: str, page: Page, site: Sequence[Page], root: Path) -> str:
    if re.match("https?:|#", href):
        return href
    path, mark, anchor = href.partition("#")
    target = (page.path.parent / path).resolve()
    for other in site:
        if other.path in (target, target / "README.md"):
            return f"{other.name}.html{mark}{anchor}"
    if target.parent == root / "docs" / "figures":
        return f"figures/{target.name}"
    if not target.exists() or root not in target.parents:
        raise BenchError(f"{page.path} links to {href}, which is not in the repository")
    return f"{SOURCE}{target.relative_to(root)}"


def as_html(token: Token, html: str) -> None:
    token.type, token.content = "html_block", html


def plain_text(inline: Token) -> str:
    words = (t for t in inline.children or () if t.type in ("text", "code_inline", "softbreak"))
    return "".join(token.content or " " for token in words)


def with_diff(page: Page, markdown: str) -> tuple[str, str]:
    """Ends a lesson with a section for its diff, which is returned beside it."""
    folder = page.path.parent
    base = code.base_of(folder) if page.is_lesson else None
    if base is None:
        return markdown, ""
    link = f"[chapter {base.name[:2]}](../{base.name}/README.md)"
    ending = f"\n## The diff\n\nThis chapter's code beside that of {link}, which it builds on.\n"
    return markdown + ending, code.chapter_diff(base, folder) + code.step_diffs(folder)


def render(page: Page, site: Sequence[Page], root: Path) -> Prose:
    markdown, diff = with_diff(page, page.path.read_text(encoding="utf-8"))
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, allow_space=False)
    tokens = parser.parse(markdown)
    anchors = iter(links.anchors(markdown))
    prose = Prose()
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]]):
        if token.type == "heading_open":
            prose.sections.append(Section(next(anchors), plain_text(following), int(token.tag[1])))
            token.attrSet("id", prose.sections[-1].anchor)
        elif token.type == "fence" and token.info == "math":
            as_html(token, f'<div class="math block">{escape(token.content)}</div>\n')
        elif token.type in ("fence", "code_block"):
            prose.sections[-1].text += " ".join(token.content.split()) + " "
            as_html(token, code.listing(token.content, token.info))
        elif token.type == "inline" and following.type != "heading_close":
            prose.sections[-1].text += plain_text(token) + " "
        elif listed := re.match(r"<!-- begin listing (\S+)", token.content):
            target = (
                SOURCE + listed[1] if "/" in listed[1] else address(listed[1], page, site, root)
            )
            as_html(token, f'<a class="origin" href="{target}">{listed[1]}</a>\n')
        for child in token.children or ():
            for key in child.attrs.keys() & {"href", "src"}:
                child.attrSet(key, address(str(child.attrs[key]), page, site, root))
    html = parser.renderer.render(tokens, parser.options, {})
    prose.html = html.replace("<table>", '<div class="wide"><table>')
    prose.html = prose.html.replace("</table>", "</table></div>") + diff
    return prose


def outline(prose: Prose) -> str:
    items = [
        f'<a class="level-{section.level}" href="#{section.anchor}">{escape(section.title)}</a>'
        for section in prose.sections
        if section.level in (2, 3)
    ]
    return f'<nav class="outline"><b>On this page</b>{"".join(items)}</nav>' if items else ""
