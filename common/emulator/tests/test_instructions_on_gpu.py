"""Each emulated instruction against the real one, on the same inputs. Skipped without Hopper."""

import struct
import unittest

from common.emulator.tests.instructions import EMULATED, ON_GPU, outputs, tolerance_of
from common.tests.needs_gpu import need_gpu, need_gpu_found_by
from common.tests.programs import run


def unpack(kind, words):
    return [value for (value,) in struct.iter_unpack(f">{kind}", bytes.fromhex(words))]


class Instructions(unittest.TestCase):
    def test_the_emulator_agrees_with_the_gpu(self):
        need_gpu(90, 90)
        need_gpu_found_by(run(ON_GPU))
        real, emulated = outputs(ON_GPU), outputs(EMULATED)
        self.assertEqual(list(real), list(emulated))
        for name in real:
            tolerance = tolerance_of(name)
            theirs, ours = (
                unpack("f" if tolerance else "I", one[name]) for one in (real, emulated)
            )
            allowed = tolerance * max(map(abs, theirs))
            wrong = [
                (i, a, b) for i, (a, b) in enumerate(zip(theirs, ours)) if not abs(a - b) <= allowed
            ]
            with self.subTest(name):
                self.assertTrue(any(theirs), "the probe made nothing but zeros")
                self.assertEqual(wrong[:4], [], "(word, GPU, emulator)")
