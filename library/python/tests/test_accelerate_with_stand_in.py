"""`accelerate` with the stand-in for the kernels. Needs no GPU."""

import needs

needs.packages("torch", "transformers")

import unittest

import accelerate_cases
import torch
from accelerate_stand_in import cpu_as_gpu

import kernel_ladder as kl
from kernel_ladder.accelerate_weights import stacked


class WithStandIn(accelerate_cases.Cases, unittest.TestCase):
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
