"""The emulator's `--pdl` sweeps find a missing wait, which the plain sweeps cannot see."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from common.tests.programs import BIN, ROOT, WITH_TWINS, run

WAIT = b"griddepcontrol.wait;"
SHAPES = {"20": "8x128", "25": "2x1x16x128x128"}


def has_pdl_sweep(chapter):
    return re.search(r"SWEEPS.*--pdl", (ROOT / "chapters" / chapter / "CMakeLists.txt").read_text())


class WithoutTheWait(unittest.TestCase):
    def test_each_pdl_sweep_fails_and_a_plain_launch_passes(self):
        chapters = list(filter(has_pdl_sweep, WITH_TWINS))
        self.assertTrue(chapters)
        for chapter in chapters:
            with self.subTest(chapter), tempfile.TemporaryDirectory() as folder:
                # A program holds its PTX as plain text, so the bug is planted without a compiler.
                program = Path(shutil.copy(BIN / f"{chapter}.cpu", folder))
                program.write_bytes(program.read_bytes().replace(WAIT, b" " * len(WAIT)))
                shape = SHAPES.get(chapter[:2], "16x128x128")
                plain = run(program, "--check", "--shape", shape)
                self.assertEqual(plain.returncode, 0, plain.stdout + plain.stderr)
                dependent = run(program, "--check", "--small", "--pdl")
                self.assertEqual(dependent.returncode, 1)
                self.assertIn("before griddepcontrol.wait", dependent.stderr)
