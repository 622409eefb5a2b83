"""Recording the benchmark's results."""

import errno
from pathlib import Path
from unittest import mock

from bench import record, results
from bench.program import BenchError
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
        for text, cause in (("{", "cut short"), ("[]", "no 'format'"), ('{"format": 2}', "newer")):
            self.file.write_text(text)
            with self.assertRaisesRegex(BenchError, f"test-card.json.*{cause}"):
                record.merge(output(benchmark(f"01_a/{SQUARE}", 1)), self.root)
            self.assertEqual(self.file.read_text(), text)

    def test_two_files_for_one_card_are_refused_by_name_before_anything_is_timed(self):
        self.file.with_name("a copy.json").write_bytes(self.file.read_bytes())
        with self.assertRaisesRegex(BenchError, r'a copy\.json and test-card\.json .*"Test Card"'):
            record.run("never started", [], self.root)

    def test_a_hidden_file_is_no_card(self):
        self.file.with_name("._test-card.json").write_bytes(b"\0\5\26\7")
        self.assertEqual([card.name for card in results.load_all(self.root)], ["Test Card"])

    def test_results_never_join_another_cards_file(self):
        with self.assertRaisesRegex(BenchError, 'holds "Test Card", not "Test/Card"'):
            run = output(benchmark(f"01_a/{SQUARE}", 1)).replace("Test Card", "Test/Card")
            record.merge(run, self.root)
        self.assertEqual(self.times(), [400, 50])

    def test_any_name_gives_a_usable_file_name(self):
        for name, slug in (("../<b>", "b"), ("显卡", "card"), ("x" * 300, "x" * 100)):
            with results.updating(name, self.root):
                pass
            self.assertEqual(results.load(self.file.with_name(f"{slug}.json")).name, name)

    def test_a_file_that_cannot_be_saved_is_named_and_stays_as_it_was(self):
        full = OSError(errno.ENOSPC, "No space left on device")
        for trouble, cause in (
            (mock.patch.object(Path, "write_text", side_effect=full), "could not be written: No"),
            (mock.patch.object(results, "MOST_BYTES", 100), "would pass the limit"),
        ):
            with trouble, self.assertRaisesRegex(BenchError, f"test-card.json {cause}"):
                record.merge(output(benchmark(f"01_a/{SQUARE}", 1)), self.root)
            self.assertEqual(self.times(), [400, 50])
