"""What a reader is told about the GPU, as far as that can be tested without one."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench.results import Card
from learn import compiler, ladder
from learn.catalogue import all_exercises

RESULT = {"device": "T4", "dtype": "fp32", "shape": [8, 8, 8], "time_us": 2, "baseline": "cuBLAS"}


def card(name, **times):
    results = {
        f"{chapter}/fp32/8x8x8": {"time_us": time, "baseline_us": 1}
        for chapter, time in times.items()
    }
    results["other/fp16/8x8x8"] = {"time_us": 1, "baseline_us": 1}
    return Card(name, results=results)


class Ladder(unittest.TestCase):
    def test_the_answer_stands_between_the_chapters_of_its_own_card(self):
        cards = [card("H100", only=1), card("T4", fast=1, slow=4)]
        self.assertEqual(
            ladder.place({**RESULT, "ratio": 0.5}, cards).splitlines(),
            [
                "2.0 us at 8x8x8 on T4: 0.500x cuBLAS",
                "The chapters' ratios were recorded on T4:",
                "   0.250x  slow",
                ">  0.500x  yours",
                "   1.000x  fast",
            ],
        )

    def test_an_unrecorded_card_is_set_beside_the_first_and_says_so(self):
        self.assertIn("recorded on H100", ladder.place({**RESULT, "ratio": 2}, [card("H100", a=1)]))

    def test_an_answer_links_into_a_program_that_takes_a_chapters_flags(self):
        exercise = all_exercises()["naive_gemm"]
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "mine.cu")
            source.write_text(exercise.text("SOLUTION"), encoding="utf-8")
            program = compiler.for_gpu(source, exercise.task, Path(scratch), "75")
            self.assertIn("--shape", subprocess.check_output([program, "--help"], text=True))

    def test_a_hidden_gpu_is_not_used(self):
        with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""):
            self.assertIsNone(ladder.gpu_architecture())
