"""The stock layer and the stock models, with random weights, and the layer's inputs."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, LlamaConfig, PreTrainedModel
from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaRotaryEmbedding

import kernel_ladder

DEVICE = torch.device("cuda")
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
LLAMA_3_1_8B = {
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}


def randomize(module: nn.Module) -> None:
    """Each branch is then about as large as the residual, so a fault in one cannot hide."""
    for weight in module.requires_grad_(False).parameters():
        if weight.dim() >= 2:
            weight.normal_(0, weight.shape[-1] ** -0.5)
        else:
            # A norm's weight starts at 1, but at 0 in Gemma, and so does a bias.
            weight.add_(torch.randn_like(weight), alpha=0.25)


def stock_model(family: str, sizes: dict[str, int], dtype: torch.dtype) -> PreTrainedModel:
    config = AutoConfig.for_model(family, **sizes)
    with DEVICE:
        model = AutoModelForCausalLM.from_config(config, dtype=dtype, attn_implementation="sdpa")
    randomize(model)
    return model.eval()


def accelerate_all(module: nn.Module, pdl: bool = True) -> None:
    """A measurement of a model that was swapped only in part would mislead."""
    report = kernel_ladder.accelerate(module, pdl=pdl)
    if report.left_alone:
        raise ImportError(f"accelerate does not know all of this version's model.\n{report}")


def stock_layer(
    sizes: dict[str, int], dtype: torch.dtype, device: torch.device
) -> LlamaDecoderLayer:
    config = LlamaConfig(**sizes, rms_norm_eps=1e-5, rope_theta=5e5, attn_implementation="sdpa")
    with device:
        layer = LlamaDecoderLayer(config, layer_idx=0)
    randomize(layer)
    return layer.to(dtype).eval()


def inputs(layer: LlamaDecoderLayer, tokens: int) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """One sequence of hidden states, and the cosines and sines of its positions."""
    config, like = layer.self_attn.config, layer.input_layernorm.weight
    hidden = torch.randn(1, tokens, config.hidden_size, dtype=like.dtype, device=like.device)
    positions = torch.arange(tokens, device=like.device)[None]
    return hidden, LlamaRotaryEmbedding(config).to(like.device)(hidden, positions)
