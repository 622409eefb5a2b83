"""What is done to Doxygen's output: links to the source, and the link check."""

from __future__ import annotations

import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

from docs.tools.site.code import SOURCE, line_anchor


def source_pages(tags: Path, root: Path) -> dict[str, str]:
    """The page that shows each file, from Doxygen's tag file."""
    found = {}
    for file in ElementTree.parse(tags).iterfind("compound[@kind='file']"):
        path = root / file.findtext("path", "") / file.findtext("name", "")
        name = file.findtext("filename", "").removesuffix(".html")
        found[str(path.relative_to(root))] = f"{name}_source.html"
    return found


def source_page(sources: dict[str, str], link: str) -> str:
    """The address of `PATH` or `PATH#LINE`. That of a folder is the list of files."""
    path, _, line = link.partition("#")
    if path not in sources:
        return "files.html"
    return sources[path] + (f"#{line_anchor(int(line))}" if line else "")


def link_sources(page: Path, sources: dict[str, str]) -> None:
    """Points the page's links to files at their source pages."""
    text = page.read_text(encoding="utf-8")
    text = re.sub(
        f'href="{SOURCE}(.*?)"', lambda link: f'href="{source_page(sources, link[1])}"', text
    )
    page.write_text(text, encoding="utf-8")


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
