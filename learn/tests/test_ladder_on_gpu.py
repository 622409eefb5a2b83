"""The solution of each part's last exercise is timed on the GPU, and placed among the chapters."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from common.tests.needs_gpu import need_gpu
from learn import ladder
from learn.catalogue import all_exercises


@mock.patch("learn.compiler.build", lambda target: None)
class Timed(unittest.TestCase):
    def said_of(self, name, version="SOLUTION"):
        exercise = all_exercises()[name]
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, f"{name}.cu")
            source.write_text(exercise.text(version), encoding="utf-8")
            return ladder.time_answer(exercise, source)

    def test_each_solution_has_its_ratio_and_its_place(self):
        for name, neighbour, needs in (
            ("fp32_gemm", "06_double_buffering", (75,)),
            ("tensor_core_gemm", "10_async_copies", (80,)),
            ("hopper_gemm", "13_persistent_clusters", (90, 90)),
            ("any_norm", "20_fused_rmsnorm", (75,)),
        ):
            with self.subTest(name):
                need_gpu(*needs)
                said = self.said_of(name)
                self.assertRegex(said, r"(?s)^[\d.]+ us at .*\n> +[\d.]+x  yours")
                self.assertIn(neighbour, said)

    def test_a_kernel_that_is_wrong_on_the_gpu_gets_no_time(self):
        need_gpu()
        self.assertRegex(self.said_of("fp32_gemm", "SKELETON"), r"(?s)^it was not timed.*unwritten")
