"""Builds the site: docs/site.md describes it, and docs/site/ has its set-up."""
