"""Results as people save them, and files that hold no results."""

import contextlib
import io
import json
import os
import threading
from pathlib import Path

from bench import compare, results
from bench.json_text import MOST_BYTES, MOST_DEPTH
from bench.program import BenchError
from bench.tests.scratch import RELEASED, InScratch

CLEAN = RELEASED.with_name("runs.jsonl")
LINES = CLEAN.read_text().splitlines()
RUNS = [json.loads(line) for line in LINES]
DOCUMENT = json.loads(RELEASED.read_text())
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")


def with_second(**changes):
    """The released runs, with changes to the one on line 2."""
    return "\n".join([LINES[0], json.dumps({**RUNS[1], **changes}), *LINES[2:]])


class Saved(InScratch):
    def read(self, content):
        path = self.root / "mine.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return compare.read(path)

    def assert_refused(self, content, place, cause):
        with self.assertRaises(BenchError) as caught:
            self.read(content)
        message = str(caught.exception)
        self.assertIn(f"mine.json{place}: ", message)
        self.assertIn(cause, message)
        self.assertTrue(message.isprintable(), message)
        self.assertLess(len(message), len(str(self.root)) + 250)

    def test_a_chapters_runs_read_the_same_in_every_layout_and_encoding(self):
        clean = compare.read(CLEAN)
        self.assertEqual(len(clean.results), 7)
        for layout, text in {
            "blank lines": "\n\n" + "\n \n".join(LINES) + "\n\n",
            "jq .": "\n".join(json.dumps(run, indent=2) for run in RUNS),
            "jq -s": json.dumps(RUNS, indent=2),
            "two arrays": json.dumps(RUNS[:3]) + json.dumps(RUNS[3:]),
            "joined files, each with a mark": "\n\ufeff".join(LINES),
        }.items():
            for encoding in ENCODINGS:
                with self.subTest(layout=layout, encoding=encoding):
                    self.assertEqual(self.read(text.replace("\n", "\r\n").encode(encoding)), clean)

    def test_a_cards_file_reads_the_same_in_every_layout_and_encoding(self):
        clean = results.load(RELEASED)
        for text in (json.dumps(DOCUMENT, indent=4, sort_keys=True), json.dumps([DOCUMENT])):
            for encoding in ENCODINGS:
                self.assertEqual(self.read(text.encode(encoding)), clean)
                self.assertEqual(results.load(self.root / "mine.json"), clean)

    def test_a_pipe_is_read_to_its_end(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)

        def write_late():
            with os.fdopen(writer, "wb") as pipe:
                pipe.write(CLEAN.read_bytes())

        threading.Timer(0.05, write_late).start()
        path = compare.find(f"/dev/fd/{reader}", self.root)
        self.assertEqual(compare.read(path), compare.read(CLEAN))

    def test_a_capture_of_standard_error_names_the_line_that_is_no_json(self):
        for noise in ("Searching 12 candidates...", "1 of 4...", "[1/2] 8x8x8", "\x1b[Kwarning"):
            for line in (1, 3):
                text = "\n".join([*LINES[: line - 1], noise, *LINES[line - 1 :]])
                self.assert_refused(text, f", line {line}", noise[-5:])

    def test_a_bad_time_names_its_line_key_and_value(self):
        for key in ("time_us", "baseline_us"):
            for value in (-3, "3.1", float("nan"), float("inf"), True, [1], 1e-320):
                cause = f"{key} is {json.dumps(value)}, but"
                self.assert_refused(with_second(**{key: value}), ", line 2", cause)
        self.assert_refused(with_second(time_us=0), ", line 2", "time_us is 0")

    def test_a_bad_time_in_an_array_or_a_cards_file_names_its_line_too(self):
        array = "[\n" + with_second(time_us=-1).replace("\n", ",\n") + "\n]"
        self.assert_refused(array, ", line 3", "time_us is -1")
        text = RELEASED.read_text().replace('"time_us": 56.944', '"time_us": "56.944"')
        self.assert_refused(text, ", line 9", '07_autotuning/fp32/1024x1024x1024" is damaged')

    def test_other_bad_values_are_named(self):
        for changes, cause in (
            ({"shape": "8x8x8"}, 'shape is "8x8x8"'),
            ({"shape": [-8, 8]}, "is not of the form"),
            ({"chapter": "\x1b[2J"}, "is not of the form"),
            ({"device": None}, "device is null"),
            ({"passed": "false"}, 'passed is "false"'),
        ):
            self.assert_refused(with_second(**changes), ", line 2", cause)

    def test_two_cards_in_one_file_are_refused(self):
        cause = '"T4", and earlier ones from "NVIDIA H100'
        self.assert_refused(with_second(device="T4"), ", line 2", cause)
        self.assert_refused(f"{json.dumps(DOCUMENT)}\n" * 2, ", line 2", "give each card a file")

    def test_a_repeated_shape_takes_the_last_time_and_says_so(self):
        with contextlib.redirect_stderr(io.StringIO()) as warnings:
            card = self.read(f"{LINES[0]}\n{json.dumps({**RUNS[0], 'time_us': 9})}")
        self.assertEqual([row.time_us for row in card.rows()], [9])
        self.assertRegex(warnings.getvalue(), "line 2: 07_autotuning/.* is timed again")

    def test_a_file_without_results_says_what_it_is(self):
        for content, place, cause in (
            ("\n", "", "it is empty"),
            (json.dumps({**RUNS[0], "time_us": None}), "", "no timed result"),
            (f"{LINES[0]}\n{LINES[1][:-1]}\n", ", line 2", "cut short"),
            ('{"context": {}, "benchmarks": []}', ", line 1", "has no 'chapter'"),
            (b'{}\n{"device": "\xe9"}', ", line 2", "not utf-8 text"),
            ('{"format": 1, "card": "A", "card": "B"}', ", line 1", 'the key "card" twice'),
        ):
            self.assert_refused(content, place, cause)

    def test_the_limit_on_depth_is_exact(self):
        def nested(depth):  # The run itself is one level.
            return LINES[0][:-1] + f', "note": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

        self.assertEqual(len(self.read(nested(MOST_DEPTH)).results), 1)
        for depth in (MOST_DEPTH + 1, 20_000, 300_000):
            self.assert_refused(nested(depth), ", line 1", "deeper than the limit of 16")

    def test_a_huge_or_endless_file_is_refused(self):
        os.truncate(self.file, 50 * MOST_BYTES)
        for path in (self.file, Path("/dev/zero")):
            with self.assertRaisesRegex(BenchError, "larger than the limit of 16 MiB"):
                compare.read(path)

    def test_a_fifo_is_not_waited_for(self):
        os.mkfifo(self.file.with_name("fifo.json"))
        with self.assertRaisesRegex(BenchError, r"fifo\.json: it is empty"):
            compare.read(compare.find("fifo", self.root))
        with self.assertRaisesRegex(BenchError, r"fifo\.json is not a regular file"):
            results.load_all(self.root)
