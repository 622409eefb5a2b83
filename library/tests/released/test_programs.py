"""The programs still take what the last release's took, and read the files that it wrote."""

import json
import unittest
from pathlib import Path

import surface

from bench import results
from common.tests.programs import BIN, ROOT, WITH_TWINS, run

HERE = Path(__file__).resolve().parent
RELEASED = json.loads((HERE / "surface.json").read_text())


class Programs(unittest.TestCase):
    def assert_kept(self, released, today):
        self.assertTrue(released)
        self.assertEqual([word for word in released if word not in today], [], "these are gone")

    def test_run_has_its_commands(self):
        self.assert_kept(RELEASED["commands"], surface.commands())

    def test_each_binary_has_its_flags_suites_and_types(self):
        for program, words in RELEASED["programs"].items():
            with self.subTest(program):
                self.assert_kept(words, surface.command_line(program))
        self.assertIn("--benchmark_filter", run(BIN / "bench", "--help").stdout)

    @unittest.skipUnless(WITH_TWINS, "built without the emulator")
    def test_variants_keep_their_names(self):
        for chapter, names in RELEASED["variants"].items():
            with self.subTest(chapter):
                self.assert_kept(names, surface.variants(chapter))

    @unittest.skipUnless(WITH_TWINS, "built without the emulator")
    def test_the_emulators_json_has_its_keys(self):
        self.assert_kept(RELEASED["emulated_keys"], surface.emulated_keys())

    def test_a_result_file_opens_and_saves_with_every_value(self):
        stored = json.loads((HERE / "results.json").read_text())
        saved = json.loads(results.dump(results.load(HERE / "results.json")))
        self.assertEqual(saved["card"], stored["card"])
        for section in ("runs", "results", "counters", "pytorch"):
            self.assert_kept(stored[section], saved[section])
            for name, record in stored[section].items():
                self.assertEqual({key: saved[section][name][key] for key in record}, record)

    def test_compare_reads_a_result_file_and_a_chapters_json(self):
        for name, count in (("results.json", 12), ("runs.jsonl", 7)):
            process = run(ROOT / "run", "compare", HERE / name, HERE / name)
            self.assertEqual(process.returncode, 0, process.stderr)
            self.assertIn(f"{count} results are in both", process.stdout)
