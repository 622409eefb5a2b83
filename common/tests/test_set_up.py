"""What ./run finds, installs and refuses, on machines made of stand-ins."""

import os
import signal
import sys
import time

from common.tests.fake_tools import OnFakeMachine


class Toolkit(OnFakeMachine):
    def chosen_release(self, **environment):
        output = self.call("./run", "setup", **environment)
        nvcc = output.splitlines()[0].removeprefix("The CUDA compiler is ")
        return self.call(nvcc, "--version").split()[4].rstrip(",")

    def refusal(self, **environment):
        (line,) = self.call("./run", "setup", status=1, **environment).splitlines()
        return line

    def test_colabs_is_used_and_checked_only_once(self):
        self.gpu("7.5", 550)
        self.nvcc("12.8")
        self.assertEqual([self.chosen_release(), self.chosen_release()], ["12.8", "12.8"])
        self.assertEqual((self.log("installed"), len(self.log("compiled"))), ([], 1))

    def test_one_that_is_too_old_gives_way_to_one_that_suits_the_driver(self):
        self.nvcc("12.4")
        self.gpu("8.6", 580)
        self.assertIn("is CUDA 12.4, and Kernel Ladder needs 12.8", self.call("./run", "setup"))
        self.assertEqual((self.chosen_release(), len(self.log("installed"))), ("13.0", 1))
        self.gpu("8.6", 550)
        self.assertEqual(self.chosen_release(), "12.9")

    def test_a_second_one_on_the_machine_is_preferred_to_a_download(self):
        self.nvcc("13.0")
        self.nvcc("12.8", "other")
        self.gpu("8.6", 570)
        self.assertEqual(self.chosen_release(CUDA_HOME=self.home / "other"), "12.8")
        self.assertEqual(self.log("installed"), [])

    def test_one_that_does_not_know_the_gpu_gives_way(self):
        self.nvcc("12.8")
        self.gpu("12.1", 580)
        self.assertIn("does not know this GPU, an sm_121", self.call("./run", "setup"))
        self.assertEqual(self.chosen_release(), "13.0")

    def test_the_installed_one_suits_the_c_library(self):
        self.system(glibc="2.43")
        self.nvcc("13.0")
        self.assertIn("rsqrt clashes with that of glibc 2.43", self.call("./run", "setup"))
        self.assertEqual(self.chosen_release(), "13.4")
        self.system(glibc="2.41")
        self.gpu("8.6", 550)
        self.assertEqual(self.chosen_release(), "12.9")

    def test_where_none_can_suit_one_line_says_why_before_any_download(self):
        self.system(glibc="2.43")
        self.gpu("8.6", 550)
        self.assertRegex(self.refusal(), "driver 550 .* glibc 2.43 .* Update the driver")
        self.gpu("8.6", 470)
        self.assertRegex(self.refusal(), "driver 470 is too old .* CUDA_VISIBLE_DEVICES= ./run")
        self.assertEqual(self.log("installed"), [])
        self.assertEqual(self.chosen_release(CUDA_VISIBLE_DEVICES=""), "13.4")

    def test_a_compiler_that_is_too_new_is_named_and_costs_one_download(self):
        self.system(gcc=16)
        self.call("./run", "setup", status=1)
        self.assertRegex(self.refusal(), "CUDA 13.0, which refuses .* later than 15 .* Set CXX")
        self.assertEqual(len(self.log("installed")), 1)
        self.assertEqual(self.chosen_release(CUDAFLAGS="-allow-unsupported-compiler"), "13.0")

    def test_the_users_own_choice_is_never_replaced(self):
        self.system(glibc="2.41")
        self.assertRegex(self.refusal(CUDACXX=self.nvcc("12.9")), "12.9, .*cospi.* 2.41.* 13.0")
        self.assertIn("nowhere is not an nvcc that runs", self.refusal(CUDACXX="nowhere"))
        self.assertEqual(self.log("installed"), [])

    def test_a_download_from_conda_forge_is_judged_before_python_shuts_down(self):
        (self.home / "rattler.py").write_text(
            "import atexit, os\n"
            "from unittest.mock import AsyncMock, Mock\n"
            "atexit.register(os.abort)\n"
            "Gateway, VirtualPackage, solve = Mock(), Mock(), AsyncMock()\n"
            "install = AsyncMock(side_effect=OSError('full') if 'FULL' in os.environ else None)\n"
        )
        command = (sys.executable, "scripts/conda_install.py", "folder", "cache", "package")
        self.assertEqual(self.call(*command, PYTHONPATH=self.home), "")
        self.assertEqual(self.call(*command, status=1, PYTHONPATH=self.home, FULL=""), "full\n")


class Run(OnFakeMachine):
    def wait_for(self, name):
        deadline = time.monotonic() + 30
        while not (self.home / name).exists():
            self.assertLess(time.monotonic(), deadline, name)
            time.sleep(0.01)

    def test_without_root_one_line_names_all_that_is_missing(self):
        for name in ("c++", "python3"):
            (self.home / "bin" / name).unlink()
        (line,) = self.call("./run", status=1).splitlines()
        self.assertRegex(line, r"a C\+\+ compiler and Python 3.* install g\+\+ python3-venv")

    def test_a_cmake_that_is_too_old_is_replaced_once(self):
        self.nvcc("12.8")
        self.script("bin/cmake", "echo cmake version 3.22.1")
        self.assertIn("passed", self.call("./run", "12"))
        self.assertEqual(self.call("./run", "12"), "passed\n")
        self.assertEqual(len(self.log("installed")), 1)

    def test_the_build_follows_a_new_cudaarchs_or_toolkit(self):
        self.nvcc("12.8")
        for environment in ({}, {}, {"CUDAARCHS": "86"}, {"CUDAARCHS": "86"}, {}):
            self.call("./run", "12", **environment)
        self.call("./run", "12", CUDACXX=self.nvcc("12.8", "other"))
        self.nvcc("13.0", "other")
        self.call("./run", "12")
        again = "-UCMAKE_CUDA_ARCHITECTURES"
        flags = [line.split()[-1] for line in self.log("configured")]
        self.assertEqual(flags, ["--fresh", again, again, "--fresh", "--fresh"])

    def test_two_at_once_build_in_turn_and_run_together(self):
        self.script("on_build", "mkdir ~/building || exit 1; sleep 0.5; rm -r ~/building")
        meet = "echo >>~/running; until (($(grep -c '' ~/running) == 2)); do sleep 0.01; done"
        self.script("chapter", f"{meet}; echo passed")
        processes = [self.start("./run", "12"), self.start("./run", "12")]
        for process in processes:
            self.addCleanup(process.kill)
        outputs = [process.communicate(timeout=30) for process in processes]
        self.assertEqual([output for output, _ in outputs], ["passed\n"] * 2, outputs)
        self.assertEqual(len(self.log("installed")), 1)

    def test_a_program_can_be_started_while_it_is_linked_again(self):
        program = self.script("program", "echo old")
        linker = self.script("ld", 'rm -f "$3"; touch "$3"; ~/program; cp "$1" "$3"; chmod +x "$3"')
        new = self.script("new", "echo new")
        self.assertEqual(self.call("scripts/link_whole.sh", linker, new, "-o", program), "old\n")
        self.assertEqual(self.call(program), "new\n")

    def test_ctrl_c_is_quiet_and_leaves_no_half_of_a_toolkit(self):
        # Like pip, the stand-in answers Ctrl-C with an ordinary failure.
        self.script(
            "on_install", "trap 'exit 1' INT; touch ~/started; while sleep 0.05; do :; done"
        )
        # A shell starts its background jobs with SIGINT ignored, and children would inherit that.
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        process = self.start("./run", "12")
        self.wait_for("started")
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=30)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertRegex(errors, r"\Anvcc was not found.\nInstalling .*\n\Z")
        self.assertEqual(list(self.checkout.glob("build/cuda*")), [])

    def test_a_reader_that_has_left_ends_it_quietly(self):
        self.nvcc("12.8")
        for command in ("--help", "setup", "12"):
            with self.start("./run", command) as process:
                process.stdout.close()
                self.assertEqual(process.stderr.read(), "")
