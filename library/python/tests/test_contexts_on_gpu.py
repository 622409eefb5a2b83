"""The operators run in the caller's CUDA context, and leave it current."""

import needs

needs.gpu()

import ctypes
import unittest

import torch
from torch.cuda import green_contexts

import kernel_ladder as kl
from kernel_ladder import references


def current_context():
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


@unittest.skipUnless(green_contexts.SUPPORTED, "this PyTorch has no green contexts")
class InAGreenContext(unittest.TestCase):
    def test_a_product_runs_there_and_the_context_stays_current(self):
        b = torch.randn(4096, 4096, dtype=torch.bfloat16, device="cuda")
        primary = current_context()
        green = green_contexts.GreenContext.create(16, 0)
        for rows in (16, 2048):
            torch.cuda.synchronize()
            green.set_context()
            inside = current_context()
            out = kl.gemm(b[:rows], b)
            self.assertEqual(current_context(), inside)
            green.pop_context()
            self.assertNotEqual(inside, primary)
            self.assertEqual(current_context(), primary)
            self.assertLess(references.relative_error(out, references.gemm(b[:rows], b)), 2**-8)
