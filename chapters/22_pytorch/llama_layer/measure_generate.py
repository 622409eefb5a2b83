"""Checks an accelerated model of each family, then times its `generate` against the stock one's."""

from __future__ import annotations

import copy
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor
from transformers import PreTrainedModel

from llama_layer import model, timer
from llama_layer.results import Result, add_times, checked_beside

LAYERS, PROMPT_TOKENS, NEW_TOKENS = 4, 16, 32
SIZES = (*model.LLAMA_3_1_8B, "head_dim", "vocab_size")
MODELS = {
    "Llama-3.1-8B": ("llama", (4096, 14336, 32, 8, 128, 128256)),
    "Mistral-7B": ("mistral", (4096, 14336, 32, 8, 128, 32768)),
    "Qwen2-7B": ("qwen2", (3584, 18944, 28, 4, 128, 152064)),
    "Qwen3-8B": ("qwen3", (4096, 12288, 32, 8, 128, 151936)),
    "Gemma-2-9B": ("gemma2", (3584, 14336, 16, 8, 256, 256000)),
    "Phi-3-mini": ("phi3", (3072, 8192, 32, 32, 96, 32064)),
}


def logits(language_model: PreTrainedModel, tokens: Tensor) -> Tensor:
    """The logits of a prompt, and of one more token that is decoded from the cache."""
    first = language_model(tokens[:, :-1], use_cache=True)
    last = language_model(tokens[:, -1:], past_key_values=first.past_key_values)
    return torch.cat((first.logits, last.logits), 1)


def token_us(language_model: PreTrainedModel, prompt: Tensor) -> float:
    """The time of a greedy `generate`, prompt included, for each token that it adds."""
    mask = torch.ones_like(prompt)
    torch.cuda.synchronize()
    start = time.perf_counter()
    tokens: Tensor = language_model.generate(
        prompt, attention_mask=mask, max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=0
    )
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / (tokens.shape[1] - prompt.shape[1])


def measure_model(name: str, options: Namespace) -> Result:
    family, values = MODELS[name]
    sizes = dict(zip(SIZES, values), num_hidden_layers=LAYERS)
    stock = model.stock_model(family, sizes, model.DTYPES[options.dtype])
    ours = copy.deepcopy(stock)
    model.accelerate_all(ours)
    tokens = torch.randint(1, sizes["vocab_size"], (1, PROMPT_TOKENS + 1), device=model.DEVICE)
    answers = [logits(one, tokens) for one in (copy.deepcopy(stock).float(), stock, ours)]
    result = checked_beside(name, options.dtype, [PROMPT_TOKENS, NEW_TOKENS], *answers)
    result.update(mode="generate", tokens=1)
    if result["passed"]:
        timings = [partial(token_us, one, tokens[:, :-1]) for one in (ours, stock)]
        add_times(result, *timer.interleaved(timings, options.seed))
    return result


def measure(options: Namespace) -> Iterator[Result]:
    return (measure_model(name, options) for name in MODELS)
