"""Made-up output of the benchmark, and a scratch project that has recorded some."""

import json
import tempfile
import unittest
from pathlib import Path

from bench import record, results

CONTEXT = {"card": "Test Card", "driver": "1", "cuda": "2", "cublas": "3", "commit": "abc"}
RELEASED = results.ROOT / "library" / "tests" / "released" / "results.json"
SQUARE = "fp32/4096x4096x4096"


def benchmark(name, time_us, operation="gemm", **more):
    values = {"baseline_us": 100, "spread": 0.01, "error": 0, "flops": 1e9, "bytes": 1e6, **more}
    values[f"operation:{operation}"] = 1
    full = f"{name}/iterations:1/manual_time"
    return {"name": full, "run_type": "iteration", "label": "k", "real_time": time_us, **values}


def output(*benchmarks, date="2026-01-01T00:00:00"):
    return json.dumps({"context": {**CONTEXT, "date": date}, "benchmarks": benchmarks}, indent=2)


def layer(tokens, **more):
    """A line of chapter 22's output."""
    run = {"device": "Test Card", "passed": True, "dtype": "bf16", "versions": "PyTorch 9"}
    times = {"time_us": 100, "baseline_us": 150, "steps": [["linear layers", 120]]}
    return json.dumps({**run, "shape": [tokens], **times, **more})


class InScratch(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        self.file = self.root / "bench" / "results" / "test-card.json"
        first = output(benchmark(f"01_a/{SQUARE}", 400), benchmark(f"02_b/{SQUARE}", 50))
        record.merge(first, self.root)

    def times(self):
        return [row.time_us for row in results.load(self.file).rows()]
