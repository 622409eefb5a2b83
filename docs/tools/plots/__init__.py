"""Plots of the results in bench/results. Only draw.py needs matplotlib."""
