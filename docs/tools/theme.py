"""The colours of every figure and plot, and how an SVG follows its reader's theme."""

from __future__ import annotations

import re

PAPER, INK, MUTED, RULE, GREY = "#fdfdfe", "#1f2328", "#59636e", "#aab2bc", "#eceff3"
# These fills are light enough for text in INK.
BLUE, ORANGE, GREEN, PURPLE, RED = "#bcdcfa", "#fbd5a5", "#bfe8c3", "#dfccf7", "#fbbdbd"
# These colours are for lines and marks on PAPER.
STRONG = ("#1769c4", "#c4610a", "#1f8442", "#8a4fd3", "#c9303c")
FONT = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', sans-serif"

DARK = {
    PAPER: "#1c1d1f",
    INK: "#e8edf2",
    MUTED: "#a5afba",
    RULE: "#5d6671",
    GREY: "#2b2e33",
    BLUE: "#1f4e7f",
    ORANGE: "#7a4a12",
    GREEN: "#235c33",
    PURPLE: "#553a85",
    RED: "#852f35",
    **dict(zip(STRONG, ("#62aefc", "#f5a44c", "#5ccb7b", "#bd94f7", "#fb7f86"))),
}


def themed(svg: str) -> str:
    """Adds the dark colours. A figure paints its own background, so it stays legible in a viewer
    that ignores them, or whose page is in the other theme."""
    rules = "".join(
        f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
        for light, dark in DARK.items()
        for paint in ("fill", "stroke")
        if f"{paint}: {light}" in svg
    )
    style = f"<style>@media (prefers-color-scheme: dark){{{rules}}}</style>"
    return re.sub(r"<svg[^>]*>", lambda tag: f"{tag[0]}\n{style}", svg, count=1)
