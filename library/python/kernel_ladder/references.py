"""What the operators should give, in fp64, and random operands for them. For tests alone."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

BLOCK = 128


def dequantize(values: Tensor, scales: Tensor, block_rows: int = 1) -> Tensor:
    scales = scales.double().repeat_interleave(BLOCK, -1)[..., : values.shape[-1]]
    if block_rows > 1:
        scales = scales.repeat_interleave(block_rows, -2)[..., : values.shape[-2], :]
    return values.double() * scales


def gemm(a: Tensor, b: Tensor) -> Tensor:
    return a.double() @ b.double().t()


def gemm_fp8(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    return gemm(dequantize(a, a_scale), dequantize(b, b_scale, BLOCK))


def grouped_gemm(a: Tensor, b: Tensor, offs: Tensor, b_scale: Tensor | None = None) -> Tensor:
    """Widens one expert at a time, with its scales if it has any, since all would fill a GPU."""
    c, start = a.new_zeros((len(a), b.shape[1]), dtype=torch.float64), 0
    for expert, end in enumerate(offs.tolist()):
        if end > start:
            weight = b[expert] if b_scale is None else dequantize(b[expert], b_scale[expert], BLOCK)
            c[start:end], start = gemm(a[start:end], weight), end
    return c


def grouped_gemm_fp8(
    a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, offs: Tensor
) -> Tensor:
    return grouped_gemm(dequantize(a, a_scale), b, offs, b_scale)


def add(product: Tensor, *terms: Tensor | None) -> Tensor:
    return sum((term.double() for term in terms if term is not None), product)


def gate(product: Tensor, activation: str = "silu") -> Tensor:
    """The first half of each row, activated, times its second half."""
    gates, ups = product.tensor_split(2, -1)
    if activation == "silu":
        return functional.silu(gates) * ups
    return functional.gelu(gates, approximate="tanh") * ups


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, residual: Tensor | None = None
) -> Tensor:
    return add(gemm(x, weight), bias, residual)


def gated_linear(x: Tensor, weight: Tensor, activation: str = "silu") -> Tensor:
    return gate(gemm(x, weight), activation)


def rmsnorm(x: Tensor, weight: Tensor, eps: float = 1e-5, weight_offset: float = 0.0) -> Tensor:
    x, scale = x.double(), weight_offset + weight.double().flatten()
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps) * scale


def add_rmsnorm(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, weight_offset: float = 0.0
) -> Tensor:
    return rmsnorm(hidden.double() + residual.double(), weight, eps, weight_offset)


def column_major(matrix: Tensor) -> Tensor:
    return matrix.t().contiguous().t()


def fp8_operands(m: int, n: int, k: int, contest: bool, device: str = "cuda") -> list[Tensor]:
    """a, b and their scales: in the contest's form, or in Hopper's as cuBLASLt stores it."""
    dtype = torch.float8_e4m3fnuz if contest else torch.float8_e4m3fn
    a, b = (torch.randn(rows, k, device=device).to(dtype) for rows in (m, n))
    a_scale, b_scale = (
        torch.randn(rows, -(-k // BLOCK), device=device) for rows in (m, -(-n // BLOCK))
    )
    if contest:
        return [column_major(matrix) for matrix in (a, b, a_scale, b_scale)]
    return [a, b, column_major(a_scale), b_scale]


def relative_error(got: Tensor, reference: Tensor) -> float:
    return float((got.double() - reference).norm() / reference.double().norm())
