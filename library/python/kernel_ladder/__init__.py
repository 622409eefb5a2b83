"""Kernel Ladder's kernels as PyTorch operators, for inference.

Each runs on its tensors' GPU and on the current stream, and takes any strides and empty tensors.
CPU tensors are copied to the current GPU, and the result comes back on the CPU. With `pdl=True`,
a kernel on Hopper may start while the one before it is finishing.
"""

from __future__ import annotations

import torch
from torch import Tensor
from torch.autograd import forward_ad

from kernel_ladder import operators

__all__ = ["add_rmsnorm", "add_rmsnorm_residual", "gemm", "gemm_fp8", "quantize_fp8"]


def _admit(out: Tensor | None = None, **tensors: Tensor) -> None:
    """Refuses what an operator would never see: other types, and gradients that it would drop."""
    if out is not None:
        tensors["out"] = out
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"expected {name} to be a tensor, but got {type(tensor).__name__}")
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise RuntimeError(f"{name} has a forward-mode tangent, but {operators.NO_GRADIENT}")
        if out is not None and tensor.requires_grad and torch.is_grad_enabled():
            raise RuntimeError(f"{name} requires a gradient, but {operators.NO_GRADIENT}")


def gemm(a: Tensor, b: Tensor, out: Tensor | None = None, *, pdl: bool = False) -> Tensor:
    """a·bᵀ, accumulated in fp32: a is [..., K] and b is [N, K], both fp16 or both bf16.

    For weights `w` that are stored as [K, N], pass `w.t()`, which is read without a copy.

    The third argument is `out`, which is overwritten. It is not a bias: for a layer that has one,
    use `torch.nn.functional.linear`, or add it to the result.
    """
    _admit(a=a, b=b, out=out)
    if out is None:
        result: Tensor = operators.gemm(a, b, pdl)
        return result
    operators.gemm_out(a, b, out, pdl)
    return out


def gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    out: Tensor | None = None,
    *,
    precise: bool | None = None,
) -> Tensor:
    """(a ∘ a_scale)·(b ∘ b_scale)ᵀ in bf16.

    a is [..., K] and b is [N, K], both float8_e4m3fn or both float8_e4m3fnuz. The scales are
    [..., ⌈K/128⌉] and [⌈N/128⌉, ⌈K/128⌉], in fp32; bf16 or fp16 ones are widened at each call.
    `precise=True` widens a and b to fp16 and sums in fp32; `False` uses the FP8 tensor cores. The
    default is precise for e4m3fnuz and for column-major operands.
    """
    _admit(a=a, b=b, a_scale=a_scale, b_scale=b_scale, out=out)
    if out is None:
        result: Tensor = operators.gemm_fp8(a, b, a_scale, b_scale, precise)
        return result
    operators.gemm_fp8_out(a, b, a_scale, b_scale, out, precise)
    return out


def quantize_fp8(x: Tensor, block: tuple[int, int] = (1, 128)) -> tuple[Tensor, Tensor]:
    """bf16 to float8_e4m3fn values and one fp32 scale a block, as `gemm_fp8` takes them.

    The block is (1, 128) for activations [..., K], or (128, 128) for weights [N, K]. An infinity
    becomes NaN, because the format has none.
    """
    _admit(x=x)
    if not isinstance(block, (tuple, list)):
        raise TypeError(f"expected block to be (1, 128) or (128, 128), but got {block!r}")
    values, scales = operators.quantize_fp8(x, block)
    return values, scales


def add_rmsnorm(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, *, pdl: bool = False
) -> Tensor:
    """x / √(mean(x²) + eps) ∘ weight over the last dimension, where x = hidden + residual.

    All three are fp16 or all bf16. The arithmetic is fp32, and the result is rounded once.
    """
    _admit(hidden=hidden, residual=residual, weight=weight)
    out: Tensor = operators.add_rmsnorm(hidden, residual, weight, eps, pdl)
    return out


def add_rmsnorm_residual(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, *, pdl: bool = False
) -> tuple[Tensor, Tensor]:
    """The result of `add_rmsnorm`, and hidden + residual, which is the next residual."""
    _admit(hidden=hidden, residual=residual, weight=weight)
    out, new_residual = operators.add_rmsnorm_residual(hidden, residual, weight, eps, pdl)
    return out, new_residual
