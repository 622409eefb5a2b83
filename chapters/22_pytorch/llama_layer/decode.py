"""One decode step of a whole Llama model, written three ways on one set of weights."""

from __future__ import annotations

import copy
from collections.abc import Callable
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


class Step:
    """A batch of sequences, and a cache whose last place is for each one's new token."""

    def __init__(self, model: PreTrainedModel, batch: int, cached: int) -> None:
        self.model, self.layers = model, weights_of(model)
        self.norm, self.head = model.model.norm.weight, model.lm_head.weight
        config, like = model.config, self.head
        self.eps = config.rms_norm_eps
        self.tokens = torch.randint(config.vocab_size, (batch,), device=like.device)
        self.zeros = like.new_zeros(batch, config.hidden_size)
        position = torch.full((1, 1), cached - 1, device=like.device)
        self.cos, self.sin = model.model.rotary_emb(like, position)
        shape = (batch, config.num_key_value_heads, cached, config.head_dim)
        self.keys, self.values = (
            [like.new_empty(shape).normal_() for _ in self.layers] for _ in range(2)
        )

    def bytes(self) -> int:
        """What any step must read: the cache, and all weights but the table of embeddings."""
        weights = [weight for layer in self.layers for weight in vars(layer).values()]
        return sum(one.nbytes for one in (*weights, self.norm, self.head, *self.keys, *self.values))

    def embed(self) -> Tensor:
        return functional.embedding(self.tokens, self.model.model.embed_tokens.weight)

    def update(self, k: Tensor, v: Tensor, index: int) -> tuple[Tensor, Tensor]:
        """This is how Hugging Face's attention calls its cache."""
        keys, values = self.keys[index].to(k.dtype), self.values[index].to(k.dtype)
        keys[:, :, -1:], values[:, :, -1:] = k, v
        return keys, values

    def stock(self, convert: Callable[[nn.Module], nn.Module] = lambda module: module) -> Tensor:
        x = convert(self.model.model.embed_tokens)(self.tokens[:, None])
        for layer in self.model.model.layers:
            x = convert(layer)(x, position_embeddings=(self.cos, self.sin), past_key_values=self)
        logits: Tensor = convert(self.model.lm_head)(convert(self.model.model.norm)(x))
        return logits[:, 0]

    def reference(self) -> Tensor:
        """The stock step in fp32, which holds only one layer in that type at a time."""
        return self.stock(lambda module: copy.deepcopy(module).float())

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
