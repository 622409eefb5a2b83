"""The Python functions and torch.ops still take the last release's calls."""

import json
import unittest
from importlib.util import find_spec
from pathlib import Path

import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())


@unittest.skipUnless(find_spec("torch"), "needs torch")
class Module(unittest.TestCase):
    def test_each_function_has_its_parameters_and_any_new_one_has_a_default(self):
        today = surface.functions()
        for name, released in RELEASED["functions"].items():
            with self.subTest(name):
                self.assertEqual(surface.parameters(today[name])[: len(released)], released)
                added = list(today[name].parameters.values())[len(released) :]
                self.assertEqual([one.name for one in added if one.default is one.empty], [])

    def test_each_operators_schema_is_backward_compatible(self):
        import torch

        today = surface.operators()
        self.assertTrue(RELEASED["operators"])
        for released in map(torch._C.parse_schema, RELEASED["operators"]):
            with self.subTest(released.name):
                self.assertTrue(today[released.name].is_backward_compatible_with(released))
