"""One decode step of a whole Llama model, written three ways on one set of weights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedModel
from transformers.models.llama.modeling_llama import rotate_half

import kernel_ladder as kl
from kernel_ladder.accelerate_weights import stack, stacked
from llama_layer.stock_step import StockStep

ATTENTION = SDPBackend.CUDNN_ATTENTION


@dataclass(frozen=True)
class Weights:
    """One layer's weights. The merged ones are views of the stock layer's."""

    attention_norm: Tensor
    qkv: Tensor
    o: Tensor
    mlp_norm: Tensor
    gate_up: Tensor
    down: Tensor


def merged(*parts: nn.Module) -> Tensor:
    stack(parts)
    whole = stacked([part.get_parameter("weight") for part in parts])
    assert whole is not None
    return whole


def weights_of(model: PreTrainedModel) -> list[Weights]:
    return [
        Weights(
            layer.input_layernorm.weight,
            merged(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj),
            layer.self_attn.o_proj.weight,
            layer.post_attention_layernorm.weight,
            merged(layer.mlp.gate_proj, layer.mlp.up_proj),
            layer.mlp.down_proj.weight,
        )
        for layer in model.model.layers
    ]


compiled = partial(torch.compile, dynamic=False, fullgraph=True)


@compiled
def add_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    total = x.float() + residual.float()
    scale = torch.rsqrt(total.square().mean(-1, keepdim=True) + eps)
    return (total * scale * weight).to(x.dtype), total.to(x.dtype)


@compiled
def swiglu(gate_up: Tensor) -> Tensor:
    gate, up = gate_up.chunk(2, -1)
    return functional.silu(gate) * up


@compiled
def rotate_and_store(qkv: Tensor, cos: Tensor, sin: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Writes the new token's k and v to their places in the cache, and returns its q."""
    batch, kv_heads, head_dim = key.shape
    heads = qkv.view(batch, -1, head_dim)
    q, k, v = heads.split([heads.shape[1] - 2 * kv_heads, kv_heads, kv_heads], 1)
    key.copy_(k * cos + rotate_half(k) * sin)
    value.copy_(v)
    rotated: Tensor = q * cos + rotate_half(q) * sin
    return rotated.unsqueeze(2)


class Step(StockStep):
    """Adds the tuned step and ours to the stock one."""

    def __init__(self, model: PreTrainedModel, batch: int, cached: int) -> None:
        super().__init__(model, batch, cached)
        self.layers, self.eps = weights_of(model), model.config.rms_norm_eps
        self.norm, self.head = model.model.norm.weight, model.lm_head.weight
        self.zeros = self.head.new_zeros(batch, model.config.hidden_size)

    def bytes(self) -> int:
        """What any step must read: the cache, and all weights but the table of embeddings."""
        weights = [weight for layer in self.layers for weight in vars(layer).values()]
        return sum(one.nbytes for one in (*weights, self.norm, self.head, *self.keys, *self.values))

    def embed(self) -> Tensor:
        return functional.embedding(self.tokens[:, 0], self.model.model.embed_tokens.weight)

    def attend(self, qkv: Tensor, index: int) -> Tensor:
        keys, values = self.keys[index], self.values[index]
        q = rotate_and_store(qkv, self.cos, self.sin, keys[:, :, -1], values[:, :, -1])
        with sdpa_kernel(ATTENTION):
            heads = functional.scaled_dot_product_attention(q, keys, values, enable_gqa=True)
        return heads.flatten(1)

    def tuned(self) -> Tensor:
        x, residual = self.embed(), self.zeros
        for index, layer in enumerate(self.layers):
            x, residual = add_norm(x, residual, layer.attention_norm, self.eps)
            x = functional.linear(self.attend(functional.linear(x, layer.qkv), index), layer.o)
            x, residual = add_norm(x, residual, layer.mlp_norm, self.eps)
            x = functional.linear(swiglu(functional.linear(x, layer.gate_up)), layer.down)
        x, _ = add_norm(x, residual, self.norm, self.eps)
        return functional.linear(x, self.head)

    def ours(self) -> Tensor:
        x = self.embed()
        for index, layer in enumerate(self.layers):
            y = kl.rmsnorm(x, layer.attention_norm, self.eps, pdl=True)
            y = self.attend(kl.linear(y, layer.qkv, pdl=True), index)
            x = kl.linear(y, layer.o, residual=x, pdl=True)
            y = kl.rmsnorm(x, layer.mlp_norm, self.eps, pdl=True)
            y = kl.gated_linear(y, layer.gate_up, pdl=True)
            x = kl.linear(y, layer.down, residual=x, pdl=True)
        return kl.linear(kl.rmsnorm(x, self.norm, self.eps, pdl=True), self.head, pdl=True)
