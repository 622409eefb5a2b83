"""Times what a call costs the host outside a graph, beside PyTorch's own function."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import torch
from torch.nn import functional

import kernel_ladder
from kernel_ladder.references import relative_error
from llama_layer import model, timer
from llama_layer.results import Result, add_times, checked

EPS = 1e-5


def measure(options: Namespace) -> Iterator[Result]:
    """The operands are one token's, as in decoding, where the host's time matters most."""
    dtype, size = model.DTYPES[options.dtype], model.LLAMA_3_1_8B["hidden_size"]
    x, weight, vector = (
        torch.randn(shape, dtype=dtype, device=model.DEVICE)
        for shape in ((1, size), (size, size), (size,))
    )
    product = x.double() @ weight.double().t()
    norm = functional.rms_norm(x.double(), (size,), vector.double(), EPS)
    cases: tuple[tuple[str, list[int], torch.Tensor, str, timer.Call, timer.Call], ...] = (
        (
            "linear",
            [1, size, size],
            product,
            "F.linear",
            lambda _: functional.linear(x, weight),
            lambda _: kernel_ladder.linear(x, weight),
        ),
        (
            "linear with bias",
            [1, size, size],
            product + vector,
            "F.linear",
            lambda _: functional.linear(x, weight, vector),
            lambda _: kernel_ladder.linear(x, weight, vector),
        ),
        (
            "rmsnorm",
            [1, size],
            norm,
            "F.rms_norm",
            lambda _: functional.rms_norm(x, (size,), vector, EPS),
            lambda _: kernel_ladder.rmsnorm(x, vector, EPS),
        ),
    )
    for name, shape, reference, baseline, theirs, ours in cases:
        error = relative_error(torch.as_tensor(ours(0)), reference)
        result = checked(name, options.dtype, shape, error, torch.finfo(dtype).eps / 2)
        result.update(mode="host", baseline=baseline)
        if result["passed"]:
            timings = [partial(timer.host_us, call) for call in (ours, theirs)]
            add_times(result, *timer.interleaved(timings, options.seed))
        yield result
