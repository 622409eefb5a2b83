"""What is done to Doxygen's output: links to the source, the search index, and the link check."""

from __future__ import annotations

import json
import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

from docs.tools.site.contents import Page
from docs.tools.site.prose import SOURCE, Prose

Entry = tuple[str, str, str, str]  # A search result's address, title, context and text.


def html_name(name: str) -> str:
    return name.removesuffix(".html") + ".html"


def source_pages(tags: Path, root: Path) -> dict[str, str]:
    """The page that shows each file, from Doxygen's tag file."""
    found = {}
    for file in ElementTree.parse(tags).iterfind("compound[@kind='file']"):
        path = root / file.findtext("path", "") / file.findtext("name", "")
        name = file.findtext("filename", "").removesuffix(".html")
        found[str(path.relative_to(root))] = f"{name}_source.html"
    return found


def link_sources(page: Path, sources: dict[str, str]) -> None:
    """Points the page's links to files at their source pages, and to folders at the file list."""
    text = page.read_text(encoding="utf-8")
    text = re.sub(f'"{SOURCE}(.*?)"', lambda link: f'"{sources.get(link[1], "files.html")}"', text)
    page.write_text(text, encoding="utf-8")


def symbols(tags: Path) -> set[Entry]:
    found = set()
    for compound in ElementTree.parse(tags).iterfind("compound"):
        name, kind = compound.findtext("name", ""), compound.get("kind", "")
        if kind in ("page", "dir") or "@" in name:
            continue
        found.add((html_name(compound.findtext("filename", "")), name, kind, ""))
        for member in compound.iterfind("member") if kind != "file" else ():
            place = f"{html_name(member.findtext('anchorfile', ''))}#{member.findtext('anchor')}"
            found.add((place, member.findtext("name", ""), name, ""))
    return found


def search_index(rendered: dict[Page, Prose], tags: Path) -> str:
    """The search index. It is a script, because a page opened as a file may not fetch data."""
    entries: list[Entry] = [
        (f"{page.name}.html#{section.anchor}", section.title, page.label, section.text)
        for page, prose in rendered.items()
        for section in prose.sections
    ]
    return f"window.searchIndex = {json.dumps(entries + sorted(symbols(tags)))};\n"


def broken_links(folder: Path) -> list[str]:
    """The links that lead nowhere, and anything that a page would load from the network."""
    texts = {page.name: page.read_text(encoding="utf-8") for page in folder.glob("*.html")}
    anchors = {name: set(re.findall(r'\b(?:id|name)="(.*?)"', t)) for name, t in texts.items()}
    files = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    broken = []
    for name, text in sorted(texts.items()):
        for tag, link in sorted(set(re.findall(r'<(\w+) [^>]*?(?:href|src)="(.*?)"', text))):
            path, _, anchor = unescape(link).partition("#")
            if re.match(r"\w+:|//", link):
                fine = tag == "a"
            else:
                target = path or name
                fine = target in files and (not anchor or anchor in anchors.get(target, ()))
            if not fine:
                broken.append(f"{name} links to {link}, which is not in the site")
    return broken
