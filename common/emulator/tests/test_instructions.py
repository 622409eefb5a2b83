"""Each emulated instruction against what a GPU once gave. It needs no GPU."""

import json
import unittest

from common.emulator.tests.instructions import EMULATED, RECORDED, digests, outputs


class Instructions(unittest.TestCase):
    def test_each_instruction_gives_the_bits_that_were_recorded_on_a_gpu(self):
        self.assertEqual(digests(outputs(EMULATED)), json.loads(RECORDED.read_text()))
