"""What the harness does not know stops the build, and is never taken for something else."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from common.tests.programs import ROOT

NVCC = os.environ.get("CUDACXX", "nvcc")
CMAKE = os.environ.get("LADDER_CMAKE", "cmake")


def output_of(command, name, text):
    """Runs the command on a file with this text, and returns its exit status and its messages."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, name).write_text(text)
        process = subprocess.run(
            [*command, name], cwd=scratch, capture_output=True, text=True, check=False
        )
    return process.returncode, process.stderr


def compile_form(arguments):
    source = f"""
        #include "common/jobs/gemm/binding.hpp"
        using namespace ladder;
        struct WithBias {{ Matrix<const float> a, b; Matrix<float> c; Matrix<const float> bias; }};
        Status launcher(const {arguments}&, const Context&);
        const Form made = form(launcher);"""
    return output_of([NVCC, "-std=c++20", f"-I{ROOT}", "-arch=sm_75", "-c"], "form.cpp", source)


def read_needs(needs):
    script = f"""
        include("{ROOT}/cmake/Needs.cmake")
        set(ladder_architectures 75 90 120)
        ladder_needs("{needs}")
        message("${{needs_number}} ${{needs_exactly}} ${{needs_architectures}}")"""
    return output_of([CMAKE, "-P"], "needs.cmake", script)


class Bindings(unittest.TestCase):
    def test_known_arguments_compile(self):
        self.assertEqual(compile_form("GemmNT<bf16>"), (0, ""))

    def test_unknown_arguments_and_element_types_do_not(self):
        for arguments, message in (
            ("WithBias", "these arguments have no Binding"),
            ("GemmNT<double>", "no ElementType for this type"),
            ("GemmNT<float>", "take a Gemm"),
        ):
            with self.subTest(arguments):
                status, messages = compile_form(arguments)
                self.assertNotEqual(status, 0)
                self.assertIn(message, messages)


class Registers(unittest.TestCase):
    def test_a_block_that_would_wait_for_registers_for_ever_does_not_compile(self):
        source = """
            #include "common/ptx/warpgroup.cuh"
            static_assert(ladder::ptx::registers_suffice(40, 2, 232), "fits: 40");
            static_assert(ladder::ptx::registers_suffice(32, 3, 160), "fits: 32");
            static_assert(ladder::ptx::registers_suffice(48, 2, 232), "hangs: 48");
            static_assert(ladder::ptx::registers_suffice(40, 3, 160), "hangs: 40");"""
        _, messages = output_of([NVCC, "-std=c++20", f"-I{ROOT}", "-ptx"], "pool.cu", source)
        self.assertNotIn("fits:", messages)
        self.assertRegex(messages, "(?s)hangs: 48.*hangs: 40")


class ElementTypes(unittest.TestCase):
    def test_a_new_one_stops_the_build_in_each_conversion(self):
        data = ROOT / "common/harness/data"
        source = (
            (data / "element_type.hpp")
            .read_text()
            .replace("e4m3fnuz };", "e4m3fnuz, e5m2 };")
            .replace("switch (type) {", 'switch (type) { case ElementType::e5m2: return {"e5m2"};')
        )
        source += (data / "view.hpp").read_text().replace("data/element_type", "data/fp8_format")
        status, messages = output_of([NVCC, "-std=c++20", f"-I{ROOT}", "-c"], "new.cpp", source)
        self.assertNotEqual(status, 0)
        for function in ("is_fp8", "size_of", "round_to", "get, set and poisoned"):
            self.assertIn(f"{function} must learn of the new type", messages)


class Needs(unittest.TestCase):
    def test_a_number_means_that_or_later_and_with_an_a_that_alone(self):
        for needs, expected in (
            ("80", "80 false 90;120"),
            ("90", "90 false 90;120"),
            ("121", "121 false 121"),
            ("90a", "90 true 90a-real"),
            ("100a", "100 true 100a-real"),
        ):
            self.assertEqual(read_needs(needs), (0, f"{expected}\n"))

    def test_anything_else_is_refused(self):
        for needs in ("", "sm_90", "Hopper", "90b"):
            status, messages = read_needs(needs)
            self.assertNotEqual(status, 0)
            self.assertIn(f"NEEDS is '{needs}'", messages)
