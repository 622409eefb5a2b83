"""Chapter 00's program without a GPU, and what its lesson says that it does."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from common.tests.programs import BIN, run

PROGRAM = "00_first_kernel"


class Refusals(unittest.TestCase):
    def test_a_bad_size_is_refused(self):
        for arguments in ([""], ["0"], ["-5"], ["1e6"], ["2147483648"], ["--help"], ["1", "2"]):
            process = run(PROGRAM, *arguments)
            self.assertEqual((process.returncode, process.stdout), (2, ""), arguments)
            self.assertIn("the number of elements", process.stderr)

    def test_without_a_gpu_the_first_call_fails_by_name(self):
        process = run(PROGRAM, CUDA_VISIBLE_DEVICES="")
        self.assertEqual((process.returncode, process.stdout), (1, ""))
        self.assertIn("error while allocating a: ", process.stderr)


@unittest.skipUnless((BIN / f"{PROGRAM}.cpu").exists(), "built without the emulator")
class OnCpu(unittest.TestCase):
    def test_every_size_is_right_and_none_is_timed(self):
        for size in (1, 255, 256, 257, 1000):
            process = run(f"{PROGRAM}.cpu", str(size))
            self.assertEqual(process.returncode, 0, process.stderr)
            self.assertEqual(process.stdout, f"All {size} sums are right.\n")

    def test_the_counters_are_those_of_the_lesson(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "counters.json")
            run(f"{PROGRAM}.cpu", "1000", KERNEL_LADDER_COUNTERS_JSON=os.fspath(path))
            launches = [json.loads(line) for line in path.read_text().splitlines()]
        keys = ("global_load_requests", "global_store_requests", "divergent_branches")
        self.assertEqual([[launch[key] for key in keys] for launch in launches], [[64, 32, 1]] * 2)
