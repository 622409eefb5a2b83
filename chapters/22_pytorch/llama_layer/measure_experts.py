"""Checks the grouped products on the `experts` suite, then times them against PyTorch's."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

import kernel_ladder as kl
from kernel_ladder import references
from kernel_ladder.references import relative_error
from llama_layer import model, timer
from llama_layer.results import Result, add_times, checked

# Experts, top-k, N and K: Qwen3-30B-A3B's two products, Mixtral's, and a share of DeepSeek-V3's.
LAYERS = ((128, 8, 1536, 2048), (128, 8, 2048, 768), (8, 2, 4096, 14336), (32, 1, 4096, 7168))
TOKENS = (16, 128, 1024, 8192)
LIMIT = 2**-8  # Of the relative error: one rounding of the result.

Operands = tuple[Tensor, ...]


def ends_of(chosen: Tensor, experts: int) -> Tensor:
    return chosen.flatten().bincount(minlength=experts).cumsum(0).to(model.DEVICE, torch.int32)


def uniform_ends(experts: int, top_k: int, tokens: int) -> Tensor:
    """Each token picks `top_k` distinct experts at random."""
    return ends_of(torch.rand(tokens, experts).topk(top_k).indices, experts)


def skewed_ends(experts: int, rows: int) -> Tensor:
    """A random sixteenth of the experts, or one, takes half the rows, and the others the rest."""
    hot = max(1, experts // 16)
    ranks = (torch.randint(hot, (rows // 2,)), torch.randint(hot, experts, (rows - rows // 2,)))
    return ends_of(torch.randperm(experts)[torch.cat(ranks)], experts)


def grouped_mm(a: Tensor, b: Tensor, offs: Tensor) -> Tensor:
    """Both operands are dense along K, as in transformers, so PyTorch copies neither."""
    return torch._grouped_mm(a, b.transpose(1, 2), offs)


def copies_of(operands: Operands, offs: Tensor) -> list[Operands]:
    """Enough copies that a call's operands have left L2 when they are next used."""
    a, b = operands[:2]
    used = int(offs.diff(prepend=offs.new_zeros(1)).count_nonzero())
    count = math.ceil(4 * timer.l2_bytes() / (a.nbytes + used * b[0].nbytes))
    return [operands] + [tuple(one.clone() for one in operands) for _ in range(count - 1)]


def rotating(function: Callable[..., Tensor], sets: list[Operands], offs: Tensor) -> timer.Call:
    return lambda place: function(*sets[place % len(sets)], offs)


def measure_case(
    b: Tensor, quantized: Operands, top_k: int, tokens: int, options: Namespace
) -> list[Result]:
    """Three results, whose five contenders are timed in the same rounds."""
    experts, n, k = b.shape
    a = torch.randn(tokens * top_k, k, dtype=b.dtype, device=b.device)
    (a8, a_scale), (b8, b_scale) = kl.quantize_fp8(a), quantized
    uniform, skewed = uniform_ends(experts, top_k, tokens), skewed_ends(experts, len(a))
    forms = (
        ("uniform", "bf16", kl.grouped_gemm, (a, b), uniform),
        ("uniform", "e4m3fn", kl.grouped_gemm_fp8, (a8, b8, a_scale, b_scale), uniform),
        ("skewed", "bf16", kl.grouped_gemm, (a, b), skewed),
    )
    results: list[Result] = []
    calls: dict[tuple[str, str], timer.Call] = {}
    most_sets = 1
    for routing, dtype, ours, operands, offs in forms:
        sets = copies_of(operands, offs)
        most_sets = max(most_sets, len(sets))
        calls[routing, dtype] = rotating(ours, sets, offs)
        expected = getattr(references, ours.__name__)(*operands, offs)
        error = relative_error(torch.as_tensor(calls[routing, dtype](0)), expected)
        result = checked(f"{routing} routing", dtype, (experts, top_k, tokens, n, k), error, LIMIT)
        result.update(mode="experts", baseline="torch._grouped_mm")
        if dtype == "bf16":
            calls[routing, "baseline"] = rotating(grouped_mm, sets, offs)
            result["baseline_error"] = relative_error(grouped_mm(a, b, offs), expected)
        results.append(result)

    if all(result["passed"] for result in results):
        times = timer.sample_us(list(calls.values()), options.seed, options.sustained, most_sets)
        samples = dict(zip(calls, times))
        for result, (routing, dtype, *_) in zip(results, forms):
            add_times(result, samples[routing, dtype], samples[routing, "baseline"])
    return results


def measure(options: Namespace) -> Iterator[Result]:
    for experts, top_k, n, k in LAYERS:
        b = torch.randn(experts, n, k, dtype=torch.bfloat16, device=model.DEVICE)
        quantized = kl.quantize_fp8(b, (128, 128))
        for tokens in TOKENS:
            yield from measure_case(b, quantized, top_k, tokens, options)
