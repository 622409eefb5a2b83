"""The programs that the emulator must accept are right on a GPU. Skipped without Hopper."""

import unittest

from common.emulator.tests import test_cases
from common.tests.programs import run


@unittest.skipIf(run(test_cases.CASES).returncode == 77, "no Hopper")
class Cases(unittest.TestCase):
    def test_each_right_program_passes(self):
        names = test_cases.CASE.findall(test_cases.source("right_cases.cu"))
        process = run(test_cases.CASES, *names)
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assertIn(test_cases.PRINTED, process.stdout)
