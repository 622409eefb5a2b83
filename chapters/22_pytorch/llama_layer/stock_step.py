"""One step of a stock model: its own layers in turn, on a cache that is already full."""

from __future__ import annotations

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class StockStep:
    """A batch of sequences, and a cache whose last places are for each one's new tokens.

    There is one new token, to decode, or else all are new. Neither needs a mask.
    """

    def __init__(self, model: PreTrainedModel, batch: int, cached: int, new: int = 1) -> None:
        self.model, config, like = model, model.config, model.lm_head.weight
        self.tokens = torch.randint(config.vocab_size, (batch, new), device=like.device)
        positions = torch.arange(cached - new, cached, device=like.device)
        self.cos, self.sin = model.model.rotary_emb(like, positions[None])
        shape = (batch, config.num_key_value_heads, cached, config.head_dim)
        self.keys, self.values = (
            [like.new_empty(shape).normal_() for _ in model.model.layers] for _ in range(2)
        )

    def update(self, k: Tensor, v: Tensor, index: int) -> tuple[Tensor, Tensor]:
        """This is how Hugging Face's attention calls its cache."""
        keys, values = self.keys[index].to(k.dtype), self.values[index].to(k.dtype)
        keys[:, :, -k.shape[2] :], values[:, :, -k.shape[2] :] = k, v
        return keys, values

    def stock(
        self, convert: Callable[[nn.Module], nn.Module] = lambda module: module, kept: int = 1
    ) -> Tensor:
        """The logits of each sequence's last `kept` tokens."""
        x = convert(self.model.model.embed_tokens)(self.tokens)
        for layer in self.model.model.layers:
            x = convert(layer)(x, position_embeddings=(self.cos, self.sin), past_key_values=self)
        logits: Tensor = convert(self.model.lm_head)(convert(self.model.model.norm)(x)[:, -kept:])
        return logits.flatten(0, 1)

    def reference(self, kept: int = 1) -> Tensor:
        """The stock step in fp32, which holds only one layer in that type at a time."""
        return self.stock(lambda module: copy.deepcopy(module).float(), kept)
