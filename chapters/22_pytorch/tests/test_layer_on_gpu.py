"""The swapped layer with the real kernels."""

import needs

needs.gpu("transformers")

import unittest

import layer_cases


class OnGpu(layer_cases.Cases, unittest.TestCase):
    device = "cuda"
