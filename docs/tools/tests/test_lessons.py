"""What the lessons show of the compiled kernels is true: their PTX, and the emulator's counts."""

import re
import unittest

from common.tests.programs import BIN, ROOT, WITH_TWINS
from docs.tools import emulated

LESSONS = {name: (ROOT / "chapters" / name / "README.md").read_text() for name in WITH_TWINS}
# Other toolkits spell some instructions differently, and make more or fewer of them.
QUOTED_VERSION = b".version 9.0\n"


def opcodes(ptx):
    """The first word of each statement, after its label and its predicate."""
    return re.findall(r"^\s*(?:\w+: +)?(?:@\S+ +)?([a-z][\w.:]*\w)[ ;]", ptx, re.MULTILINE)


@unittest.skipUnless(WITH_TWINS, "needs the emulated programs")
class Lessons(unittest.TestCase):
    def setUp(self):
        if QUOTED_VERSION not in (BIN / f"{WITH_TWINS[0]}.cpu").read_bytes():
            self.skipTest("the lessons quote CUDA 13.0")

    def test_each_instruction_shown_is_in_the_chapters_program(self):
        shown = 0
        for chapter, lesson in LESSONS.items():
            program = (BIN / f"{chapter}.cpu").read_bytes()
            for opcode in opcodes("".join(re.findall(r"(?s)```ptx\n(.*?)```", lesson))):
                shown += 1
                found = any(f"{opcode}{end}".encode() in program for end in " \t;")
                self.assertTrue(found, f"{chapter} has no {opcode}")
        self.assertGreater(shown, 30)

    def test_the_kept_counts_are_the_emulators(self):
        kept = emulated.load(ROOT / emulated.KEPT)
        counted = emulated.count_all(ROOT, BIN)
        self.assertEqual(list(kept), list(counted), "run python3 -m docs.tools.emulated")
        for command, counts in counted.items():
            for key, old, new in zip(emulated.COUNTS, kept[command], counts):
                self.assertAlmostEqual(old, new, delta=0.02 * new, msg=f"{command}: {key}")
