"""The programs that the emulator must accept are right on a GPU. Skipped without Hopper."""

import unittest

from common.emulator.tests import test_cases
from common.tests.needs_gpu import need_gpu, need_gpu_found_by
from common.tests.programs import run


class Cases(unittest.TestCase):
    def test_each_right_program_passes(self):
        need_gpu(90, 90)
        need_gpu_found_by(run(test_cases.CASES))
        names = test_cases.CASE.findall(test_cases.source("right_cases.cu"))
        process = run(test_cases.CASES, *names)
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assertIn(test_cases.PRINTED, process.stdout)
