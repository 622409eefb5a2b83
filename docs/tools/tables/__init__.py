"""Markdown tables of the results in bench/results."""
