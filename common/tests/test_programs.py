"""What the programs do before they need a GPU."""

import unittest

from common.tests.programs import CHAPTERS, ROOT, run


class WithoutGpu(unittest.TestCase):
    def test_every_chapter_has_help_and_refuses_a_bad_shape(self):
        for chapter in CHAPTERS:
            self.assertIn("--shape", run(chapter, "--help").stdout)
            refused = run(chapter, "--json", "--shape", "8x-8x8")
            self.assertEqual((refused.returncode, refused.stdout), (2, ""))
            self.assertIn("-8 is negative", refused.stderr)

    def test_asking_for_a_missing_gpu_exits_77_and_says_what_to_do(self):
        first = CHAPTERS[0]
        for command in ((first, "--device", "0"), (first, "--sustained"), ("bench",)):
            process = run(*command, CUDA_VISIBLE_DEVICES="")
            self.assertEqual(process.returncode, 77)
            self.assertIn("nvidia-smi", process.stderr)

    def test_the_run_script_names_an_unknown_chapter_or_command(self):
        for word, message in (("99", "no chapter 99"), ("tests", "unknown command 'tests'")):
            process = run(ROOT / "run", word)
            self.assertEqual(process.returncode, 2)
            self.assertIn(message, process.stderr)
