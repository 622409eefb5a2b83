"""How the Python programs end when their output fails, or when they are interrupted."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from bench.results import ROOT
from bench.tests.scratch import RELEASED, InScratch

RUN = {"chapter": "01_a", "device": "D", "dtype": "fp32", "shape": [1], "time_us": 1, "ratio": 1}
RUN |= {"bound": "memory", "gbps": 1}


class Endings(InScratch):
    def script(self, name, body):
        path = self.root / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def run_module(self, module, *arguments, stdout=subprocess.DEVNULL, **variables):
        environment = {**os.environ, "PATH": f"{self.root}:{os.environ['PATH']}", **variables}
        environment.pop("PYTHONUNBUFFERED", None)
        process = subprocess.run(
            [sys.executable, "-m", module, *arguments],
            cwd=ROOT,
            env=environment,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=60,
            check=False,
            # A shell starts a background job with SIGINT ignored, and its children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        return process.returncode, process.stderr

    def printing_programs(self):
        chapter = self.script("01_a", f"echo '{json.dumps(RUN)}'")
        return {
            ("run", 1): ["bench.tour", chapter],
            ("compare", 2): ["bench.compare", RELEASED, RELEASED],
            ("docs", 1): ["docs.tools.pages", "--help"],
        }

    def test_a_failure_to_write_is_a_failure_with_one_line(self):
        for (name, status), command in self.printing_programs().items():
            with Path("/dev/full").open("w") as full:
                line = f"{name}: the output could not be written: No space left on device\n"
                self.assertEqual(self.run_module(*command, stdout=full), (status, line))

    def test_a_closed_pipe_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for command in self.printing_programs().values():
            self.assertEqual(self.run_module(*command, stdout=writer), (-signal.SIGPIPE, ""))

    def test_ctrl_c_is_quiet(self):
        program = self.script("ncu", "kill -INT $PPID")
        for command, ending in (
            (["bench.tour", program], (-signal.SIGINT, "")),
            (["bench.counters", "01_naive"], (-signal.SIGINT, "Profiling 01_naive\n")),
            (["bench.record", program], (130, "")),  # These two first keep what has finished.
            (["bench.pytorch", program], (130, "")),
        ):
            self.assertEqual(self.run_module(*command), ending)

    def test_a_name_that_the_locale_lacks_is_printed_with_escapes(self):
        self.file.write_text(self.file.read_text().replace("Test", "Zoë"), encoding="utf-8")
        table = self.root / "table"
        with table.open("w") as file:
            command = ["bench.compare", self.file, self.file]
            ending = self.run_module(*command, stdout=file, PYTHONIOENCODING="ascii")
        self.assertEqual(ending, (0, ""))
        self.assertIn(r"A: Zo\xeb Card", table.read_text())

    def test_a_missing_program_and_stray_output_are_named_in_one_line(self):
        gone = self.root / "gone"
        line = f"bench: {gone}: No such file or directory\n"
        self.assertEqual(self.run_module("bench.record", gone), (2, line))
        status, message = self.run_module("bench.tour", self.script("01_a", "echo hello"))
        self.assertEqual(status, 1)
        self.assertRegex(message, r'^run: the output of 01_a, line 1: .*"hello"\n$')
