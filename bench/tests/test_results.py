"""Recording the benchmark's results."""

from pathlib import Path
from unittest import mock

from bench import record, results
from bench.tests.scratch import SQUARE, InScratch, benchmark, output


class Recording(InScratch):
    def test_a_filtered_run_keeps_the_other_results_and_their_context(self):
        record.merge(output(benchmark(f"02_b/{SQUARE}", 40), date="2026-02-02"), self.root)
        self.assertEqual(self.times(), [400, 40])
        self.assertEqual(len(results.load(self.file).runs), 2)

    def test_the_hosts_time_joins_its_record_and_keeps_its_own_context(self):
        alone = [benchmark(f"{chapter}/{SQUARE}/host", 3) for chapter in ("02_b", "03_unknown")]
        record.merge(output(*alone, date="2026-02-02"), self.root)
        card = results.load(self.file)
        figures = card.results[f"02_b/{SQUARE}"]
        self.assertEqual(self.times(), [400, 50])
        self.assertEqual((figures["host_us"], figures["baseline_host_us"]), (3, 100))
        self.assertEqual({figures["run"], figures["host_run"]}, set(card.runs))
        self.assertEqual(len(card.runs), 2)

    def test_a_record_carries_its_operation_suites_layer_and_waves(self):
        counters = {"suite:mine": 1, "suite:llama": 1, "layer:o": 1, "variant:b|": 2}
        counters |= {"variant:a|any note": 3, "blocks:a": 1234567.0, "resident_blocks:a": 132.0}
        record.merge(output(benchmark("03_c/fp16/1x2x3", 2, **counters)), self.root)
        (row,) = results.load(self.file).rows("03_c")
        self.assertEqual((row.operation, row.suites), ("gemm", ["llama", "mine"]))
        self.assertEqual(row.values["layer"], "o")
        self.assertEqual(row.values["variants"], [["b", "", 2], ["a", "any note", 3]])
        self.assertEqual(row.values["waves"], {"a": [1234567, 132]})

    def test_output_cut_anywhere_loses_nothing(self):
        text = output(benchmark(f"01_a/{SQUARE}", 300), benchmark(f"02_b/{SQUARE}", 30))
        seen = set()
        for length in range(len(text)):
            record.merge(text[:length], self.root)
            seen.add(tuple(self.times()))
        self.assertEqual(seen, {(400, 50), (300, 50), (300, 30)})

    def test_an_interrupted_run_records_what_it_finished(self):
        def interrupted(command):
            text = output(benchmark(f"01_a/{SQUARE}", 300))
            Path(command[-1].partition("=")[2]).write_text(text[: text.rindex("]")])
            raise KeyboardInterrupt

        with mock.patch("subprocess.call", interrupted):
            self.assertEqual(record.run("bench", [], self.root), 130)
        self.assertEqual(self.times(), [300, 50])

    def test_a_failed_benchmark_is_not_recorded(self):
        record.merge(output(benchmark(f"01_a/{SQUARE}", 0, error_occurred=True)), self.root)
        self.assertEqual(self.times(), [400, 50])

    def test_a_damaged_or_newer_file_is_named_and_left_alone(self):
        for text, cause in (("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "newer")):
            self.file.write_text(text)
            with self.assertRaisesRegex(results.BenchError, f"test-card.json.*{cause}"):
                record.merge(output(benchmark(f"01_a/{SQUARE}", 1)), self.root)
            self.assertEqual(self.file.read_text(), text)
