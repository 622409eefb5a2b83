"""The custom operators, which PyTorch knows as `torch.ops.kernel_ladder.*`.

Each has a function of the same name in `shapes`, which checks the arguments and makes the outputs.
A schema may only grow at its end, so `pdl` comes before `weight_offset` in every norm.
"""

from collections.abc import Sequence
from typing import Optional

import torch
from torch import Tensor

from kernel_ladder import launches, shapes
from kernel_ladder.registration import Operator


@Operator
def linear(
    x: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    residual: Optional[Tensor] = None,
    pdl: bool = False,
) -> Tensor:
    out = shapes.linear(x, weight, bias, residual)
    launches.linear(x, weight, bias, residual, out, pdl)
    return out


@Operator
def linear_out(
    x: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    residual: Optional[Tensor],
    out: Tensor,
    pdl: bool = False,
) -> None:
    shapes.linear_out(x, weight, bias, residual, out)
    launches.linear(x, weight, bias, residual, out, pdl)


@Operator
def gated_linear(x: Tensor, weight: Tensor, activation: str = "silu", pdl: bool = False) -> Tensor:
    out = shapes.gated_linear(x, weight, activation)
    launches.multiply(x, weight, out, pdl, gate=activation)
    return out


@Operator
def gated_linear_out(
    x: Tensor, weight: Tensor, out: Tensor, activation: str = "silu", pdl: bool = False
) -> None:
    shapes.gated_linear_out(x, weight, out, activation)
    launches.multiply(x, weight, out, pdl, gate=activation)


@Operator
def gemm(a: Tensor, b: Tensor, pdl: bool = False) -> Tensor:
    out = shapes.gemm(a, b)
    launches.multiply(a, b, out, pdl)
    return out


@Operator
def gemm_out(a: Tensor, b: Tensor, out: Tensor, pdl: bool = False) -> None:
    shapes.gemm_out(a, b, out)
    launches.multiply(a, b, out, pdl)


@Operator
def gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    precise: Optional[bool] = None,
    out_dtype: Optional[torch.dtype] = None,
    pdl: bool = False,
) -> Tensor:
    operands = (a, b, a_scale, b_scale)
    out = shapes.gemm_fp8(*operands, precise, out_dtype)
    launches.multiply_fp8(operands, out, pdl, precise, any_form=out.dtype == torch.bfloat16)
    return out


@Operator
def gemm_fp8_out(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    out: Tensor,
    precise: Optional[bool] = None,
    out_dtype: Optional[torch.dtype] = None,
    pdl: bool = False,
) -> None:
    operands = (a, b, a_scale, b_scale)
    shapes.gemm_fp8_out(*operands, out, precise, out_dtype)
    launches.multiply_fp8(operands, out, pdl, precise, any_form=out.dtype == torch.bfloat16)


@Operator
def linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    bias: Optional[Tensor] = None,
    residual: Optional[Tensor] = None,
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    operands = (a, weight, a_scale, weight_scale)
    out = shapes.linear_fp8(*operands, bias, residual, out_dtype)
    launches.multiply_fp8(operands, out, pdl, bias=bias, residual=residual)
    return out


@Operator
def gated_linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    activation: str = "silu",
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    operands = (a, weight, a_scale, weight_scale)
    out = shapes.gated_linear_fp8(*operands, activation, out_dtype)
    launches.multiply_fp8(operands, out, pdl, gate=activation)
    return out


@Operator
def grouped_gemm(
    a: Tensor, b: Tensor, offs: Tensor, activation: Optional[str] = None, pdl: bool = False
) -> Tensor:
    out = shapes.grouped_gemm(a, b, offs, activation)
    launches.multiply_groups(a, b, (), offs, out, activation, pdl)
    return out


@Operator
def grouped_gemm_out(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    out: Tensor,
    activation: Optional[str] = None,
    pdl: bool = False,
) -> None:
    shapes.grouped_gemm_out(a, b, offs, out, activation)
    launches.multiply_groups(a, b, (), offs, out, activation, pdl)


@Operator
def grouped_gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    offs: Tensor,
    activation: Optional[str] = None,
    pdl: bool = False,
) -> Tensor:
    out = shapes.grouped_gemm_fp8(a, b, a_scale, b_scale, offs, activation)
    launches.multiply_groups(a, b, (a_scale, b_scale), offs, out, activation, pdl)
    return out


@Operator
def grouped_gemm_fp8_out(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    offs: Tensor,
    out: Tensor,
    activation: Optional[str] = None,
    pdl: bool = False,
) -> None:
    shapes.grouped_gemm_fp8_out(a, b, a_scale, b_scale, offs, out, activation)
    launches.multiply_groups(a, b, (a_scale, b_scale), offs, out, activation, pdl)


@Operator
def quantize_fp8(x: Tensor, block: Sequence[int], pdl: bool = False) -> tuple[Tensor, Tensor]:
    values, scales = shapes.quantize_fp8(x, block)
    launches.quantize(x, values, scales, block[0] > 1, pdl)
    return values, scales


@Operator
def rmsnorm(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> Tensor:
    out = shapes.rmsnorm(x, weight, eps, pdl, weight_offset)
    launches.normalize((x, None, weight), [out], eps, pdl, weight_offset)
    return out


@Operator
def rmsnorm_(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> None:
    shapes.rmsnorm_(x, weight, eps, pdl, weight_offset)
    launches.normalize_in_place(x, None, weight, eps, pdl, weight_offset)


@Operator
def add_rmsnorm(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> Tensor:
    out = shapes.add_rmsnorm(hidden, residual, weight, eps, pdl, weight_offset)
    launches.normalize((hidden, residual, weight), [out], eps, pdl, weight_offset)
    return out


@Operator
def add_rmsnorm_residual(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor]:
    outputs = shapes.add_rmsnorm_residual(hidden, residual, weight, eps, pdl, weight_offset)
    launches.normalize((hidden, residual, weight), outputs, eps, pdl, weight_offset)
    return outputs


@Operator
def add_rmsnorm_residual_(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> None:
    shapes.add_rmsnorm_residual_(hidden, residual, weight, eps, pdl, weight_offset)
    launches.normalize_in_place(hidden, residual, weight, eps, pdl, weight_offset)


@Operator
def rmsnorm_quantize_fp8(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> tuple[Tensor, Tensor]:
    outputs = shapes.rmsnorm_quantize_fp8(x, weight, eps, pdl, weight_offset)
    launches.normalize((x, None, weight), outputs, eps, pdl, weight_offset)
    return outputs


@Operator
def add_rmsnorm_quantize_fp8(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    outputs = shapes.add_rmsnorm_quantize_fp8(hidden, residual, weight, eps, pdl, weight_offset)
    launches.normalize((hidden, residual, weight), outputs, eps, pdl, weight_offset)
    return outputs
