"""Makes `docs.tools` importable, even where another package called `docs` is installed."""
