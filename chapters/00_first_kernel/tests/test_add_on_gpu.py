"""Chapter 00's program on a GPU."""

import unittest

from common.tests.needs_gpu import need_gpu
from common.tests.programs import run


class OnGpu(unittest.TestCase):
    def test_the_sums_are_right_and_timed(self):
        need_gpu(75)
        process = run("00_first_kernel", "1000003")
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assertRegex(process.stdout, r"^All 1000003 sums are right\.\nThe kernel took \d")
