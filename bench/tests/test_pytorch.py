"""Recording chapter 22's results, and their tables."""

import json
from unittest import mock

from bench import pytorch, record, results
from bench.tests.scratch import SQUARE, InScratch, benchmark, output
from docs.tools.tables import pytorch as pytorch_tables

COMMON = {"device": "Test Card", "passed": True, "dtype": "bf16", "versions": "PyTorch 9"}


def layer(tokens, **more):
    times = {"time_us": 100, "baseline_us": 150, "steps": [["linear layers", 120]]}
    return json.dumps({**COMMON, "shape": [tokens], **times, **more})


class Recording(InScratch):
    def program(self, lines, status):
        path = self.root / "bin" / "22_pytorch"
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            "#!/bin/sh\n" + "".join(f"echo '{x}'\n" for x in lines) + f"exit {status}\n"
        )
        path.chmod(0o755)
        with mock.patch("docs.tools.pages.regenerate"):
            return pytorch.run(path, self.root)

    def test_only_right_results_are_recorded_and_other_runs_keep_them(self):
        self.assertEqual(self.program([layer(128), layer(16), layer(1, passed=False)], 1), 1)
        record.merge(output(benchmark(f"02_b/{SQUARE}", 40)), self.root)
        self.assertEqual(self.times(), [400, 40])
        self.assertEqual(
            pytorch_tables.layer(results.load(self.file)).splitlines()[2:],
            [f"| {tokens} | 150.0 | 100.0 | **1.50×** | 1.25× |" for tokens in (16, 128)],
        )

    def test_without_pytorch_the_file_stays_as_it_was(self):
        before = self.file.read_text()
        self.assertEqual(self.program([], 77), 77)
        self.assertEqual(self.file.read_text(), before)
        self.assertEqual(pytorch_tables.sections(results.load(self.file)), [])

    def test_an_operator_stands_beside_its_chapter(self):
        self.program([layer(1, benchmark=f"02_b/{SQUARE}", kernel="f", time_us=51, host_us=9)], 0)
        self.assertIn(
            "| 51.0 | 50.0 | +2.0% | 9 |", pytorch_tables.operators(results.load(self.file))
        )
