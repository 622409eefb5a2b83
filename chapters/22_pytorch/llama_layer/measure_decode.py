"""Checks Llama-3.1-8B's whole decode step, then times it against the stock and the tuned step."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from statistics import median

import torch

from llama_layer import model, timer
from llama_layer.decode import Step
from llama_layer.results import Result, add_times, checked_beside

LAYERS, VOCABULARY, CACHED_TOKENS = 32, 128256, 1024


def measure_step(step: Step, options: Namespace) -> Result:
    batch, runs = len(step.tokens), (step.stock, step.tuned, step.ours)
    answers = [run() for run in (step.reference, *runs)]
    result = checked_beside("Llama-3.1-8B", options.dtype, [batch, CACHED_TOKENS], *answers)
    result.update(mode="decode", baseline="tuned PyTorch", tokens=batch)
    if result["passed"]:
        calls = [lambda _, run=run: run() for run in runs]
        stock, tuned, ours = timer.sample_us(calls, options.seed, options.sustained)
        add_times(result, ours, tuned)
        result.update(unfused_us=median(stock), bytes=step.bytes())
        result["gbps"] = result["bytes"] / result["time_us"] / 1e3
    return result


def measure(options: Namespace) -> Iterator[Result]:
    sizes = {**model.LLAMA_3_1_8B, "num_hidden_layers": LAYERS, "vocab_size": VOCABULARY}
    llama = model.stock_model("llama", sizes, model.DTYPES[options.dtype])
    for batch in options.shape:
        torch.compiler.reset()  # It would refuse to compile a function for a ninth batch size.
        yield measure_step(Step(llama, batch, CACHED_TOKENS), options)
