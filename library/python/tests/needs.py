"""Skips a whole test module on a machine that cannot run it."""

import unittest
from importlib.util import find_spec


def packages(*names):
    for name in names:
        if find_spec(name) is None:
            raise unittest.SkipTest(f"needs {name}")


def gpu():
    import torch

    if not torch.cuda.is_available():
        raise unittest.SkipTest("needs a GPU")
