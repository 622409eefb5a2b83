"""Comparing two files of results."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from bench import compare, results
from bench.program import BenchError
from bench.results import ROOT, Card


def card(name, *times):
    records = {
        f"06_x/fp32/{m}x8x8": {"time_us": time, "baseline_us": 12} for m, time in enumerate(times)
    }
    return Card(name, results=records)


class Compare(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.file = Path(scratch.name) / "mine.json"

    def test_a_line_has_both_times_the_gain_and_both_ratios(self):
        text = compare.compare(card("ours", 6, 6), card("yours", 3))
        self.assertRegex(text, r"06_x +fp32 +0x8x8 +6\.0 +3\.0 +2\.000x +2\.000x +4\.000x")
        self.assertIn("1 results are in both, 1 only in A and 0 only in B", text)

    def test_many_shapes_give_geometric_means_unless_all_are_wanted(self):
        cards = card("ours", 1, 1, 16, 16), card("yours", 2, 2, 2, 2)
        self.assertRegex(compare.compare(*cards), r"mean of 4 +4\.0 +2\.0 +2\.000x")
        self.assertEqual(compare.compare(*cards, every_shape=True).count("06_x"), 4)

    def test_a_chapters_json_is_read_without_what_was_not_timed(self):
        run = {"chapter": "18_x", "dtype": "e4m3fn", "mode": "fast", "device": "D", "passed": True}
        runs = [{**run, "shape": [m, 2], "time_us": t} for m, t in ((1, 5), (2, None))]
        self.file.write_text("\n".join(map(json.dumps, runs)))
        mine = compare.read(self.file)
        self.assertEqual(list(mine.results), ["18_x/e4m3fn-fast/1x2"])
        self.assertRegex(compare.compare(mine, mine), r"1\.000x +- +-\n")

    def test_a_cards_name_reaches_the_terminal_as_one_line_of_text(self):
        text = compare.compare(card("a\x1b[2J\nb", 1), card("µ \ud800", 1))
        self.assertEqual(text.splitlines()[:2], [r"A: a\x1b[2J\nb", r"B: µ \ud800"])

    def test_a_cards_whole_name_wins_over_a_part_of_anothers(self):
        root = self.file.parent
        for name in ("nvidia-h200", "nvidia-h200-nvl"):
            results.write_atomically(root / "bench" / "results" / f"{name}.json", "")
        self.assertEqual(compare.find("NVIDIA-H200", root).stem, "nvidia-h200")
        with self.assertRaisesRegex(BenchError, "names 2 of these cards"):
            compare.find("h200", root)

    def test_files_with_nothing_in_common_are_refused(self):
        with self.assertRaisesRegex(BenchError, "no chapter was timed"):
            compare.compare(card("ours", 1), card("yours"))

    def test_the_command_names_a_bad_file_and_exits_with_2(self):
        def run(name):
            command = [sys.executable, "-m", "bench.compare", name, name]
            return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

        self.assertIn("is no file", run(self.file).stderr)
        for content in (b"", b"\xff\xfe", b'{"passed": true}', b"[]"):
            self.file.write_bytes(content)
            self.assertRegex(run(self.file).stderr, r"^compare: .*mine\.json")
            self.assertEqual(run(self.file).returncode, 2)
        self.file.write_text(results.dump(card("ours", 1)))
        self.assertEqual(run(self.file).returncode, 0)
