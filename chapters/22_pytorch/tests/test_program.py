"""What the program does before it needs PyTorch or a GPU."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ.get("LADDER_BIN", Path(__file__).parents[3] / "build/bin")) / "22_pytorch"


# Runs the program with a stand-in for PyTorch. Its first argument takes the measurement's place.
WITH_STAND_INS = """
import importlib.metadata, importlib.util, os, runpy, signal, sys
from unittest import mock
signal.signal(signal.SIGINT, signal.default_int_handler)
importlib.util.find_spec = importlib.metadata.version = str
torch = mock.MagicMock(__version__="2", OutOfMemoryError=ZeroDivisionError)
torch.cuda.device_count.return_value = 1
torch.inference_mode().__exit__.return_value = False
_, measured, *sys.argv = sys.argv
sys.modules["torch"] = torch
sys.modules["llama_layer.results"] = mock.Mock()
sys.modules["llama_layer.measure_layer"] = mock.Mock(measure=lambda _: eval(measured))
runpy.run_path(sys.argv[0], run_name="__main__")
"""
PASSED = "[{'passed': True}]"


def run_without_packages(*flags):
    command = [sys.executable, "-I", "-S", PROGRAM, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def ending(measured, flag="--json", stdout=subprocess.DEVNULL):
    command = [sys.executable, "-I", "-S", "-c", WITH_STAND_INS, measured, PROGRAM, flag]
    process = subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=60, check=False
    )
    return process.returncode, process.stderr


class Program(unittest.TestCase):
    def test_without_pytorch_it_says_what_it_needs(self):
        process = run_without_packages("--json")
        self.assertEqual((process.returncode, process.stdout), (77, ""))
        self.assertIn("pip install torch transformers", process.stderr)

    def test_a_bad_flag_is_refused_with_its_cause(self):
        for flags, cause in (
            (["--shape", "0"], "at least one token"),
            (["--shape", "16x4096"], "one number"),
            (["--shape", "2147483648"], "up to 2147483647"),
            (["--device", "-1"], "-1 is negative"),
            (["--dtype", "fp32"], "invalid choice"),
            (["--cpu"], "needs a GPU"),
            (["--operators", "--shape", "8"], "has its own shapes"),
            (["--experts", "--pdl"], "--experts has its own shapes"),
            (["--generate", "--shape", "8"], "--generate times the host"),
            (["--host", "--decode"], "not allowed with"),
        ):
            process = run_without_packages(*flags)
            self.assertEqual((process.returncode, process.stdout), (2, ""))
            self.assertIn(cause, process.stderr)

    def test_a_failure_to_write_is_a_failure_with_one_line(self):
        self.assertEqual(ending(PASSED), (0, ""))
        line = "22_pytorch: the output could not be written: No space left on device\n"
        with Path("/dev/full").open("w") as full:
            for flag in ("--json", "--help"):
                self.assertEqual(ending(PASSED, flag, full), (1, line))

    def test_a_closed_pipe_and_ctrl_c_are_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(ending(PASSED, stdout=writer), (-signal.SIGPIPE, ""))
        self.assertEqual(ending("os.kill(os.getpid(), signal.SIGINT)"), (-signal.SIGINT, ""))

    def test_too_little_memory_is_a_refusal(self):
        self.assertEqual(ending("bytes(2**62)"), (2, "22_pytorch: there is too little memory\n"))

    def test_a_pytorch_that_cannot_be_loaded_is_named_in_one_line(self):
        for error, status, line in (
            ("libtorch.so: failed to map segment", 2, "there is too little memory"),
            ("no libcudnn", 77, "PyTorch cannot be loaded: no libcudnn"),
        ):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "torch.py").write_text(f"raise ImportError('{error}')")
                Path(folder, "transformers.py").touch()
                process = subprocess.run(
                    [sys.executable, "-S", PROGRAM],
                    env={**os.environ, "PYTHONPATH": folder},
                    capture_output=True,
                    text=True,
                    check=False,
                )
            self.assertEqual(
                (process.returncode, process.stderr), (status, f"22_pytorch: {line}\n")
            )
