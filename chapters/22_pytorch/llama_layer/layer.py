"""A Hugging Face Llama decoder layer with our operators swapped in by hand, one kind at a time.

These are the steps that lead up to `kernel_ladder.accelerate`, which is what a model should use.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaRMSNorm

import kernel_ladder
from llama_layer.model import accelerate_all


@dataclass(frozen=True)
class Swaps:
    """What changes besides the linear layers, which are always swapped."""

    merge: bool = True  # One product for q, k and v, and one for gate and up.
    norms: bool = True
    epilogues: bool = True  # This is the last step, `accelerate`, which includes the two above.
    pdl: bool = False


class Linear(nn.Module):
    """Stands for one `nn.Linear`, or for several that have the same input."""

    def __init__(self, parts: Sequence[nn.Linear], pdl: bool) -> None:
        super().__init__()
        if any(part.bias is not None for part in parts):
            raise ValueError("expected linear layers without a bias, as Llama's are")
        self.weight = nn.Parameter(torch.cat([part.weight for part in parts]), requires_grad=False)
        self.pdl = pdl

    def forward(self, x: Tensor) -> Tensor:
        return kernel_ladder.linear(x, self.weight, pdl=self.pdl)


class Columns(nn.Module):
    """Stands for a projection whose result is already there, among its input's columns."""

    def __init__(self, start: int, count: int) -> None:
        super().__init__()
        self.start, self.count = start, count

    def forward(self, merged: Tensor) -> Tensor:
        return merged.narrow(-1, self.start, self.count)


def swap_projections(owner: nn.Module, names: Sequence[str], merge: bool, pdl: bool) -> nn.Module:
    """Swaps those projections of `owner`. Returns what its input must now pass through first."""
    parts = [getattr(owner, name) for name in names]
    start = 0
    for name, part in zip(names, parts):
        setattr(owner, name, Columns(start, part.out_features) if merge else Linear([part], pdl))
        start += part.out_features
    return Linear(parts, pdl) if merge else nn.Identity()


class LadderLayer(nn.Module):
    """Computes what a `LlamaDecoderLayer` does, whose attention and activation it takes over."""

    def __init__(self, layer: LlamaDecoderLayer, swaps: Swaps) -> None:
        super().__init__()
        # Granite's layer has the same children, but scales each branch before adding the residual.
        if type(layer) is not LlamaDecoderLayer:
            raise TypeError(f"expected a LlamaDecoderLayer, but got a {type(layer).__name__}")
        self.swaps, self.layer = swaps, layer
        attention, mlp, merge, pdl = layer.self_attn, layer.mlp, swaps.merge, swaps.pdl
        self.qkv = swap_projections(attention, ["q_proj", "k_proj", "v_proj"], merge, pdl)
        self.gate_up = swap_projections(mlp, ["gate_proj", "up_proj"], merge, pdl)
        attention.o_proj = Linear([attention.o_proj], pdl)
        mlp.down_proj = Linear([mlp.down_proj], pdl)

    def norm(self, module: LlamaRMSNorm, hidden: Tensor) -> Tensor:
        if not self.swaps.norms:
            stock: Tensor = module(hidden)
            return stock
        weight, eps = module.weight, module.variance_epsilon
        return kernel_ladder.rmsnorm(hidden, weight, eps, pdl=self.swaps.pdl)

    def add_norm(
        self, module: LlamaRMSNorm, hidden: Tensor, residual: Tensor
    ) -> tuple[Tensor, Tensor]:
        if not self.swaps.norms:
            residual = hidden + residual
            return module(residual), residual
        weight, eps = module.weight, module.variance_epsilon
        return kernel_ladder.add_rmsnorm_residual(hidden, residual, weight, eps, pdl=self.swaps.pdl)

    def forward(
        self, hidden_states: Tensor, attention_mask: Tensor | None = None, **options: object
    ) -> Tensor:
        layer = self.layer
        x = self.norm(layer.input_layernorm, hidden_states)
        x, _ = layer.self_attn(self.qkv(x), attention_mask=attention_mask, **options)
        x, residual = self.add_norm(layer.post_attention_layernorm, x, hidden_states)
        return torch.add(residual, layer.mlp(self.gate_up(x)))


def swapped(stock: nn.Module, swaps: Swaps) -> nn.Module:
    """A copy of the layer with those swaps."""
    layer = copy.deepcopy(stock)
    if not swaps.epilogues:
        return LadderLayer(layer, swaps)
    accelerate_all(layer, swaps.pdl)
    return layer
