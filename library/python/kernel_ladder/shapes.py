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
FLOATS = (*HALVES, torch.float32)
SCALE_BLOCK = 128
ACTIVATIONS = ("silu", "gelu_tanh")
INFINITY = float("inf")

Shape = tuple[int, ...]


def blocks(size: int) -> int:
    return (size + SCALE_BLOCK - 1) // SCALE_BLOCK


def differ(size: int, other: int) -> bool:
    return guard_or_false(size != other)


def device_of(**tensors: Tensor | None) -> torch.device:
    """The device of a call's results. CPU tensors may stand beside those of one GPU."""
    given = {name: tensor.device for name, tensor in tensors.items() if tensor is not None}
    devices = set(given.values())
    if any(device.type == "cuda" for device in devices):
        devices = {device for device in devices if device.type != "cpu"}
    if len(devices) > 1:
        places = ", ".join(f"{name} on {device}" for name, device in given.items())
        raise ValueError(f"expected all tensors on one device, but got {places}")
    return devices.pop()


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
    if tensor.dim() == 0 or ("..." not in pattern and tensor.dim() != pattern.count(",") + 1):
        raise ValueError(f"expected {name} to have shape {pattern}, but got {list(tensor.shape)}")


def require_separate(name: str, tensor: Tensor) -> None:
    shape, strides = tensor.shape, tensor.stride()
    known = all(isinstance(number, int) for number in (*shape, *strides))
    if known and not tensor.is_contiguous() and overlaps_itself(shape, strides):
        raise ValueError(f"expected {name}'s elements to be separate, but got strides {strides}")


def require_like(name: str, tensor: Tensor | None, shape: Shape, dtype: torch.dtype) -> None:
    if tensor is not None:
        require_dtype(name, tensor, dtype)
        require_shape(name, tensor, shape)


def require_row(name: str, tensor: Tensor, length: int, dtype: torch.dtype) -> None:
    is_matrix = tensor.dim() == 2 and not differ(tensor.shape[0], 1)
    require_like(name, tensor, (1, length) if is_matrix else (length,), dtype)


def output(shape: Shape, dtype: torch.dtype, out: Tensor | None, **inputs: Tensor | None) -> Tensor:
    """A product's result: a new tensor, or `out` once it is checked."""
    device = device_of(**inputs, out=out)
    if out is None:
        return torch.empty(shape, dtype=dtype, device=device)
    require_like("out", out, shape, dtype)
    require_separate("out", out)
    return out


def product_shape(dtypes: Sequence[torch.dtype], **operands: Tensor) -> Shape:
    """Checks the two operands of a product, under the names that its function gives them."""
    (left, a), (right, b) = operands.items()
    require_dtype(left, a, *dtypes)
    require_dtype(right, b, a.dtype)
    require_rank(left, a, "[..., K]")
    require_rank(right, b, "[N, K]")
    if differ(a.shape[-1], b.shape[1]):
        raise ValueError(
            f"expected {left} [..., K] and {right} [N, K] to agree in K, "
            f"but got {list(a.shape)} and {list(b.shape)}"
        )
    return (*a.shape[:-1], b.shape[0])


def gated_shape(
    shape: Shape, activation: str, multiple: int = 1, weights: str = "weight [2N, K]"
) -> Shape:
    if activation not in ACTIVATIONS:
        raise ValueError(f'expected activation to be "silu" or "gelu_tanh", but got {activation!r}')
    if differ(shape[-1] % (2 * multiple), 0):
        raise ValueError(
            f"expected {weights} to have rows in multiples of {2 * multiple}, but got {shape[-1]}"
        )
    return (*shape[:-1], shape[-1] // 2)


def require_bias(bias: Tensor, shape: Shape, dtype: torch.dtype) -> None:
    require_dtype("bias", bias, dtype)
    pairs = zip(reversed(bias.shape), reversed(shape))
    if bias.dim() > len(shape) or any(differ(one, 1) and differ(one, size) for one, size in pairs):
        raise ValueError(f"expected bias to broadcast to {list(shape)}, but got {list(bias.shape)}")


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    pdl: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    if weight.dim() == 1 and weight.layout == torch.strided:
        shape = product_shape(FLOATS, x=x, weight=weight[None])[:-1]
    else:
        shape = product_shape(FLOATS, x=x, weight=weight)
    if bias is not None:
        # `F.linear` takes a vector x as a matrix of one row.
        require_bias(bias, (1, *shape) if x.dim() < weight.dim() else shape, x.dtype)
    require_like("residual", residual, shape, x.dtype)
    return output(shape, x.dtype, out, x=x, weight=weight, bias=bias, residual=residual)


def linear_out(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    out: Tensor,
    pdl: bool = False,
) -> None:
    linear(x, weight, bias, residual, out=out)


def gated_linear(
    x: Tensor,
    weight: Tensor,
    activation: str = "silu",
    pdl: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    shape = gated_shape(product_shape(FLOATS, x=x, weight=weight), activation)
    return output(shape, x.dtype, out, x=x, weight=weight)


def gated_linear_out(
    x: Tensor, weight: Tensor, out: Tensor, activation: str = "silu", pdl: bool = False
) -> None:
    gated_linear(x, weight, activation, out=out)


def gemm(a: Tensor, b: Tensor, pdl: bool = False, out: Tensor | None = None) -> Tensor:
    return output(product_shape(FLOATS, a=a, b=b), a.dtype, out, a=a, b=b)


def gemm_out(a: Tensor, b: Tensor, out: Tensor, pdl: bool = False) -> None:
    gemm(a, b, out=out)


def require_scales(scales: dict[str, Tensor], a_rows: Shape, b_rows: Shape, k: int) -> None:
    for (name, scale), rows in zip(scales.items(), (a_rows, b_rows)):
        require_dtype(name, scale, *FLOATS)
        require_shape(name, scale, (*rows, blocks(k)))


def scaled_shape(dtypes: Sequence[torch.dtype], out_dtype: torch.dtype, **given: Tensor) -> Shape:
    """Checks the two operands of an FP8 product and then their scales, under these names."""
    (left, a), (right, b), *scales = given.items()
    shape = product_shape(dtypes, **{left: a, right: b})
    n, k = b.shape
    require_scales(dict(scales), a.shape[:-1], (blocks(n),), k)
    if out_dtype not in HALVES:
        raise TypeError(f"expected out_dtype to be {HALVES[0]} or {HALVES[1]}, but got {out_dtype}")
    return shape


def gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    precise: bool | None = None,
    out_dtype: torch.dtype | None = None,
    pdl: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    if out_dtype is None:
        out_dtype = out.dtype if out is not None and out.dtype in HALVES else torch.bfloat16
    inputs = {"a": a, "b": b, "a_scale": a_scale, "b_scale": b_scale}
    shape = scaled_shape(FP8, out_dtype, **inputs)
    if out_dtype == torch.float16 and a.dtype != torch.float8_e4m3fn:
        raise TypeError(
            f"expected a to be torch.float8_e4m3fn for an fp16 result, but got {a.dtype}"
        )
    if out_dtype == torch.float16 and precise:
        raise ValueError("expected a bf16 result with precise=True, but got torch.float16")
    return output(shape, out_dtype, out, **inputs)


def gemm_fp8_out(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    out: Tensor,
    precise: bool | None = None,
    out_dtype: torch.dtype | None = None,
    pdl: bool = False,
) -> None:
    gemm_fp8(a, b, a_scale, b_scale, precise, out_dtype, out=out)


def linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    inputs = {"a": a, "weight": weight, "a_scale": a_scale, "weight_scale": weight_scale}
    shape = scaled_shape(FP8[:1], out_dtype, **inputs)
    if bias is not None:
        require_row("bias", bias, shape[-1], out_dtype)
    require_like("residual", residual, shape, out_dtype)
    return output(shape, out_dtype, None, **inputs, bias=bias, residual=residual)


def gated_linear_fp8(
    a: Tensor,
    weight: Tensor,
    a_scale: Tensor,
    weight_scale: Tensor,
    activation: str = "silu",
    out_dtype: torch.dtype = torch.bfloat16,
    pdl: bool = False,
) -> Tensor:
    inputs = {"a": a, "weight": weight, "a_scale": a_scale, "weight_scale": weight_scale}
    # The gate weights and the up weights may not share a block of scales.
    shape = gated_shape(scaled_shape(FP8[:1], out_dtype, **inputs), activation, SCALE_BLOCK)
    return output(shape, out_dtype, None, **inputs)


def require_ends(offs: Tensor, experts: int) -> None:
    require_dtype("offs", offs, torch.int32, torch.int64)
    if offs.dim() != 1 or differ(offs.shape[0], experts):
        raise ValueError(
            f"expected offs to have shape [{experts}], the end of each expert's rows with no "
            f"leading 0, but got {list(offs.shape)}"
        )


def grouped_shape(
    dtypes: Sequence[torch.dtype],
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    activation: str | None,
    multiple: int = 1,
) -> Shape:
    require_dtype("a", a, *dtypes)
    require_dtype("b", b, a.dtype)
    require_rank("a", a, "[M, K]")
    require_rank("b", b, "[E, N, K]")
    (m, k), (experts, n, b_k) = a.shape, b.shape
    if differ(k, b_k):
        cure = ". For the [E, K, N] that torch._grouped_mm takes, pass b.transpose(1, 2)"
        raise ValueError(
            "expected a [M, K] and b [E, N, K] to agree in K, "
            f"but got {list(a.shape)} and {list(b.shape)}{'' if differ(k, n) else cure}"
        )
    require_ends(offs, experts)
    if activation is None:
        return m, n
    return gated_shape((m, n), activation, multiple, "each expert of b [E, 2N, K]")


def grouped_gemm(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    activation: str | None = None,
    pdl: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    shape = grouped_shape(HALVES, a, b, offs, activation)
    return output(shape, a.dtype, out, a=a, b=b, offs=offs)


def grouped_gemm_out(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    out: Tensor,
    activation: str | None = None,
    pdl: bool = False,
) -> None:
    grouped_gemm(a, b, offs, activation, out=out)


def grouped_gemm_fp8(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    offs: Tensor,
    activation: str | None = None,
    pdl: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    shape = grouped_shape(FP8[:1], a, b, offs, activation, SCALE_BLOCK)
    scales = {"a_scale": a_scale, "b_scale": b_scale}
    experts, n, k = b.shape
    require_scales(scales, (a.shape[0],), (experts, blocks(n)), k)
    return output(shape, torch.bfloat16, out, a=a, b=b, **scales, offs=offs)


def grouped_gemm_fp8_out(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    offs: Tensor,
    out: Tensor,
    activation: str | None = None,
    pdl: bool = False,
) -> None:
    grouped_gemm_fp8(a, b, a_scale, b_scale, offs, activation, out=out)


def quantized_rows(x: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
    # Neighbouring rows' scales lie side by side, which is how the GEMM reads them.
    scales = x.new_empty((blocks(x.shape[-1]), *x.shape[:-1]), dtype=torch.float32, device=device)
    return scales.new_empty(x.shape, dtype=torch.float8_e4m3fn), scales.movedim(0, -1)


def quantize_fp8(x: Tensor, block: Sequence[int], pdl: bool = False) -> tuple[Tensor, Tensor]:
    require_dtype("x", x, *HALVES)
    if tuple(block) == (1, SCALE_BLOCK):
        require_rank("x", x, "[..., K]")
        return quantized_rows(x, x.device)
    if tuple(block) != (SCALE_BLOCK, SCALE_BLOCK):
        raise ValueError(f"expected block to be (1, 128) or (128, 128), but got {tuple(block)}")
    if x.dim() not in (2, 3):
        raise ValueError(f"expected x to have shape [N, K] or [E, N, K], but got {list(x.shape)}")
    scales = x.new_empty([*x.shape[:-2], *map(blocks, x.shape[-2:])], dtype=torch.float32)
    return x.new_empty(x.shape, dtype=torch.float8_e4m3fn), scales


def check_norm(
    dtypes: Sequence[torch.dtype], weight: Tensor, eps: float, offset: float, **terms: Tensor
) -> torch.device:
    """Checks the norm of one tensor, or of the sum of two, and gives the device of its results."""
    (name, x), *others = terms.items()
    require_dtype(name, x, *dtypes)
    require_rank(name, x, "[..., H]")
    for name, other in others:
        require_like(name, other, x.shape, x.dtype)
    require_row("weight", weight, x.shape[-1], x.dtype)
    if not 0 <= eps < INFINITY:
        raise ValueError(f"expected eps to be finite and not negative, but got {eps}")
    if not -INFINITY < offset < INFINITY:
        raise ValueError(f"expected weight_offset to be finite, but got {offset}")
    return device_of(**terms, weight=weight)


def rmsnorm(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> Tensor:
    return x.new_empty(x.shape, device=check_norm(FLOATS, weight, eps, weight_offset, x=x))


def rmsnorm_(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> None:
    check_norm(FLOATS, weight, eps, weight_offset, x=x)
    require_separate("x", x)


def add_rmsnorm(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> Tensor:
    device = check_norm(FLOATS, weight, eps, weight_offset, hidden=hidden, residual=residual)
    return hidden.new_empty(hidden.shape, device=device)


def add_rmsnorm_residual(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor]:
    out = add_rmsnorm(hidden, residual, weight, eps, pdl, weight_offset)
    return out, torch.empty_like(out)


def add_rmsnorm_residual_(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> None:
    check_norm(FLOATS, weight, eps, weight_offset, hidden=hidden, residual=residual)
    require_separate("hidden", hidden)
    require_separate("residual", residual)


def rmsnorm_quantize_fp8(
    x: Tensor, weight: Tensor, eps: float = 1e-5, pdl: bool = False, weight_offset: float = 0.0
) -> tuple[Tensor, Tensor]:
    return quantized_rows(x, check_norm(HALVES, weight, eps, weight_offset, x=x))


def add_rmsnorm_quantize_fp8(
    hidden: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-5,
    pdl: bool = False,
    weight_offset: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    device = check_norm(HALVES, weight, eps, weight_offset, hidden=hidden, residual=residual)
    return *quantized_rows(hidden, device), hidden.new_empty(hidden.shape, device=device)
