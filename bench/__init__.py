"""Runs the benchmark and the profiler, and records and compares their results."""
