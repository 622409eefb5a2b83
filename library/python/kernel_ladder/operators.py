"""The custom operators, which PyTorch knows as `torch.ops.kernel_ladder.*`.

Each has a function of the same name in `shapes`, which checks the arguments and makes the outputs.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Optional

import torch
from torch import Tensor

from kernel_ladder import binding, shapes
from kernel_ladder.binding import view
from kernel_ladder.layouts import by_columns, by_rows, either_way, flatten, is_column_major, writing

NO_GRADIENT = (
    "kernel_ladder's operators are for inference and have no gradient. "
    "Call them under torch.no_grad(), or detach their inputs"
)


def refuse_gradient(*_: object) -> NoReturn:
    raise RuntimeError(NO_GRADIENT)


def operator(function: Callable[..., Any]) -> Callable[..., Any]:
    """Registers a function. PyTorch reads the schema from its annotations."""
    name = function.__name__
    writes = ["out"] if name.endswith("_out") else []
    definition = torch.library.custom_op(f"kernel_ladder::{name}", function, mutates_args=writes)
    definition.register_fake(getattr(shapes, name))
    if not writes:
        definition.register_autograd(refuse_gradient)
    return definition


def multiply(a: Tensor, b: Tensor, out: Tensor, pdl: bool) -> None:
    gpu = binding.gpu_for(a)
    a, b = by_rows(a, gpu), either_way(b, gpu)
    with writing(out, gpu) as c:
        binding.launch("gemm", gpu, view(a), view(b, is_column_major(b)), view(c), pdl=pdl)


@operator
def gemm(a: Tensor, b: Tensor, pdl: bool = False) -> Tensor:
    out = shapes.gemm(a, b)
    multiply(a, b, out, pdl)
    return out


@operator
def gemm_out(a: Tensor, b: Tensor, out: Tensor, pdl: bool = False) -> None:
    shapes.gemm_out(a, b, out)
    multiply(a, b, out, pdl)


def multiply_fp8(
    a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, out: Tensor, precise: Optional[bool]
) -> None:
    gpu = binding.gpu_for(a)
    a = flatten(a)
    foreign = a.dtype == torch.float8_e4m3fnuz or is_column_major(a) or is_column_major(b)
    if precise is None:
        precise = foreign
    # Chapter 17 multiplies row-major e4m3fn, fast. The rest is chapter 18's, which takes columns.
    columns = foreign or precise
    a, b = ((by_columns if columns else by_rows)(matrix, gpu) for matrix in (a, b))
    scales = [either_way(scale.float(), gpu) for scale in (a_scale, b_scale)]
    with writing(out, gpu) as c:
        views = [view(a, columns), view(b, columns), *(view(s, is_column_major(s)) for s in scales)]
        binding.launch("gemm_fp8", gpu, *views, view(c), precise)


@operator
def gemm_fp8(
    a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, precise: Optional[bool] = None
) -> Tensor:
    out = shapes.gemm_fp8(a, b, a_scale, b_scale)
    multiply_fp8(a, b, a_scale, b_scale, out, precise)
    return out


@operator
def gemm_fp8_out(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    out: Tensor,
    precise: Optional[bool] = None,
) -> None:
    shapes.gemm_fp8_out(a, b, a_scale, b_scale, out)
    multiply_fp8(a, b, a_scale, b_scale, out, precise)


@operator
def quantize_fp8(x: Tensor, block: Sequence[int]) -> tuple[Tensor, Tensor]:
    values, scales = shapes.quantize_fp8(x, block)
    gpu = binding.gpu_for(x)
    x = by_rows(x, gpu)
    with writing(values, gpu) as v, writing(scales, gpu, any_order=True) as s:
        binding.launch("quantize", gpu, view(x), view(v), view(s, is_column_major(s)), block[0] > 1)
    return values, scales


def normalize(inputs: Sequence[Tensor], eps: float, out: Tensor, total: Tensor, pdl: bool) -> None:
    gpu = binding.gpu_for(out)
    inputs = [by_rows(tensor, gpu) for tensor in inputs]
    with writing(out, gpu) as y, writing(total, gpu) as x:
        binding.launch("add_rmsnorm", gpu, *map(view, inputs), eps, view(y), view(x), pdl=pdl)


@operator
def add_rmsnorm(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False
) -> Tensor:
    out = shapes.add_rmsnorm(hidden, residual, weight, eps)
    normalize((hidden, residual, weight), eps, out, out.new_empty((0, 0)), pdl)
    return out


@operator
def add_rmsnorm_residual(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False
) -> tuple[Tensor, Tensor]:
    out, new_residual = shapes.add_rmsnorm_residual(hidden, residual, weight, eps)
    normalize((hidden, residual, weight), eps, out, new_residual, pdl)
    return out, new_residual
