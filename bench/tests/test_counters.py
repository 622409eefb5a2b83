"""Reading Nsight Compute's report."""

import unittest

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

    def test_a_chapter_is_profiled_in_its_extra_modes_unless_it_has_no_kernel(self):
        self.assertEqual(counters.modes("01_naive"), [""])
        self.assertEqual(counters.modes("18_fp8_layouts"), ["", "fast"])
        self.assertEqual(counters.modes("22_pytorch"), [])
