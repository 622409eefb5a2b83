"""How an exercise's versions are cut from its file, and its entry in exercises.ini is read."""

import tempfile
import unittest
from pathlib import Path

from bench.program import BenchError
from learn.catalogue import all_exercises
from learn.cutting import cut

SOURCE = """all
#if SKELETON
gap
#elif NAIVE
slow
#else
fast
#endif
#if !SKELETON
written
#endif
#if SKELETON || NAIVE
#pragma unroll
#endif
"""
ENTRY = """[one]
kind = warm-up
title = 100% of it
task = map
read = README.md
cases = 1
measured = 2 3
budget = blocks <= 4, overlap >= 7.5 at 3
too_slow = naive
"""


class Cutting(unittest.TestCase):
    def test_each_version_has_its_own_lines_and_no_others(self):
        self.assertEqual(cut(SOURCE, "SOLUTION"), "all\nfast\nwritten\n")
        self.assertEqual(cut(SOURCE, "SKELETON"), "all\ngap\n#pragma unroll\n")
        self.assertEqual(cut(SOURCE, "NAIVE"), "all\nslow\nwritten\n#pragma unroll\n")

    def test_a_mark_that_could_leak_a_solution_is_an_error(self):
        for source in ("#if SKELETN\n#endif", "#if NAIVE", "#else", "#if NAIVE\n#if SKELETON"):
            with self.subTest(source), self.assertRaises(BenchError):
                cut(source, "SKELETON")


class Catalogue(unittest.TestCase):
    def read(self, **entries):
        with tempfile.TemporaryDirectory() as root:
            for chapter, entry in entries.items():
                folder = Path(root, "chapters", chapter, "exercises")
                folder.mkdir(parents=True)
                (folder / "exercises.ini").write_text(entry)
            return all_exercises(Path(root))

    def test_a_copy_of_a_chapter_adds_no_exercise(self):
        (one,) = self.read(first=ENTRY, second=ENTRY).values()
        self.assertEqual((one.chapter, one.title), ("first", "100% of it"))
        limits = [(limit.name, str(limit), limit.case) for limit in one.budget]
        self.assertEqual(limits, [("blocks", "at most 4", ""), ("overlap", "at least 7.5%", "3")])

    def test_a_mistake_is_named_with_its_file(self):
        for old, new, cause in (
            ("task = map\n", "", "lacks the key 'task'"),
            ("blocks", "bloks", "'bloks <= 4' is not a measure"),
            ("warm-up", "quiz", "the kind of one"),
        ):
            with self.assertRaisesRegex(BenchError, f"exercises.ini: .*{cause}"):
                self.read(first=ENTRY.replace(old, new))
