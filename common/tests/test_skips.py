"""When a test is skipped, when it fails instead, and what CTest is told."""

import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from common.tests import needs_gpu
from common.tests.needs_gpu import SETTING, need_gpu
from common.tests.programs import BIN, ROOT, run

HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
REQUIRED = {**HIDDEN, SETTING: "1"}


class Verdicts(unittest.TestCase):
    def verdict(self, *bodies, top="", **environment):
        """The status of a module with a test for each body, and the skips that CTest prints."""
        lines = ["import unittest", "from common.tests.needs_gpu import need_gpu", top]
        lines += ["class Sample(unittest.TestCase):", "  pass"]
        lines += [f"  def test_{i}(self): {body}" for i, body in enumerate(bodies)]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sample.py").write_text("\n".join(lines))
            skips = Path(folder, "skips")
            skips.touch()
            runner = (sys.executable, "-B", ROOT / "common/tests/run_module.py")
            process = run(*runner, "sample", skips, PYTHONPATH=folder, **environment)
            return process.returncode, skips.read_text()

    def test_a_skip_is_named_and_hides_neither_a_pass_nor_a_failure(self):
        skip, named = "self.skipTest('why')", "Skipped sample.Sample.test_0: why\n"
        self.assertEqual(self.verdict(skip, "pass"), (0, named))
        self.assertEqual(self.verdict(skip, "self.fail('SkipTest: ')"), (1, named))

    def test_a_module_is_skipped_only_if_all_of_it_is_and_fails_if_it_is_empty(self):
        self.assertEqual(self.verdict("self.skipTest('why')"), (77, ""))
        self.assertEqual(self.verdict(), (1, ""))
        self.assertEqual(self.verdict("pass", top="import no_such_module"), (1, ""))

    def test_a_missing_gpu_is_a_skip_unless_one_is_required(self):
        for body, top in (("need_gpu()", ""), ("pass", "need_gpu()")):
            self.assertEqual(self.verdict(body, top=top, **HIDDEN), (77, ""))
            self.assertEqual(self.verdict(body, top=top, **REQUIRED), (1, ""))


@mock.patch.dict(os.environ, {SETTING: "1"})
class WithMockDriver(unittest.TestCase):
    def reason_to_skip(self, status=0, **needs):
        """What need_gpu says on a machine with one sm_89 GPU, whose cuInit returns `status`."""

        def answer(pointer, value):
            pointer.contents.value = value
            return 0

        capability = {needs_gpu.CAPABILITY_MAJOR: 8, needs_gpu.CAPABILITY_MINOR: 9}
        driver = mock.Mock(
            cuInit=lambda _: status,
            cuDeviceGet=answer,
            cuDeviceGetCount=lambda pointer: answer(pointer, 1),
            cuDeviceGetAttribute=lambda pointer, name, _: answer(pointer, capability[name]),
        )
        try:
            with mock.patch("ctypes.CDLL", return_value=driver):
                return need_gpu(**needs)
        except unittest.SkipTest as reason:
            return str(reason)

    def test_another_architecture_or_a_second_gpu_stays_a_skip(self):
        self.assertIsNone(self.reason_to_skip(oldest=89))
        self.assertEqual(self.reason_to_skip(oldest=90), "needs sm_90, not sm_89")
        self.assertEqual(self.reason_to_skip(oldest=80, newest=80), "needs sm_80, not sm_89")
        self.assertEqual(self.reason_to_skip(count=2), "needs 2 GPUs")

    def test_a_cuda_error_is_never_a_skip(self):
        del os.environ[SETTING]
        self.assertRegex(self.reason_to_skip(needs_gpu.NO_DEVICE), "needs a GPU")
        with self.assertRaisesRegex(AssertionError, "CUDA error 999"):
            self.reason_to_skip(999)


class Programs(unittest.TestCase):
    def test_with_a_gpu_required_a_chapter_neither_exits_77_nor_turns_to_the_emulator(self):
        for flags in (("--check", "--device", "0"), ("--check",), ()):
            process = run("01_naive", *flags, **REQUIRED)
            self.assertEqual((process.returncode, process.stdout), (1, ""))
            self.assertIn(SETTING, process.stderr)

    def test_a_cpp_test_without_a_gpu_is_skipped_unless_one_is_required(self):
        command = (BIN.parent / "tests" / "common_tests", "--gtest_filter=OnGpu.*")
        skipped, failed = run(*command, **HIDDEN), run(*command, **REQUIRED)
        self.assertEqual((skipped.returncode, failed.returncode), (0, 1))
        self.assertEqual(("SKIPPED" in skipped.stdout, "SKIPPED" in failed.stdout), (True, False))
