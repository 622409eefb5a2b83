"""Checks the swapped layer against an fp32 one, then times it against the stock one."""

from __future__ import annotations

import copy
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from statistics import median

import torch

from llama_layer import model, timer
from llama_layer.layer import Swaps, swapped
from llama_layer.results import Result, add_times, checked_beside

STEPS = {
    "linear layers": Swaps(merge=False, norms=False, epilogues=False),
    "+ merged weights": Swaps(norms=False, epilogues=False),
    "+ fused norms": Swaps(epilogues=False),
    "+ dependent launch": Swaps(epilogues=False, pdl=True),
    "+ fused epilogues": Swaps(pdl=True),
}
RIDGE = 300  # FLOPs a byte, above which a 16-bit product is bound by arithmetic.


def add_rates(result: Result, stock: torch.nn.Module, tokens: int) -> None:
    """Counts the linear layers alone: attention's share is under 4% up to 2048 tokens."""
    weights = sum(weight.numel() for weight in stock.parameters())
    result["tflops"] = 2 * tokens * weights / result["time_us"] / 1e6
    result["gbps"] = 2 * weights / result["time_us"] / 1e3
    result["bound"] = "memory" if tokens < RIDGE else "arithmetic"


def measure(options: Namespace) -> Iterator[Result]:
    stock = model.stock_layer(model.LLAMA_3_1_8B, model.DTYPES[options.dtype], model.DEVICE)
    exact = copy.deepcopy(stock).float()
    headline = Swaps(pdl=options.pdl)
    wanted = list(dict.fromkeys([*STEPS.values(), headline])) if options.steps else [headline]
    layers = [stock, *(swapped(stock, swaps) for swaps in wanted)]

    for tokens in options.shape:
        hidden, (cos, sin) = model.inputs(stock, tokens)
        reference = exact(hidden.float(), position_embeddings=(cos.float(), sin.float()))
        runs = [partial(layer, hidden, position_embeddings=(cos, sin)) for layer in layers]
        answers = [run() for run in runs]
        result = checked_beside("Llama layer", options.dtype, [tokens], reference, *answers)
        if result["passed"] and not options.check:
            # The weights are eight times an H100's L2, so there is no need to rotate them.
            calls = [lambda _, run=run: run() for run in runs]
            baseline, *samples = timer.sample_us(calls, options.seed, options.sustained)
            add_times(result, samples[wanted.index(headline)], baseline)
            add_rates(result, stock, tokens)
            if options.steps:
                result["steps"] = list(zip(STEPS, map(median, samples)))
        yield result
