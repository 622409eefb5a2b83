"""Reading Nsight Compute's report."""

import tempfile
import unittest
from pathlib import Path

from bench import counters


def report(*launches):
    lines = ["==PROF== Connected", '"ID","Metric Name","Metric Value"']
    for number, launch in enumerate(launches):
        lines += [f'"{number}","{counters.METRICS[name]}","{v}"' for name, v in launch.items()]
    return "\n".join(lines)


class Counters(unittest.TestCase):
    def test_values_lose_their_separators_and_may_be_missing(self):
        text = report({"instructions": "1,234", "dram_bytes": "n/a"})
        self.assertEqual(counters.parse_report(text), [{"instructions": 1234}])

    def test_over_two_kernels_counts_add_up_and_rates_are_weighted_by_time(self):
        first = {"time_ns": 1, "dram_bytes": 10, "dram": 80, "registers": 32}
        second = {"time_ns": 3, "dram_bytes": 5, "dram": 40, "registers": 24}
        total = counters.combine(counters.parse_report(report(first, second)))
        self.assertEqual(total.pop("launches"), [first, second])
        self.assertEqual(total, {"time_ns": 4, "dram_bytes": 15, "dram": 50, "registers": 32})

    def test_the_modes_that_lessons_quote_are_profiled_if_the_chapter_has_a_kernel(self):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "chapters", "18_x")
            folder.mkdir(parents=True)
            (folder / "README.md").write_text("<!-- begin counters 17-a 18 18-fast dram -->")
            self.assertEqual(counters.modes("18_x", Path(scratch)), [])
            (folder / "kernel.cu").touch()
            self.assertEqual(counters.modes("18_x", Path(scratch)), ["", "fast"])
