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
from docs.tools.site import code, interactive
from docs.tools.site.code import SOURCE
from docs.tools.site.contents import Page
from docs.tools.site.definitions import Definitions


@dataclass
class Section:
    anchor: str
    title: str
    level: int
    text: str = ""
    bold: list[str] = field(default_factory=list)  # A lesson sets a term in bold to define it.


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


def bold_phrases(inline: Token) -> list[str]:
    return [phrase.replace("`", "") for phrase in re.findall(r"(?s)\*\*(.+?)\*\*", inline.content)]


def term_anchor(term: str) -> str:
    return "term-" + re.sub(r"\W+", "-", term.lower())


def listed_file(name: str, page: Page, root: Path) -> Path:
    """The file that a `listing` block names, by the rule in docs/site.md."""
    return (page.path.parent if "/" not in name or name.startswith("steps/") else root) / name


def with_diff(page: Page, markdown: str, definitions: Definitions) -> tuple[str, str]:
    """Ends a lesson with a section for its diff, which is returned beside it."""
    folder = page.path.parent
    base = code.base_of(folder) if page.is_lesson else None
    if base is None:
        return markdown, ""
    link = f"[chapter {base.name[:2]}](../{base.name}/README.md)"
    ending = f"\n## The diff\n\nThis chapter's code beside that of {link}, which it builds on.\n"
    diffs = code.chapter_diff(base, folder, definitions) + code.step_diffs(folder, definitions)
    return markdown + ending, diffs


def render(page: Page, site: Sequence[Page], definitions: Definitions) -> Prose:
    root = definitions.root
    markdown, diff = with_diff(page, page.path.read_text(encoding="utf-8"), definitions)
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, allow_space=False)
    tokens = parser.parse(markdown)
    anchors = iter(links.anchors(markdown))
    prose = Prose()
    for previous, token, following in zip([tokens[0], *tokens], tokens, [*tokens[1:], tokens[-1]]):
        if token.type == "heading_open":
            prose.sections.append(Section(next(anchors), plain_text(following), int(token.tag[1])))
            token.attrSet("id", prose.sections[-1].anchor)
        elif token.type == "fence" and token.info == "math":
            as_html(token, f'<div class="math block">{escape(token.content)}</div>\n')
        elif token.type in ("fence", "code_block"):
            prose.sections[-1].text += " ".join(token.content.split()) + " "
            if listed := re.match(r"<!-- begin listing (\S+)", previous.content):
                path = listed_file(listed[1], page, root)
                as_html(token, code.excerpt(token.content, path, listed[1], definitions))
            else:
                as_html(token, code.listing(token.content, token.info))
        elif token.type == "inline" and page.is_glossary and previous.type == "td_open":
            if token.content.startswith("**"):
                previous.attrSet("id", term_anchor(plain_text(token)))
        elif token.type == "inline" and following.type != "heading_close":
            prose.sections[-1].text += plain_text(token) + " "
            prose.sections[-1].bold += bold_phrases(token)
        for child in token.children or ():
            for key in child.attrs.keys() & {"href", "src"}:
                child.attrSet(key, address(str(child.attrs[key]), page, site, root))
    html = interactive.with_figures(parser.renderer.render(tokens, parser.options, {}))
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
