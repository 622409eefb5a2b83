"""`accelerate` with the stand-in for the kernels. Needs no GPU.

Chapter 22's test_layer_with_stand_in runs these tests, because importing transformers in a process
of their own would take longer than they do.
"""

import contextlib
import unittest
from unittest import mock

import experts_cases
import stand_in
import torch

import kernel_ladder as kl
from kernel_ladder import accelerate_products
from kernel_ladder.accelerate_weights import stacked


@contextlib.contextmanager
def cpu_as_gpu():
    """Lets an accelerated model call the stand-in, where it would run its stock code."""
    with stand_in.installed(), mock.patch.object(accelerate_products, "on_gpu", lambda _: True):
        yield


class WithStandIn(experts_cases.Cases, unittest.TestCase):
    def run(self, result=None):
        with cpu_as_gpu():
            return super().run(result)


class WithoutStandIn(unittest.TestCase):
    def test_a_layer_on_the_cpu_runs_the_stock_code(self):
        layer, x = torch.nn.Linear(8, 8).bfloat16(), torch.randn(2, 8).bfloat16()
        with torch.no_grad():
            expected = layer(x)
            self.assertIn("not on a GPU", str(kl.accelerate(layer)))
            self.assertTrue(torch.equal(layer(x), expected))

    def test_neighbours_in_separate_storages_are_not_stacked(self):
        whole = torch.arange(12.0).view(3, 4)
        self.assertTrue(torch.equal(stacked([whole[1:2], whole[2:]]), whole[1:]))
        self.assertIsNone(stacked([whole[2:], whole[1:2]]))
        self.assertIsNone(stacked([torch.from_numpy(whole.numpy()[:1]), whole[1:]]))
