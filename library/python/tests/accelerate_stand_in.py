"""Lets an accelerated model call the stand-in, where it would run its stock code on the CPU."""

import contextlib
from unittest import mock

import stand_in

from kernel_ladder import accelerate_products


@contextlib.contextmanager
def cpu_as_gpu():
    with stand_in.installed(), mock.patch.object(accelerate_products, "on_gpu", lambda _: True):
        yield
