"""The swapped layer with the real kernels."""

import needs

needs.packages("torch", "transformers")
needs.gpu()

import unittest

import layer_cases


class OnGpu(layer_cases.Cases, unittest.TestCase):
    device = "cuda"
