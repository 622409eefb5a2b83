"""A name in a listing links to the definition that the compiler would choose, or to none."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench.results import write_atomically
from docs.tools.site.definitions import Definitions, ctags_program

HAS_CTAGS = bool(shutil.which(ctags_program())) and (
    subprocess.run([ctags_program(), "--version"], capture_output=True).stdout.startswith(
        b"Universal"
    )
)
FILES = {
    "common/a.hpp": """namespace ladder {
constexpr int rows = 1;
int min(int a, int b);
struct Ring { void advance() {} int size() { return 0; } void init() {} };
struct Gate { void init() {} static constexpr int width = 2; };
namespace ptx { __device__ void fence() {} }
}
""",
    "common/a.cpp": '#include "common/a.hpp"\nnamespace ladder {\nint min(int, int) {}\n}\n',
    "common/b.hpp": '#include "common/a.hpp"\n',
    "chapters/01_a/kernel.cu": "namespace ladder {\nconstexpr int tile = 1, unseen = 2;\n}\n",
    "chapters/02_b/kernel.cu": """#include "common/b.hpp"
namespace ladder::b {
namespace {
constexpr int tile = 2;
__global__ void __launch_bounds__(tile) plain(Ring ring) {

  use(rows, tile, unseen, min(1, 2), std::min(1, 2), ptx::fence(), fence());

  use(ring.advance(), ring.size(), ring.init(), ring.rows);
}
template <typename T>
void hiding(int rows) {
  const auto [tile, other] = pair();
  use(rows, tile, T::width);
}
}
}
""",
    "library/a.py": "def helper():\n    pass\n",
    "library/b.py": "from library import a\n\ndef f(value):\n    return a.helper(), value.helper\n",
}
KERNEL = "chapters/02_b/kernel.cu"


@unittest.skipUnless(HAS_CTAGS, "needs Universal Ctags; ./run docs installs it")
class Names(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in FILES.items():
                write_atomically(Path(scratch) / name, text)
            cls.definitions = Definitions(Path(scratch), ["common", "chapters", "library"])

    def target(self, line, before, name, path=KERNEL):
        start, found, after = FILES[path].splitlines()[line - 1].partition(before + name)
        self.assertTrue(found)
        one = self.definitions.find(path, line, start + before, name, after)
        return one and f"{one.path}:{one.line}"

    def test_a_name_is_found_in_its_own_file_or_through_its_includes(self):
        self.assertEqual(self.target(7, "", "tile"), f"{KERNEL}:4")
        self.assertEqual(self.target(5, "", "tile"), f"{KERNEL}:4")
        self.assertEqual(self.target(7, "", "rows"), "common/a.hpp:2")
        self.assertIsNone(self.target(7, "", "unseen"))

    def test_a_declared_function_links_to_its_body(self):
        self.assertEqual(self.target(7, " ", "min"), "common/a.cpp:3")

    def test_namespaces_count(self):
        self.assertEqual(self.target(7, "ptx::", "fence"), "common/a.hpp:6")
        self.assertIsNone(self.target(7, " ", "fence"))
        self.assertIsNone(self.target(7, "std::", "min"))

    def test_a_parameter_or_a_structured_binding_hides_a_constant(self):
        self.assertIsNone(self.target(14, "", "rows"))
        self.assertIsNone(self.target(14, "", "tile"))

    def test_a_member_is_linked_only_if_one_class_can_be_meant(self):
        self.assertEqual(self.target(9, ".", "advance"), "common/a.hpp:4")
        self.assertEqual(self.target(14, "T::", "width"), "common/a.hpp:5")
        for name in ("init", "size", "rows"):
            self.assertIsNone(self.target(9, ".", name), name)

    def test_a_definition_does_not_link_to_itself(self):
        self.assertIsNone(self.target(4, "", "tile"))

    def test_a_python_function_is_found_in_its_module(self):
        self.assertEqual(self.target(4, "a.", "helper", "library/b.py"), "library/a.py:1")
        self.assertIsNone(self.target(4, "value.", "helper", "library/b.py"))
