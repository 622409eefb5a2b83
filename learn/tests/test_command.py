"""./run learn as a reader uses it, each test with a workbook of its own."""

import codecs
import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from itertools import takewhile
from pathlib import Path

from common.tests.programs import PRESET, ROOT
from learn.catalogue import all_exercises

EXERCISES = all_exercises()
# The command without its build, which CTest's folder needs none of.
LEARN = [
    sys.executable,
    "-c",
    "import runpy, learn.compiler; learn.compiler.build = lambda target: None;"
    "runpy.run_module('learn', run_name='__main__')",
]
MAP = EXERCISES["map"].text("SOLUTION")


class InWorkbook(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.here = Path(scratch.name).resolve()
        self.book = self.here / "book"

    def start(self, *flags, command=LEARN, cwd=ROOT, **settings):
        mine = {"KERNEL_LADDER_WORKBOOK": self.book, "LADDER_CWD": self.here}
        return subprocess.Popen(
            [*command, *flags],
            cwd=cwd,
            env={**os.environ, **mine, "CUDA_VISIBLE_DEVICES": "", **settings},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def learn(self, *flags, status=0, **settings):
        with self.start(*flags, **settings) as process:
            said = process.communicate(timeout=300)[0]
        self.assertEqual(process.returncode, status, said)
        self.assertNotIn("Traceback", said)
        return said

    def save(self, name, text):
        self.book.mkdir(exist_ok=True)
        path = self.book / f"{name}.cu"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def states(self):
        listed = map(json.loads, self.learn("--list", "--json").splitlines())
        return {one["name"]: one["state"] for one in listed if one["state"] != "new"}


class Commands(InWorkbook):
    @unittest.skipUnless(PRESET, "./run does not use this build folder")
    def test_a_first_session_through_run_from_another_folder(self):
        run = {"command": [ROOT / "run", "learn"], "cwd": self.here, "LADDER_PRESET": PRESET}
        run["KERNEL_LADDER_WORKBOOK"] = "book"
        said = self.learn(status=1, **run)
        self.assertRegex(said, r"(?s)file +book/map.cu\n.*README.md#the-kernel.*TODO +line \d+")
        self.assertEqual(self.states(), {"map": "started"})

        self.save("map", MAP)
        said = self.learn(**run)
        self.assertRegex(said, r"(?s)profile .*sectors a request.*map passed.*Next is guard")
        self.assertEqual(self.states(), {"map": "passed", "guard": "started"})
        self.assertIn("blockIdx", self.learn("--hint"))

    def test_the_list_has_every_exercise_and_creates_nothing(self):
        listed = list(map(json.loads, self.learn("--list", "--json").splitlines()))
        self.assertEqual([one["name"] for one in listed], list(EXERCISES))
        first = {"name": "map", "chapter": "00_first_kernel", "state": "new", "kind": "warm-up"}
        self.assertEqual(listed[0], {**first, "path": str(self.book / "map.cu")})
        self.assertIn(f"0 of {len(EXERCISES)} passed", self.learn("--list"))
        self.assertFalse(self.book.exists())

    def test_hints_come_one_at_a_time(self):
        given = [self.learn("reduction", "--hint").count("hint ") for _ in range(4)]
        self.assertEqual(given, [1, 2, 3, 3])

    def test_the_solution_is_a_diff_and_leaves_the_file_alone(self):
        path = self.save("map", "// mine\n")
        self.assertRegex(self.learn("map", "--solution"), r"(?s)\n-// mine\n.*\n\+void solve")
        self.assertEqual(path.read_text(), "// mine\n")
        self.save("map", codecs.BOM_UTF8 + MAP.replace("\n", "\r\n").encode())
        self.assertEqual(self.learn("book/map.cu", "--solution"), "Your file is our solution.\n")

    def test_a_reset_keeps_every_old_file(self):
        for text in ("first", "second"):
            self.save("map", text)
            self.learn("map", "--reset")
        self.assertEqual(
            {path.name: path.read_text() for path in self.book.glob("*.cu")},
            {
                "map.old1.cu": "first",
                "map.old2.cu": "second",
                "map.cu": EXERCISES["map"].text("SKELETON"),
            },
        )

    def test_watch_grades_each_save_and_ctrl_c_loses_nothing(self):
        self.save("map", "not CUDA")
        with self.start("--watch") as process:
            self.addCleanup(process.kill)

            def next_verdict():
                lines = iter(process.stdout.readline, "")
                return "".join(takewhile(lambda line: not line.startswith("Watching"), lines))

            self.assertRegex(next_verdict(), r"compile +NO")
            self.save("map", MAP)
            self.assertRegex(next_verdict(), r"(?s)map passed.*Next is guard")
            os.killpg(process.pid, signal.SIGINT)
            self.assertNotIn("Traceback", process.communicate(timeout=60)[0])
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual((self.book / "map.cu").read_text(), MAP)
        self.assertEqual(self.states(), {"map": "passed", "guard": "started"})

    def test_bad_input_is_named(self):
        for flags, cause in (
            (["gaurd"], "no exercise 'gaurd'. Did you mean guard?"),
            (["11"], "tma_copy or bug_hang or wgmma"),
            (["\x1b[2J"], r"'\x1b[2J'. ./run learn --list"),
            (["--json"], "--json goes with --list"),
            (["map", "--hint", "--reset"], "not allowed with"),
        ):
            self.assertIn(cause, self.learn(*flags, status=2))
        self.assertIn("a quote", self.learn(status=2, KERNEL_LADDER_WORKBOOK='a"b'))
        self.book.write_text("a file")
        self.assertIn("is not a folder", self.learn(status=2))


class Verdicts(InWorkbook):
    def fails(self, name, text):
        self.save(name, text)
        return self.learn(name, status=1)

    def test_a_file_from_windows_in_a_folder_with_any_name_passes(self):
        self.book = self.here / "it's $(my) `bücher`; a,b"
        text = codecs.BOM_UTF8 + MAP.replace("\n", "\r\n").encode() + "// é".encode("cp1252")
        self.save("map", text)
        self.assertIn("map passed", self.learn("map"))

    def test_a_device_lambda_passes(self):
        kernel = "template <class F> __global__ void each(F f) { f(threadIdx.x); }\n"
        body = "each<<<1, n>>>([=] __device__(int i) { y[i] = 2 * x[i] + 1; });"
        self.save("map", f"{kernel}void solve(const float* x, float* y, int n) {{ {body} }}")
        self.assertIn("map passed", self.learn("map"))

    def test_utf_16_is_refused_by_name(self):
        self.assertIn("save it as UTF-8", self.fails("map", MAP.encode("utf-16")))

    def test_a_wrong_value_names_the_thread_and_the_line_that_stored_it(self):
        wrong = MAP.replace("y[i] = 2 * x[i] + 1;", "y[i] = 2 * x[i] + (i != 5);")
        line = wrong[: wrong.index("(i != 5)")].count("\n") + 1
        said = self.fails("map", wrong)
        self.assertRegex(said, rf"(?s)column 5: got .*stored by thread 5 .*map\.cu:{line}\b")

    def test_a_miss_of_the_budget_names_its_line_and_undoes_an_earlier_pass(self):
        self.save("fast_bias", EXERCISES["fast_bias"].text("SOLUTION"))
        self.learn("fast_bias")
        said = self.fails("fast_bias", EXERCISES["fast_bias"].text("SKELETON"))
        self.assertRegex(said, r"NO +sectors.*\n +look at book/fast_bias.cu:\d+: +for \(int col")
        self.assertEqual(self.states()["fast_bias"], "started")

    def test_an_answer_that_is_no_kernel_of_this_task_fails_with_its_cause(self):
        signature = "void solve(const float* x, float* y, int n)"
        for text, cause in (
            ("", "looks for one function called solve"),
            ("void solve(const float* x, float* y, long n) {}", "must keep the parameters"),
            (signature + "{ while (n--) y[n] = 2 * x[n] + 1; }", "the host did their work"),
            (signature + "{ *(volatile int*)0 = 0; }", "the host's code crashed"),
            (signature + "{ exit(0); }", "solve ended the program"),
            (MAP.replace("if (i < n)", "while (*(volatile float*)x != 9);"), r"map\.cu:\d+"),
            (MAP.replace("<<<1, n>>>", "<<<1, 2048>>>"), "2048"),
        ):
            with self.subTest(cause):
                self.assertRegex(self.fails("map", text), cause)

    def test_the_emulators_settings_cannot_switch_its_checks_off(self):
        self.save("bug_barrier", EXERCISES["bug_barrier"].text("SKELETON"))
        self.assertIn("race", self.learn("bug_barrier", status=1, KERNEL_LADDER_IGNORE_RACES="1"))
