"""Puts the interactive figures of docs/site/interactive in the place of their still pictures."""

from __future__ import annotations

import re
from pathlib import Path

from docs.tools.theme import (
    BLUE,
    DARK,
    GREEN,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    PURPLE,
    RED,
    RULE,
    STRONG,
)

# These still pictures have an interactive figure, which a script adds under the same name.
NAMES = (
    "02-sectors",
    "03-banks",
    "07-waves",
    "09-fragments",
    "09-swizzle",
    "12-ring",
    "23-quantization",
    "bottleneck-occupancy",
)
STILL = re.compile(rf'<p><img src="figures/({"|".join(NAMES)})\.svg"[^>]*></p>')


def with_figures(html: str) -> str:
    """Marks the page's still pictures, which stay as they are if the script does not run."""
    html, count = STILL.subn(r'<figure data-interactive="\1">\g<0></figure>', html)
    return html + '<script defer src="interactive.js"></script>' * (count > 0)


def css_variables() -> str:
    """The still pictures' colours, as variables that follow the site's switch of themes."""
    greys = {"paper": PAPER, "ink": INK, "muted": MUTED, "rule": RULE, "grey": GREY}
    fills = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "purple": PURPLE, "red": RED}
    named = greys | fills | {f"strong-{name}": ink for name, ink in zip(fills, STRONG)}
    light = " ".join(f"--{name}: {colour};" for name, colour in named.items())
    dark = " ".join(f"--{name}: {DARK[colour]};" for name, colour in named.items())
    return f"html {{ {light} }}\nhtml.dark-mode {{ {dark} }}\n"


def write_assets(source: Path, site: Path) -> None:
    """Joins the scripts into one, because a page that is opened as a file may not load modules."""
    scripts = (path.read_text(encoding="utf-8") for path in sorted(source.glob("*.js")))
    (site / "interactive.js").write_text("\n".join(scripts), encoding="utf-8")
    style = css_variables() + (source / "style.css").read_text(encoding="utf-8")
    (site / "interactive.css").write_text(style, encoding="utf-8")
