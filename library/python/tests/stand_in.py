"""Stands in for binding.cpp and the kernels on a machine without a GPU.

It reads and writes host memory through the very bytes that the binding would get. So it tests all
the Python above the binding, the short path too, and says nothing about the kernels.
"""

import ctypes
from unittest import mock

import torch
from torch.nn import functional

from kernel_ladder import binding, plans, references

# The places of the operands that each function takes in either order.
MAY_BE_COLUMN_MAJOR = {
    "linear": {1},
    "linear_fp8": {0, 1, 2, 3},
    "quantize": {2},
    "rmsnorm": set(),
    "rmsnorm_quantize": {4},
    "grouped_gemm": set(),
    "grouped_gemm_fp8": {2},
}
STACKS = {"grouped_gemm": {1}, "grouped_gemm_fp8": {1, 3}}


def decode(request, addresses):
    """The Request, and the address of each operand, which is None for one that is absent."""
    request = binding.Request.from_buffer_copy(request)
    given = iter(binding.ADDRESSES[-1].unpack(addresses)[3:])
    return request, [next(given) if layout.dtype else None for layout in request.operands]


def tensor(layout, address, is_stack):
    if address is None:
        return None
    dtype, shape = binding.DTYPES[layout.dtype], (layout.rows, layout.cols)
    strides = (1, layout.stride) if layout.column_major else (layout.stride, 1)
    if is_stack:
        shape, strides = (layout.count, *shape), (layout.step, *strides)
    if 0 in shape:
        return torch.empty(shape, dtype=dtype)
    count = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides))
    memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def finish(request, product, bias, residual, c):
    assert bias is None or (bias.shape, bias.dtype) == ((1, c.shape[1]), c.dtype)
    assert residual is None or (residual.shape, residual.dtype) == (c.shape, c.dtype)
    if request.gate:
        product = references.gate(product, binding.GATES[request.gate])
    assert product.shape == c.shape
    c.copy_(references.add(product, bias, residual))


def linear(request, a, b, bias, residual, c, *_):
    finish(request, references.gemm(a, b), bias, residual, c)


def linear_fp8(request, a, b, a_scale, b_scale, bias, residual, c):
    assert request.operands[0].column_major == request.operands[1].column_major
    if request.operands[0].column_major:
        assert c.dtype == torch.bfloat16 and bias is None and residual is None and not request.gate
    else:
        assert not request.precise and a.dtype == torch.float8_e4m3fn
    finish(request, references.gemm_fp8(a, b, a_scale, b_scale), bias, residual, c)


def ends(offs, b):
    assert (offs.shape, offs.dtype) == ((1, len(b)), torch.int32)
    return offs[0]


def grouped_gemm(request, a, b, offs, c, *_):
    finish(request, references.grouped_gemm(a, b, ends(offs, b)), None, None, c)


def grouped_gemm_fp8(request, a, b, a_scale, b_scale, offs, c, _):
    assert (a_scale.dtype, b_scale.dtype, c.dtype) == (torch.float32, torch.float32, torch.bfloat16)
    product = references.grouped_gemm_fp8(a, b, a_scale, b_scale, ends(offs, b))
    finish(request, product, None, None, c)


def quantize(request, x, values, scales, *_):
    x, rows = x.float(), 128 if request.weight_blocks else 1
    if x.numel() > 0:
        largest = functional.max_pool2d(x.abs()[None], (rows, 128), ceil_mode=True)[0]
        scales.copy_((largest / 448).clamp(min=torch.finfo(torch.float32).tiny))
        values.copy_(x / references.dequantize(torch.ones_like(x), scales, rows))


def normalized(request, hidden, residual, weight, new_residual):
    x = references.add(hidden.double(), residual)
    if new_residual is not None:
        new_residual.copy_(x)
    return references.rmsnorm(x, weight, request.eps, request.weight_offset)


def rmsnorm(request, hidden, residual, weight, out, new_residual, *_):
    if request.in_place:
        out, new_residual = hidden, residual
    out.copy_(normalized(request, hidden, residual, weight, new_residual))


def rmsnorm_quantize(request, hidden, residual, weight, values, scales, new_residual, _):
    quantize(request, normalized(request, hidden, residual, weight, new_residual), values, scales)


def ladder_submit(*arguments):
    request, addresses = decode(*arguments)
    name = binding.FUNCTIONS[request.function]
    columns = {place for place, layout in enumerate(request.operands) if layout.column_major}
    assert columns <= MAY_BE_COLUMN_MAJOR[name]
    stacks = [place in STACKS.get(name, ()) for place in range(len(addresses))]
    globals()[name](request, *map(tensor, request.operands, addresses, stacks))
    return 0


def installed():
    """A patch under which the CPU is the GPU. Its plans are its own, so no kernel replays one."""
    patch = mock.patch.multiple(
        binding,
        gpu_for=lambda _: torch.device("cpu"),
        current_device=lambda: None,
        current_stream=lambda _: 0,
        empty_on_current_device=torch._C._dynamo.guards._empty_strided_cpu,
        ladder_submit=ladder_submit,
    )
    patch.additional_patchers.append(mock.patch.object(plans, "known", {}))
    return patch
