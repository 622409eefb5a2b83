"""A build folder that is configured again keeps no program or module that it no longer builds."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from common.tests.programs import ROOT, run

CMAKE = os.environ.get("LADDER_CMAKE") or shutil.which("cmake")
# The project's own CMake functions, with an empty harness. Nothing is compiled.
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_COMPILER_WORKS ON)
project(Sample CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${{PROJECT_BINARY_DIR}}/bin")
set(LADDER_PROGRAMS ON)
foreach(part core harness main emulator emulated_main)
  add_library(ladder_${{part}} INTERFACE)
endforeach()
include("{ROOT}/cmake/Python.cmake")
include("{ROOT}/cmake/Chapter.cmake")
ladder_python_package(package)
add_subdirectory(30_mine)
"""


class Reconfigured(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.source = Path(scratch.name)
        self.build = self.source / "build"
        self.write("CMakeLists.txt", PROJECT)
        for name in ("30_mine/kernel.cpp", "30_mine/main.cpp", "package/a.py", "package/b.py"):
            self.write(name)

    def write(self, name, text=""):
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_text(text)

    def configure(self, keyword="", emulator="ON"):
        self.write("30_mine/CMakeLists.txt", f"ladder_chapter(NEEDS 75 {keyword})")
        process = run(CMAKE, "-S", self.source, "-B", self.build, f"-DLADDER_EMULATOR={emulator}")
        self.assertEqual(process.returncode, 0, process.stderr)

    def test_a_twin_that_is_no_longer_built_is_deleted_and_never_looked_for(self):
        for change, kept in (
            ({}, True),
            ({"keyword": "GPU_ONLY"}, False),
            ({"emulator": 0}, False),
        ):
            with self.subTest(change):
                self.write("build/bin/30_mine.cpu")
                self.configure(**change)
                self.assertEqual((self.build / "bin/30_mine.cpu").exists(), kept)
                commands = (self.build / "compile_commands.json").read_text()
                self.assertIn(f"-DLADDER_EMULATED={str(kept).lower()}", commands)

    def test_a_deleted_python_module_leaves_the_build(self):
        self.configure()
        (self.source / "package/a.py").unlink()
        self.configure()
        self.assertEqual([path.name for path in self.build.glob("lib/**/*.py")], ["b.py"])
