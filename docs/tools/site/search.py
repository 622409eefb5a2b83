"""The index that docs/site/search.js searches: sections, the glossary's terms, and the code."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from docs.tools.site.contents import Page
from docs.tools.site.definitions import CLASS_KINDS, Definitions
from docs.tools.site.output import source_page
from docs.tools.site.prose import Prose, term_anchor

SEARCHED_KINDS = ("function", "variable", "typedef", "enum", "macro", *CLASS_KINDS)
GLOSSARY_ROW = re.compile(r"^\| \*\*(.+?)\*\* \|(.*?)\|(.*?)\| \[\d+\]\((.+?)\) \|$", re.MULTILINE)
Entry = dict[str, object]


def sections(rendered: dict[Page, Prose]) -> Iterator[Entry]:
    for page, prose in rendered.items():
        for section in prose.sections:
            yield {
                "href": f"{page.name}.html#{section.anchor}",
                "title": section.title,
                "where": page.title,
                "text": section.text,
                "bold": section.bold,
            }


def terms(glossary: Page, site: list[Page]) -> Iterator[Entry]:
    """Each of the glossary's terms, with its names elsewhere and the page that teaches it."""
    rows = GLOSSARY_ROW.findall(glossary.path.read_text(encoding="utf-8").replace("`", ""))
    pages = {page.path: page for page in site}
    for names, meaning, elsewhere, link in rows:
        path, mark, anchor = link.partition("#")
        lesson = pages[(glossary.path.parent / path).resolve()]
        # Each source's names follow its own, as in "CUTLASS: threadblock, CTA; PTX: CTA".
        others = re.split(r"; |, | or |[()]", re.sub(r"(^|; )[^;:]+: ", "; ", elsewhere))
        yield {
            "href": f"{glossary.name}.html#{term_anchor(names)}",
            "title": names,
            "where": f"{glossary.title} · {lesson.title}",
            "text": f"{meaning.strip()} {elsewhere.strip()}",
            "names": names.split(", "),
            "aliases": [other.strip() for other in others if other.strip()],
            "lesson": f"{lesson.name}.html{mark}{anchor}",
        }


def symbols(definitions: Definitions, site: list[Page], sources: dict[str, str]) -> Iterator[Entry]:
    """The site's files and the names that they define, without the tests and the exercises."""
    chapters = {page.path.parent.name: page.title for page in site if page.is_lesson}
    # What the chapters share comes before a chapter's own function of the same name.
    for path in sorted(definitions.by_file, key=lambda path: not path.startswith("common/")):
        parts = Path(path).parts
        if path not in sources or {"tests", "exercises"} & set(parts):
            continue
        in_chapter = parts[0] == "chapters" and parts[1] in chapters
        where = f"{chapters[parts[1]]} · {Path(*parts[2:])}" if in_chapter else path
        yield {"href": sources[path], "title": parts[-1], "where": where}
        defined = reversed(definitions.by_file[path])
        lines = {one.name: one.line for one in defined if one.kind in SEARCHED_KINDS}
        for name, line in sorted(lines.items()):
            yield {"href": source_page(sources, f"{path}#{line}"), "title": name, "where": where}


def index(rendered: dict[Page, Prose], definitions: Definitions, sources: dict[str, str]) -> str:
    """The index is a script, because a page that is opened as a file may not fetch data."""
    site = list(rendered)
    entries = {
        "sections": list(sections(rendered)),
        "terms": [term for page in site if page.is_glossary for term in terms(page, site)],
        "symbols": list(symbols(definitions, site, sources)),
    }
    return f"receiveIndex({json.dumps(entries, separators=(',', ':'))});\n"
