"""What each operator takes and gives. Nothing here reads a value or needs a GPU.

So the same functions serve a real call and `torch.compile`, which traces with fake tensors. A size
that depends on data, as that of `x[mask]` does, is unknown there, and is checked in the real call.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import guard_or_false

from kernel_ladder.aliasing import overlaps_itself

HALVES = (torch.float16, torch.bfloat16)
FP8 = (torch.float8_e4m3fn, torch.float8_e4m3fnuz)
SCALES = (*HALVES, torch.float32)
SCALE_BLOCK = 128

Shape = tuple[int, ...]


def blocks(size: int) -> int:
    return (size + SCALE_BLOCK - 1) // SCALE_BLOCK


def differ(size: int, other: int) -> bool:
    return guard_or_false(size != other)


def require_one_device(**tensors: Tensor) -> None:
    devices = {tensor.device for tensor in tensors.values()}
    if len(devices) > 1:
        places = ", ".join(f"{name} on {tensor.device}" for name, tensor in tensors.items())
        raise ValueError(f"expected all tensors on one device, but got {places}")


def require_dtype(name: str, tensor: Tensor, *allowed: torch.dtype) -> None:
    if tensor.layout != torch.strided:
        raise TypeError(f"expected {name} to be a dense tensor, but got {tensor.layout}")
    if tensor.dtype not in allowed:
        expected = " or ".join(map(str, allowed))
        raise TypeError(f"expected {name} to be {expected}, but got {tensor.dtype}")


def require_shape(name: str, tensor: Tensor, expected: Sequence[int]) -> None:
    if tensor.dim() != len(expected) or any(map(differ, tensor.shape, expected)):
        raise ValueError(
            f"expected {name} to have shape {list(expected)}, but got {list(tensor.shape)}"
        )


def require_rank(name: str, tensor: Tensor, pattern: str) -> None:
    if tensor.dim() == 0 or ("..." not in pattern and tensor.dim() != 2):
        raise ValueError(f"expected {name} to have shape {pattern}, but got {list(tensor.shape)}")


def require_out(out: Tensor, a: Tensor, shape: Shape, dtype: torch.dtype) -> None:
    require_one_device(a=a, out=out)
    require_dtype("out", out, dtype)
    require_shape("out", out, shape)
    known = all(isinstance(number, int) for number in (*out.shape, *out.stride()))
    if known and not out.is_contiguous() and overlaps_itself(out.shape, out.stride()):
        raise ValueError(f"expected out's elements to be separate, but got strides {out.stride()}")


def product_shape(a: Tensor, b: Tensor, dtypes: Sequence[torch.dtype]) -> Shape:
    require_one_device(a=a, b=b)
    require_dtype("a", a, *dtypes)
    require_dtype("b", b, a.dtype)
    require_rank("a", a, "[..., K]")
    require_rank("b", b, "[N, K]")
    if differ(a.shape[-1], b.shape[1]):
        raise ValueError(
            f"expected a [..., K] and b [N, K] to agree in K, "
            f"but got {list(a.shape)} and {list(b.shape)}"
        )
    return (*a.shape[:-1], b.shape[0])


def scaled_product_shape(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor) -> Shape:
    shape = product_shape(a, b, FP8)
    require_one_device(a=a, a_scale=a_scale, b_scale=b_scale)
    require_dtype("a_scale", a_scale, *SCALES)
    require_dtype("b_scale", b_scale, *SCALES)
    n, k = b.shape
    require_shape("a_scale", a_scale, (*a.shape[:-1], blocks(k)))
    require_shape("b_scale", b_scale, (blocks(n), blocks(k)))
    return shape


def gemm(a: Tensor, b: Tensor, pdl: bool = False) -> Tensor:
    shape = product_shape(a, b, HALVES)
    return a.new_empty(shape)


def gemm_out(a: Tensor, b: Tensor, out: Tensor, pdl: bool = False) -> None:
    require_out(out, a, product_shape(a, b, HALVES), a.dtype)


def gemm_fp8(
    a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, precise: bool | None = None
) -> Tensor:
    shape = scaled_product_shape(a, b, a_scale, b_scale)
    return a.new_empty(shape, dtype=torch.bfloat16)


def gemm_fp8_out(
    a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, out: Tensor, precise: bool | None = None
) -> None:
    require_out(out, a, scaled_product_shape(a, b, a_scale, b_scale), torch.bfloat16)


def quantize_fp8(x: Tensor, block: Sequence[int]) -> tuple[Tensor, Tensor]:
    require_dtype("x", x, torch.bfloat16)
    if tuple(block) == (1, SCALE_BLOCK):
        require_rank("x", x, "[..., K]")
        # Neighbouring rows' scales lie side by side, which is how the GEMM reads them.
        scales = x.new_empty((blocks(x.shape[-1]), *x.shape[:-1]), dtype=torch.float32)
        scales = scales.movedim(0, -1)
    elif tuple(block) == (SCALE_BLOCK, SCALE_BLOCK):
        require_rank("x", x, "[N, K]")
        scales = x.new_empty([blocks(size) for size in x.shape], dtype=torch.float32)
    else:
        raise ValueError(f"expected block to be (1, 128) or (128, 128), but got {tuple(block)}")
    return x.new_empty(x.shape, dtype=torch.float8_e4m3fn), scales


def add_rmsnorm(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False
) -> Tensor:
    require_one_device(hidden=hidden, residual=residual, weight=weight)
    require_dtype("hidden", hidden, *HALVES)
    require_dtype("residual", residual, hidden.dtype)
    require_dtype("weight", weight, hidden.dtype)
    require_rank("hidden", hidden, "[..., H]")
    require_shape("residual", residual, hidden.shape)
    require_shape("weight", weight, hidden.shape[-1:])
    if not 0 <= eps < float("inf"):
        raise ValueError(f"expected eps to be finite and not negative, but got {eps}")
    return hidden.new_empty(hidden.shape)


def add_rmsnorm_residual(
    hidden: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False
) -> tuple[Tensor, Tensor]:
    out = add_rmsnorm(hidden, residual, weight, eps)
    return out, torch.empty_like(out)
