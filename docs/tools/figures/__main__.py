"""Draws the lessons' diagrams. With --check, it changes nothing and fails if one is stale."""

from __future__ import annotations

import argparse
import sys

from bench.results import ROOT, BenchError, write_atomically
from docs.tools.figures import fp8, fp32, hopper, norms, tensor_cores
from docs.tools.figures.layouts import read_layouts
from docs.tools.pages import stale_files


def main(check: bool) -> str | None:
    layouts = read_layouts()
    stale = stale_files(
        {
            ROOT / "docs" / "figures" / f"{name}.svg": draw(layouts).svg()
            for part in (fp32, tensor_cores, hopper, fp8, norms)
            for name, draw in part.FIGURES.items()
        }
    )
    if check:
        return "\n".join(f"{path.name} is stale; ./run docs mends it" for path in stale) or None
    for path, text in stale.items():
        write_atomically(path, text)
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    try:
        sys.exit(main(parser.parse_args().check))
    except BenchError as error:
        sys.exit(f"docs: {error}")
