"""The program's own check, with the real kernels."""

import needs

needs.gpu("transformers")

import subprocess
import unittest

from common.tests.programs import BIN


class OnGpu(unittest.TestCase):
    def test_the_check_passes(self):
        status = subprocess.call([BIN / "22_pytorch", "--check"])
        if status == 77:  # PyTorch has found the GPU, so only this cause is left.
            self.skipTest("needs a later PyTorch or transformers")
        self.assertEqual(status, 0)
