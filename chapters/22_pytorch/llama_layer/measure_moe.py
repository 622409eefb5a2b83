"""Checks an accelerated Qwen3-30B-A3B, and times it against the stock one, eager and graphed."""

from __future__ import annotations

import copy
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel

from kernel_ladder.references import relative_error
from llama_layer import model, timer
from llama_layer.results import ERROR_ALLOWANCE, Result, add_times, checked
from llama_layer.stock_step import StockStep

QWEN3_30B_A3B = {
    "hidden_size": 2048,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 768,
    "norm_topk_prob": True,
    "vocab_size": 151936,
    "num_hidden_layers": 4,  # Of 48.
}
# The batch, the tokens in the cache, and how many of those are new: two decode steps and a prefill.
STEPS = ((1, 1024, 1), (16, 1024, 1), (1, 2048, 2048))


class Routing(TorchFunctionMode):
    """Records the experts that each layer chooses. Given some, it makes the layers choose those."""

    def __init__(self, imposed: Sequence[Tensor] = ()) -> None:
        super().__init__()
        self.imposed, self.chosen = imposed, list[Tensor]()

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        answer = function(*args, **kwargs or {})
        if getattr(function, "__name__", None) != "topk":
            return answer
        chosen = self.imposed[len(self.chosen)] if self.imposed else answer.indices
        self.chosen.append(chosen)
        return args[0].gather(-1, chosen), chosen


def error_of(step: StockStep, stock: StockStep) -> float:
    """The step's distance from the stock model in fp32, when that chooses the same experts.

    A rounding error often changes a token's last expert, and that would hide every smaller error.
    """
    tokens = step.tokens.shape[1]
    with Routing() as routing:
        got = step.stock(kept=tokens)
    with Routing(routing.chosen):
        return relative_error(got, stock.reference(tokens))


def measure_step(
    models: dict[str, PreTrainedModel], shape: tuple[int, int, int], options: Namespace
) -> Iterator[Result]:
    batch, _, new = shape
    stock = StockStep(models["grouped_mm"], *shape)
    # `generate` switches to batched_mm for decoding. That copies an expert's weights for each row,
    # so a prefill cannot use it.
    steps = {name: copy.copy(stock) for name in models if new == 1 or name != "batched_mm"}
    for name, step in steps.items():
        step.model = models[name]
    error, theirs = error_of(steps["ours"], stock), error_of(stock, stock)
    calls = [lambda _, step=step: step.stock() for step in steps.values()]

    for way in ("eager", "graph"):
        result = checked(f"Qwen3-30B-A3B {way}", "bf16", shape, error, ERROR_ALLOWANCE * theirs)
        result.update(mode="moe", baseline_error=theirs, tokens=batch * new)
        if result["passed"]:
            if way == "graph":
                times = timer.sample_us(calls, options.seed, options.sustained)
            else:
                timings = [partial(timer.eager_us, call) for call in calls]
                times = timer.interleaved(timings, options.seed)
            samples = dict(zip(steps, times))
            ours = samples.pop("ours")
            fastest = min(zip(map(median, samples.values()), samples))[1]
            result.update(baseline=f"stock {fastest}", implementation=fastest)
            add_times(result, ours, samples[fastest])
        yield result


def measure(options: Namespace) -> Iterator[Result]:
    stock = model.stock_model("qwen3_moe", QWEN3_30B_A3B, model.DTYPES["bf16"])
    models = {"ours": copy.deepcopy(stock), "grouped_mm": stock, "batched_mm": copy.deepcopy(stock)}
    for name in ("grouped_mm", "batched_mm"):
        models[name].set_experts_implementation(name)
    model.accelerate_all(models["ours"], pdl=False)
    for shape in STEPS:
        yield from measure_step(models, shape, options)
