"""Which nvcc and which architectures CMake settles on, before it enables any language."""

import os
import shutil

from common.tests.fake_tools import OnFakeMachine

CMAKE = os.environ.get("LADDER_CMAKE") or shutil.which("cmake")
PROJECT = """cmake_minimum_required(VERSION 3.25)
include(cmake/FindCompiler.cmake)
include(cmake/Architectures.cmake)
project(Settings NONE)
message(STATUS "nvcc: ${ladder_nvcc}")
"""


class Configure(OnFakeMachine):
    def setUp(self):
        super().setUp()
        (self.checkout / "CMakeLists.txt").write_text(PROJECT)
        self.nvcc("12.8")

    def configure(self, *flags, **settings):
        """Returns the output on one line, because CMake wraps its errors."""
        alone = ("-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", "-DCMAKE_SYSTEM_NAME=Generic")
        return " ".join(self.call(CMAKE, "-B", "out", *alone, *flags, **settings).split())

    def architectures(self, *flags, **environment):
        output = self.configure("-UCMAKE_CUDA_ARCHITECTURES", *flags, **environment)
        return output.split("CUDA architectures: ")[1].split()[0]

    def test_every_usual_spelling_is_honoured(self):
        for text, numbers in {
            "8.6;9.0": "86;90",
            "80 90": "80;90",
            "90,80": "80;90",
            "sm_86, compute_90a;90-real;12.0+PTX": "86;90;120",
            "7.0 10.0f": "75;100",
            "all-major": "75;80;86;89;90;100;120",
            "": "75",
        }.items():
            self.assertEqual(self.architectures(CUDAARCHS=text), numbers, text)
        self.assertEqual(self.architectures("-DCMAKE_CUDA_ARCHITECTURES=8.9"), "89")

    def test_any_other_is_refused_by_name_and_not_remembered(self):
        for word in ("Ampere", "8", "86x", "8.6.1", "allx", "77", "121"):
            self.assertIn(
                f"CUDAARCHS: '{word}' is", self.configure(status=1, CUDAARCHS=f"80 {word}")
            )
        self.assertIn("CUDA architectures: 86 ", self.configure(CUDAARCHS="86"))

    def test_pytorchs_list_counts_for_pip_unless_cmakes_is_given(self):
        self.gpu("8.9", 580)
        torch = {"TORCH_CUDA_ARCH_LIST": "8.6"}
        self.assertEqual(self.architectures(**torch), "89")
        self.assertEqual(self.architectures("-DSKBUILD=2", **torch), "86")
        self.assertEqual(self.architectures("-DSKBUILD=2", CUDAARCHS="90", **torch), "90")
        refusal = self.configure("-UCMAKE_CUDA_ARCH*", status=1, TORCH_CUDA_ARCH_LIST="Hopper")
        self.assertIn("TORCH_CUDA_ARCH_LIST: 'Hopper'", refusal)

    def test_an_nvcc_that_does_not_suit_is_explained_or_passed_over(self):
        self.system(glibc="2.41")
        clash = "is CUDA 12.8, whose cospi clashes with that of glibc 2.41"
        self.assertIn(clash, self.configure(status=1))
        own = self.nvcc("13.0", "checkout/build/cuda")
        self.assertIn(clash, self.configure(status=1, CUDACXX="nvcc"))
        self.assertIn(f"nvcc: {own}", self.configure())

    def test_nvcc_gets_the_users_compiler(self):
        compiler = self.script("bin/clang++", "")
        self.configure(CXX="clang++")
        self.assertIn(f"-ccbin={compiler}", self.log("compiled")[-1])
