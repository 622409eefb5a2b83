"""From an operator's checked tensors to a launch, with a copy of any that no kernel would take.

Each function passes its tensors on in the order of the operator's arguments, and then its outputs.
`plans.record` relies on that order to see that nothing was copied.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import ExitStack

import torch
from torch import Tensor

from kernel_ladder import binding, shapes
from kernel_ladder.aliasing import overlap
from kernel_ladder.binding import GATES, launch
from kernel_ladder.layouts import (
    by_columns,
    by_rows,
    either_way,
    flatten,
    has_dense_rows,
    is_column_major,
    stack_by_rows,
    updating,
    writing,
)

COPIED_EXPERTS = (
    "kernel_ladder copies every expert's weights at each call, because b [E, N, K] is not dense "
    "along K. If b is the [E, K, N] view that torch._grouped_mm takes, pass b.transpose(1, 2), "
    "which is another product. Otherwise store b.contiguous() once"
)


def gpu_of(*tensors: Tensor | None) -> torch.device:
    given = {str(place): tensor for place, tensor in enumerate(tensors)}
    return binding.gpu_for(shapes.device_of(**given))


def rows_of(gpu: torch.device, *tensors: Tensor | None) -> list[Tensor | None]:
    return [None if tensor is None else by_rows(tensor, gpu) for tensor in tensors]


def multiply(
    a: Tensor,
    b: Tensor,
    out: Tensor,
    pdl: bool,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    gate: str | None = None,
) -> None:
    gpu = gpu_of(a, b, out, bias, residual)
    b = either_way(b, gpu)
    inputs = (by_rows(a, gpu), b, *rows_of(gpu, bias, residual))
    columns = (False, is_column_major(b))
    with writing(out, gpu) as c:
        launch("linear", gpu, *inputs, c, columns=columns, gate=GATES.index(gate), pdl=pdl)


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None, residual: Tensor | None, out: Tensor, pdl: bool
) -> None:
    """Fits every form that `F.linear` takes to a kernel whose bias is one row."""
    if weight.dim() == 1:
        bias, residual = (None if one is None else one[..., None] for one in (bias, residual))
        weight, out = weight[None], out[..., None]
    if bias is None:
        multiply(x, weight, out, pdl, None, residual)
    elif all(size == 1 for size in bias.shape[:-1]):
        multiply(x, weight, out, pdl, bias.reshape(bias.numel()).expand(len(weight)), residual)
    elif residual is None:
        multiply(x, weight, out, pdl, None, bias.expand(out.shape))
    else:
        # The kernel adds only one matrix. The sum of two must not be rounded, so all is in fp32.
        gpu = gpu_of(x, weight, bias, residual, out)
        total = bias.to(gpu).float() + residual.to(gpu).float()
        wide = total.new_empty(out.shape)
        multiply(x.float(), weight.float(), wide, pdl, None, total)
        out.copy_(wide)


def multiply_fp8(
    operands: Sequence[Tensor],
    out: Tensor,
    pdl: bool,
    precise: bool | None = False,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    gate: str | None = None,
    any_form: bool = False,
) -> None:
    """`operands` are a, b and their scales. Only a plain product into bf16 has `any_form`."""
    gpu = gpu_of(*operands, out, bias, residual)
    a, b = flatten(operands[0]), operands[1]
    foreign = a.dtype == torch.float8_e4m3fnuz or is_column_major(a) or is_column_major(b)
    foreign = foreign and any_form
    if precise is None:
        precise = foreign
    # Chapter 17 multiplies row-major e4m3fn, fast. The rest is chapter 18's, which takes columns.
    by_column = foreign or precise
    a, b = ((by_columns if by_column else by_rows)(matrix, gpu) for matrix in (a, b))
    scales = [either_way(scale.float(), gpu) for scale in operands[2:]]
    inputs = (a, b, *scales, *rows_of(gpu, bias, residual))
    columns = (by_column, by_column, *map(is_column_major, scales))
    options = {"precise": precise, "gate": GATES.index(gate), "pdl": pdl}
    with writing(out, gpu) as c:
        launch("linear_fp8", gpu, *inputs, c, columns=columns, **options)


def multiply_groups(
    a: Tensor,
    b: Tensor,
    scales: Sequence[Tensor],
    offs: Tensor,
    out: Tensor,
    gate: str | None,
    pdl: bool,
) -> None:
    """`scales` are a's and b's in FP8, and are empty otherwise."""
    gpu = gpu_of(a, b, *scales, offs, out)
    if not has_dense_rows(b) and b.numel() > 0:
        # With N = K, nothing else tells a caller that the weights are the wrong way round.
        warnings.warn(COPIED_EXPERTS, stacklevel=1)
    if offs.dtype == torch.int64:  # The clamp keeps an end beyond int32 from wrapping round.
        offs = offs.clamp(0, torch.iinfo(torch.int32).max).int()
    function, inputs, columns = (
        "grouped_gemm",
        [by_rows(a, gpu), stack_by_rows(b, gpu)],
        [False] * 2,
    )
    if scales:
        a_scale, b_scale = either_way(scales[0].float(), gpu), stack_by_rows(scales[1].float(), gpu)
        function, inputs = "grouped_gemm_fp8", [*inputs, a_scale, b_scale]
        columns.append(is_column_major(a_scale))
    inputs.append(by_rows(offs, gpu))
    with writing(out, gpu) as c:
        launch(function, gpu, *inputs, c, columns=columns, gate=GATES.index(gate), pdl=pdl)


def quantize(x: Tensor, values: Tensor, scales: Tensor, weights: bool, pdl: bool) -> None:
    # A stack of weights is one tall matrix, unless a block would then straddle two experts.
    if weights and x.dim() == 3 and len(x) > 1 and x.shape[1] % shapes.SCALE_BLOCK:
        for expert in range(len(x)):
            quantize(x[expert], values[expert], scales[expert], weights, pdl)
        return
    gpu = gpu_of(x)
    with writing(values, gpu) as v, writing(scales, gpu, any_order=True) as s:
        matrices, columns = (by_rows(x, gpu), v, s), (False, False, is_column_major(s))
        launch("quantize", gpu, *matrices, columns=columns, weight_blocks=weights, pdl=pdl)


def normalize(
    inputs: Sequence[Tensor | None], outputs: Sequence[Tensor], eps: float, pdl: bool, offset: float
) -> None:
    """`inputs` are hidden, residual and weight. FP8 values in `outputs` have their scales next."""
    gpu = gpu_of(*inputs)
    fp8 = outputs[0].dtype == torch.float8_e4m3fn
    with ExitStack() as stack:
        matrices = rows_of(gpu, *inputs)
        columns = [False] * len(matrices)
        for place, output in enumerate(outputs):
            matrix = stack.enter_context(writing(output, gpu, any_order=fp8 and place == 1))
            matrices.append(matrix)
            columns.append(is_column_major(matrix))
        function = "rmsnorm_quantize" if fp8 else "rmsnorm"
        launch(function, gpu, *matrices, columns=columns, eps=eps, weight_offset=offset, pdl=pdl)


def normalize_in_place(
    hidden: Tensor, residual: Tensor | None, weight: Tensor, eps: float, pdl: bool, offset: float
) -> None:
    # C++ refuses an overlap too, but it would not see one between the originals of two copies.
    given = [tensor for tensor in (hidden, residual, weight) if tensor is not None]
    if any(overlap(one, other) for place, one in enumerate(given) for other in given[:place]):
        raise ValueError("expected the tensors of an in-place norm to be separate, but two overlap")
    gpu = gpu_of(*given)
    with ExitStack() as stack:
        x = stack.enter_context(updating(hidden, gpu))
        total = None if residual is None else stack.enter_context(updating(residual, gpu))
        matrices = (x, total, by_rows(weight, gpu))
        launch("rmsnorm", gpu, *matrices, in_place=True, eps=eps, weight_offset=offset, pdl=pdl)
