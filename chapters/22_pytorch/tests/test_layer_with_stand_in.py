"""The swapped layer with the library's stand-in for the kernels. Needs no GPU."""

import needs

needs.packages("torch", "transformers")

import unittest

import layer_cases
import stand_in


class WithStandIn(layer_cases.Cases, unittest.TestCase):
    def run(self, result=None):
        with stand_in.installed():
            return super().run(result)
