"""Skips a whole test module on a machine that cannot run it."""

import unittest
from importlib.util import find_spec

from common.tests.needs_gpu import need_gpu, no_gpu


def packages(*names):
    for name in names:
        if find_spec(name) is None:
            raise unittest.SkipTest(f"needs {name}")


def gpu(*other_packages):
    """A GPU that PyTorch can use. The driver is asked first, because importing PyTorch is slow."""
    need_gpu()
    packages("torch", *other_packages)
    import torch

    if not torch.cuda.is_available():
        no_gpu(f"PyTorch {torch.__version__} finds none")
