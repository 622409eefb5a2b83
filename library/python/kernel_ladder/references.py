"""What the operators should give, in fp64, and random operands for them. For tests alone."""

from __future__ import annotations

import torch
from torch import Tensor

BLOCK = 128


def dequantize(values: Tensor, scales: Tensor, block_rows: int = 1) -> Tensor:
    scales = scales.double().repeat_interleave(BLOCK, -1)[..., : values.shape[-1]]
    if block_rows > 1:
        scales = scales.repeat_interleave(block_rows, 0)[: len(values)]
    return values.double() * scales


def gemm(a: Tensor, b: Tensor) -> Tensor:
    return a.double() @ b.double().t()


def gemm_fp8(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    return gemm(dequantize(a, a_scale), dequantize(b, b_scale, BLOCK))


def add_rmsnorm(hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    x = hidden.double() + residual.double()
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps) * weight.double()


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
