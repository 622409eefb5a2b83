"""Kernel Ladder's kernels as PyTorch operators, for inference.

Each runs on its tensors' GPU and on the current stream, and takes any strides and empty tensors.
A CPU tensor beside GPU ones is copied to their GPU. If all are on the CPU, they are copied to the
current GPU, and the result comes back on the CPU. With `pdl=True`, a kernel on Hopper may start
while the one before it is finishing.
"""

# `call` returns whatever its operator does, and each `cast` would cost a call.
# mypy: disable-error-code="no-any-return"

from __future__ import annotations

import torch
from torch import Tensor
from torch._C import _is_any_autocast_enabled
from torch.compiler import is_dynamo_compiling

from kernel_ladder import operators
from kernel_ladder.accelerate_model import accelerate
from kernel_ladder.eager import call
from kernel_ladder.plans import Tensors

__all__ = [
    "accelerate",
    "add_rmsnorm",
    "add_rmsnorm_quantize_fp8",
    "add_rmsnorm_residual",
    "add_rmsnorm_residual_",
    "gated_linear",
    "gated_linear_fp8",
    "gemm",
    "gemm_fp8",
    "grouped_gemm",
    "grouped_gemm_fp8",
    "linear",
    "linear_fp8",
    "quantize_fp8",
    "rmsnorm",
    "rmsnorm_",
    "rmsnorm_quantize_fp8",
]


def _autocast(tensors: Tensors) -> Tensors:
    """Converts what autocast would for `F.linear`: every floating-point tensor but an fp64 one."""
    device = "cuda" if any(isinstance(one, Tensor) and one.is_cuda for one in tensors) else "cpu"
    if not torch.is_autocast_enabled(device):
        return tensors
    dtype = torch.get_autocast_dtype(device)
    return tuple(
        one.to(dtype)
        if isinstance(one, Tensor) and one.is_floating_point() and one.dtype != torch.float64
        else one
        for one in tensors
    )


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    out: Tensor | None = None,
    pdl: bool = False,
) -> Tensor:
    """x·weightᵀ + bias + residual, as `F.linear` computes it, in fp16, bf16 or fp32.

    x is [..., K], and weight is [N, K] or [K]. The bias broadcasts to the result, and the residual
    has the result's shape. Both are added in fp32, before the one rounding.
    """
    if out is not None:
        call(operators.linear_out, (x, weight, bias, residual, out), (pdl,))
        return out
    tensors: Tensors = (x, weight, bias, residual)
    if is_dynamo_compiling() or _is_any_autocast_enabled():
        tensors = _autocast(tensors)
    return call(operators.linear, tensors, (pdl,))


def gated_linear(
    x: Tensor,
    weight: Tensor,
    activation: str = "silu",
    *,
    out: Tensor | None = None,
    pdl: bool = False,
) -> Tensor:
    """activation(x·gateᵀ) ∘ (x·upᵀ), where weight [2N, K] is gate above up.

    The activation is "silu", for SwiGLU, or "gelu_tanh", for GeGLU. The result is rounded once.
    """
    if out is not None:
        call(operators.gated_linear_out, (x, weight, out), (activation, pdl))
        return out
    tensors: Tensors = (x, weight)
    if is_dynamo_compiling() or _is_any_autocast_enabled():
        tensors = _autocast(tensors)
    return call(operators.gated_linear, tensors, (activation, pdl))


def gemm(a: Tensor, b: Tensor, out: Tensor | None = None, *, pdl: bool = False) -> Tensor:
    """a·bᵀ, accumulated in fp32: a is [..., K] and b is [N, K], both fp16, bf16 or fp32.

    For weights `w` that are stored as [K, N], pass `w.t()`, which is read without a copy.

    The third argument is `out`, which is overwritten. It is not a bias: for that, use `linear`.
    """
    if out is None:
        return call(operators.gemm, (a, b), (pdl,))
    call(operators.gemm_out, (a, b, out), (pdl,))
    return out


def gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    out: Tensor | None = None,
    *,
    precise: bool | None = None,
    out_dtype: torch.dtype | None = None,
    pdl: bool = False,
) -> Tensor:
    """(a ∘ a_scale)·(b ∘ b_scale)ᵀ in bf16, or in fp16 if `out_dtype` or `out` says so.

    a is [..., K] and b is [N, K], both float8_e4m3fn or both float8_e4m3fnuz. The scales are
    [..., ⌈K/128⌉] and [⌈N/128⌉, ⌈K/128⌉], in fp32; bf16 or fp16 ones are widened at each call.
    `precise=True` widens a and b to fp16 and sums in fp32; `False` uses the FP8 tensor cores. The
    default is precise for e4m3fnuz and for column-major operands. An fp16 result needs e4m3fn, and
    is never precise.
    """
    if out is None:
        return call(operators.gemm_fp8, (a, b, a_scale, b_scale), (precise, out_dtype, pdl))
    call(operators.gemm_fp8_out, (a, b, a_scale, b_scale, out), (precise, out_dtype, pdl))
    return out


def linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    """The fast `gemm_fp8` of float8_e4m3fn operands + bias + residual, rounded once.

    The bias is [N], and the residual has the result's shape. Both are in `out_dtype`.
    """
    tensors = (a, weight, a_scale, weight_scale, bias, residual)
    return call(operators.linear_fp8, tensors, (out_dtype, pdl))


def gated_linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    activation: str = "silu",
    *,
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    """`gated_linear` on the operands of `linear_fp8`. N must be a multiple of 128."""
    tensors = (a, weight, a_scale, weight_scale)
    return call(operators.gated_linear_fp8, tensors, (activation, out_dtype, pdl))


def grouped_gemm(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    out: Tensor | None = None,
    *,
    activation: str | None = None,
    pdl: bool = False,
) -> Tensor:
    """a[offs[e - 1] : offs[e]]·b[e]ᵀ for each expert e, in one launch, in fp16 or bf16.

    a is [M, K], with its rows sorted by expert, and b is [E, N, K]. `offs` is int32 [E], the end of
    each expert's rows, and is never read on the host. Rows past the last end become zero. This is
    `torch._grouped_mm(a, b.transpose(1, 2), offs)`.

    With an activation, b is [E, 2N, K], and each expert's product is that of `gated_linear`.
    """
    if out is None:
        return call(operators.grouped_gemm, (a, b, offs), (activation, pdl))
    call(operators.grouped_gemm_out, (a, b, offs, out), (activation, pdl))
    return out


def grouped_gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    offs: Tensor,
    out: Tensor | None = None,
    *,
    activation: str | None = None,
    pdl: bool = False,
) -> Tensor:
    """`grouped_gemm` of float8_e4m3fn operands, into bf16, on the FP8 tensor cores.

    The scales are [M, ⌈K/128⌉] and [E, ⌈N/128⌉, ⌈K/128⌉], as `quantize_fp8` gives them. With an
    activation, b is [E, 2N, K], and N must be a multiple of 128.
    """
    tensors = (a, b, a_scale, b_scale, offs)
    if out is None:
        return call(operators.grouped_gemm_fp8, tensors, (activation, pdl))
    call(operators.grouped_gemm_fp8_out, (*tensors, out), (activation, pdl))
    return out


def quantize_fp8(
    x: Tensor, block: tuple[int, int] = (1, 128), *, pdl: bool = False
) -> tuple[Tensor, Tensor]:
    """bf16 or fp16 to float8_e4m3fn values and one fp32 scale a block, as `gemm_fp8` takes them.

    The block is (1, 128) for activations [..., K], or (128, 128) for weights [N, K] and for
    experts' weights [E, N, K]. An infinity becomes NaN, because the format has none.
    """
    if not isinstance(block, (tuple, list)):
        raise TypeError(f"expected block to be (1, 128) or (128, 128), but got {block!r}")
    return call(operators.quantize_fp8, (x,), (tuple(block), pdl))


def rmsnorm(
    x: Tensor, weight: Tensor, eps: float = 1e-5, *, weight_offset: float = 0.0, pdl: bool = False
) -> Tensor:
    """x / √(mean(x²) + eps) ∘ (weight_offset + weight) over the last dimension.

    x is [..., H], and weight is [H] or [1, H], both fp16, bf16 or fp32. The arithmetic is fp32, and
    the result is rounded once. Gemma's `weight_offset` is 1.
    """
    return call(operators.rmsnorm, (x, weight), (eps, pdl, weight_offset))


def rmsnorm_(
    x: Tensor, weight: Tensor, eps: float = 1e-5, *, weight_offset: float = 0.0, pdl: bool = False
) -> Tensor:
    """`rmsnorm` in place. It returns x."""
    call(operators.rmsnorm_, (x, weight), (eps, pdl, weight_offset))
    return x


def add_rmsnorm(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    *,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> Tensor:
    """The `rmsnorm` of hidden + residual. The sum stays in fp32."""
    return call(operators.add_rmsnorm, (hidden, residual, weight), (eps, pdl, weight_offset))


def add_rmsnorm_residual(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    *,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """The result of `add_rmsnorm`, and hidden + residual, which is the next residual."""
    tensors = (hidden, residual, weight)
    return call(operators.add_rmsnorm_residual, tensors, (eps, pdl, weight_offset))


def add_rmsnorm_residual_(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    *,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """`add_rmsnorm_residual` in place. It returns hidden, now the norm, and residual, the sum."""
    call(operators.add_rmsnorm_residual_, (hidden, residual, weight), (eps, pdl, weight_offset))
    return hidden, residual


def rmsnorm_quantize_fp8(
    x: Tensor, weight: Tensor, eps: float = 1e-5, *, weight_offset: float = 0.0, pdl: bool = False
) -> tuple[Tensor, Tensor]:
    """`rmsnorm` and `quantize_fp8` in one kernel, from fp16 or bf16: values and scales."""
    return call(operators.rmsnorm_quantize_fp8, (x, weight), (eps, pdl, weight_offset))


def add_rmsnorm_quantize_fp8(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    *,
    weight_offset: float = 0.0,
    pdl: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """The `rmsnorm_quantize_fp8` of hidden + residual, and that sum, which is the next residual."""
    tensors = (hidden, residual, weight)
    return call(operators.add_rmsnorm_quantize_fp8, tensors, (eps, pdl, weight_offset))
