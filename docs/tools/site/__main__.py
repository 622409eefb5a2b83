"""Builds the site with Doxygen. A warning or a broken link is an error, and the last site stays."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench.program import BenchError, run_program
from bench.results import ROOT
from docs.tools.site import code, contents, interactive, output, prose, search
from docs.tools.site.definitions import Definitions

SETUP = ROOT / "docs" / "site"
# Settings that the theme needs, and at which an older Doxygen would warn.
NEWER = {"HTML_COLORSTYLE": "LIGHT", "HTML_CODE_FOLDING": "NO", "PAGE_OUTLINE_PANEL": "NO"}
CODE_FOLDERS = ("chapters", "common", "library", "bench", "learn", "docs")
DOXYGEN_READS = (".cu", ".cuh", ".cpp", ".hpp")


def doxygen_page(work: Path, name: str, title: str, html: str) -> str:
    (work / f"{name}.html").write_text(f'<div class="prose">{html}</div>', encoding="utf-8")
    command = "mainpage" if name == "index" else f"page {name}"
    title = re.sub(r'[\\@&$#<>%"]', r"\\\g<0>", title)
    return f"/** \\{command} {title}\n\\htmlinclude[block] {name}.html\n*/\n"


def other_files(html: str, definitions: Definitions) -> dict[str, str]:
    """Lists each file that Doxygen does not read, if `html` or another of them links to it."""
    listings: dict[str, str] = {}
    texts = [html]
    for text in texts:
        for path in sorted(set(re.findall(f'href="{code.SOURCE}([^"#]*)', text))):
            is_read = path.endswith(DOXYGEN_READS) and Path(path).parts[0] in CODE_FOLDERS
            if (ROOT / path).is_file() and not is_read and path not in listings:
                listings[path] = code.whole_file(ROOT / path, definitions)
                texts.append(listings[path])
    return listings


def run_doxygen(work: Path, site: list[contents.Page], theme: Path) -> None:
    header = (SETUP / "header.html").read_text(encoding="utf-8")
    (work / "header.html").write_text(header.replace("$contents", contents.side_bar(site)), "utf-8")
    folders = " ".join(folder for folder in CODE_FOLDERS if (ROOT / folder).is_dir())
    environment = os.environ | {
        "SITE_WORK": str(work),
        "SITE_THEME": str(theme),
        "SITE_CODE": folders,
    }
    known = subprocess.check_output(["doxygen", "-s", "-g", "-"], text=True)
    settings = (SETUP / "Doxyfile").read_text(encoding="utf-8")
    settings += "".join(f"{key} = {value}\n" for key, value in NEWER.items() if f"{key} " in known)
    process = subprocess.run(
        ["doxygen", "-"],
        input=settings,
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0 or process.stderr.strip():
        raise BenchError(f"Doxygen said:\n{process.stderr}")


def build(work: Path, theme: Path, katex: Path) -> Path:
    site = contents.all_pages(ROOT)
    definitions = Definitions(ROOT, CODE_FOLDERS)
    rendered = {page: prose.render(page, site, definitions) for page in site}
    comments = []
    for index, (page, body) in enumerate(rendered.items()):
        html = prose.outline(body) + body.html + contents.neighbours(site, index)
        comments.append(doxygen_page(work, page.name, page.title, html))
    listings = other_files("".join(body.html for body in rendered.values()), definitions)
    others = {path: "file-" + re.sub(r"[^a-z0-9]+", "-", path.lower()) for path in listings}
    for path, name in others.items():
        comments.append(doxygen_page(work, name, path, f"<h1>{path}</h1>{listings[path]}"))
    (work / "pages.dox").write_text("".join(comments), encoding="utf-8")
    run_doxygen(work, site, theme)

    built, tags = work / "html", work / "tags.xml"
    sources = output.source_pages(tags, ROOT) | {p: f"{name}.html" for p, name in others.items()}
    for name in [*(page.name for page in site), *others.values()]:
        output.link_sources(built / f"{name}.html", sources)
    (built / "search-index.js").write_text(search.index(rendered, definitions, sources), "utf-8")
    interactive.write_assets(SETUP / "interactive", built)
    shutil.copytree(ROOT / "docs" / "figures", built / "figures")
    unused = shutil.ignore_patterns("contrib", "*.mjs", "*.ttf", "*.woff", "katex.js", "katex.css")
    shutil.copytree(katex, built / "katex", ignore=unused)
    if broken := output.broken_links(built):
        raise BenchError("\n".join(broken))
    return built


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path, help="the site goes into its folder `site`")
    parser.add_argument("theme", type=Path, help="doxygen-awesome's folder")
    parser.add_argument("katex", type=Path, help="KaTeX's folder")
    arguments = parser.parse_args()
    target = arguments.build_dir.resolve() / "site"
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="site-", dir=target.parent) as scratch:
        built = build(Path(scratch), arguments.theme, arguments.katex)
        if target.exists():
            target.rename(Path(scratch) / "last")
        built.rename(target)
    print(f"The site is at {(target / 'index.html').as_uri()}")
    return 0


if __name__ == "__main__":
    run_program("docs", main, failure=1)
