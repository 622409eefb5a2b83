"""From a linear layer's parameters to a call of the kernels, in 16 bits or in block-scaled FP8."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Optional

import torch
from torch import Tensor, nn

import kernel_ladder as kl
from kernel_ladder.accelerate_weights import stacked
from kernel_ladder.shapes import SCALE_BLOCK

# These are plain tuples because they are made at every call.
Product = tuple[Tensor, Optional[Tensor], Optional[Tensor]]  # The weight, bias and FP8 scales.
Norm = tuple[Tensor, float, float]  # The weight, eps and the weight's offset.


def on_gpu(tensor: Tensor) -> bool:
    return tensor.is_cuda


def kernels_take(x: Tensor) -> bool:
    """Whether the kernels run for this input. If they do not, PyTorch's own code does."""
    return (
        (x.dtype is torch.bfloat16 or x.dtype is torch.float16)
        and on_gpu(x)
        and not (torch.is_grad_enabled() or torch.is_autocast_enabled() or x.is_nested)
    )


def is_plain(tensor: Any, dtype: torch.dtype) -> bool:  # noqa: ANN401
    """Quantisers and tensor parallelism put subclasses of Tensor in a Parameter's place."""
    return type(tensor) is nn.Parameter and tensor.dtype is dtype and on_gpu(tensor)


def product_of(layer: nn.Module, dtype: torch.dtype) -> Product | None:
    """A linear layer's operands as they are now, or None if the kernels cannot take them."""
    parameters: dict[str, Any] = layer._parameters
    weight, scales = parameters.get("weight"), parameters.get("weight_scale_inv")
    # Pruning takes a parameter out of this dictionary, so a missing bias is not the same as None.
    bias = parameters.get("bias", False)
    if not is_plain(weight, dtype if scales is None else torch.float8_e4m3fn):
        return None
    return (parameters["weight"], bias, scales) if bias is None or is_plain(bias, dtype) else None


def stacked_product_of(layers: Sequence[nn.Module], dtype: torch.dtype) -> Product | None:
    """The operands of one product whose result is the layers' results side by side."""
    products: list[Any] = [product_of(layer, dtype) for layer in layers]
    if None in products:
        return None
    if len(products) == 1:
        only: Product = products[0]
        return only
    operands: list[Any] = []
    for parts in zip(*products):
        absent = sum([part is None for part in parts])
        whole = None if absent else stacked(parts)
        if whole is None and absent < len(parts):
            return None
        operands.append(whole)
    weight, bias, scales = operands
    # A block of scales must not straddle two layers.
    if scales is not None and scales.shape[0] * SCALE_BLOCK != weight.shape[0]:
        return None
    return weight, bias, scales


def normalize(x: Tensor, norm: Norm, pdl: bool) -> Tensor:
    return kl.rmsnorm(x, norm[0], norm[1], weight_offset=norm[2], pdl=pdl)


def quantize(x: Tensor, norm: Norm | None, pdl: bool) -> tuple[Tensor, Tensor]:
    if norm is None:
        return kl.quantize_fp8(x, pdl=pdl)
    return kl.rmsnorm_quantize_fp8(x, norm[0], norm[1], weight_offset=norm[2], pdl=pdl)


def project(
    x: Tensor, product: Product, pdl: bool, norm: Norm | None = None, residual: Tensor | None = None
) -> Tensor:
    """norm(x)·weightᵀ + bias + residual."""
    weight, bias, scales = product
    if scales is None:
        x = x if norm is None else normalize(x, norm, pdl)
        return kl.linear(x, weight, bias, residual=residual, pdl=pdl)
    a, a_scales = quantize(x, norm, pdl)
    return kl.linear_fp8(
        a, weight, a_scales, scales.float(), bias, residual=residual, out_dtype=x.dtype, pdl=pdl
    )


def project_gated(
    x: Tensor, product: Product, activation: str, pdl: bool, norm: Norm | None = None
) -> Tensor:
    """activation(norm(x)·gateᵀ) ∘ (norm(x)·upᵀ), where the weight is gate above up."""
    weight, _, scales = product
    if scales is None:
        x = x if norm is None else normalize(x, norm, pdl)
        return kl.gated_linear(x, weight, activation, pdl=pdl)
    a, a_scales = quantize(x, norm, pdl)
    return kl.gated_linear_fp8(
        a, weight, a_scales, scales.float(), activation, out_dtype=x.dtype, pdl=pdl
    )
