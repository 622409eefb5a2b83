"""Stands in for the kernels on a machine without a GPU.

It reads and writes host memory through the very pointers, sizes and strides that the binding would
get. So it tests all the Python above the binding, and says nothing about the kernels.
"""

import ctypes
from unittest import mock

import torch
from torch.nn import functional

from kernel_ladder import binding, references


def tensor(view, may_be_column_major=False):
    assert may_be_column_major or not view.column_major
    dtype, shape = binding.DTYPES[view.dtype], (view.rows, view.cols)
    if 0 in shape:
        return torch.empty(shape, dtype=dtype)
    strides = (1, view.stride) if view.column_major else (view.stride, 1)
    count = 1 + (view.rows - 1) * strides[0] + (view.cols - 1) * strides[1]
    memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(view.data)
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def gemm(a, b, c):
    tensor(c).copy_(references.gemm(tensor(a), tensor(b, True)))


def gemm_fp8(a, b, a_scale, b_scale, c, precise):
    assert a.column_major == b.column_major
    if not a.column_major:
        assert not precise and tensor(a).dtype == torch.float8_e4m3fn
    tensor(c).copy_(references.gemm_fp8(*(tensor(one, True) for one in (a, b, a_scale, b_scale))))


def quantize(x, values, scales, weights):
    x, scales, rows = tensor(x).float(), tensor(scales, True), 128 if weights else 1
    if x.numel() > 0:
        scales.copy_(functional.max_pool2d(x.abs()[None], (rows, 128), ceil_mode=True)[0] / 448)
        tensor(values).copy_(x / references.dequantize(torch.ones_like(x), scales, rows))


def add_rmsnorm(hidden, residual, weight, eps, out, total):
    hidden, residual, weight = map(tensor, (hidden, residual, weight))
    tensor(out).copy_(references.add_rmsnorm(hidden, residual, weight, eps))
    if total.rows:
        tensor(total).copy_(hidden + residual)


def installed():
    return mock.patch.multiple(
        binding,
        gpu_for=lambda _: torch.device("cpu"),
        launch=lambda name, _gpu, *arguments, pdl=False: globals()[name](*arguments),
    )
