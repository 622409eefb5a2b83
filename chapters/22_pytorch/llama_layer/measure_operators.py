"""Times each operator alone, at a shape that the benchmark also times its chapter at."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

import kernel_ladder
from kernel_ladder import references
from kernel_ladder.references import relative_error
from llama_layer import timer
from llama_layer.results import Result, add_times, checked


@dataclass(frozen=True)
class Case:
    operator: str
    benchmark: str  # The chapter's own, as bench/results names it: chapter/type/shape.
    operands: Callable[..., list[Tensor]]  # From the shape.
    reference: Callable[..., Tensor]
    limit: float  # Of the relative error: one rounding of the result.


def random_tensors(dtype: torch.dtype, *shapes: tuple[int, ...]) -> list[Tensor]:
    return [torch.randn(shape, dtype=dtype, device="cuda") for shape in shapes]


def gemm_case(shape: str) -> Case:
    def operands(m: int, n: int, k: int) -> list[Tensor]:
        return random_tensors(torch.float16, (m, k), (n, k))

    return Case("gemm", f"15_production_shapes/fp16/{shape}", operands, references.gemm, 2**-11)


def fp8_case(name: str, contest: bool) -> Case:
    operands = partial(references.fp8_operands, contest=contest)
    return Case("gemm_fp8", f"{name}/1024x4608x7168", operands, references.gemm_fp8, 2**-8)


CASES = (
    gemm_case("16x4096x14336"),
    gemm_case("4096x4096x4096"),
    fp8_case("17_fp8_wgmma/e4m3fn", contest=False),
    fp8_case("18_fp8_layouts/e4m3fnuz", contest=True),
    Case(
        "quantize_fp8",
        "16_fp8_block_scaling/e4m3fn-quantize/8192x4096",
        lambda *shape: random_tensors(torch.bfloat16, shape),
        Tensor.double,
        2**-4,
    ),
    Case(
        "add_rmsnorm",
        "20_fused_rmsnorm/bf16/8804x4096",
        lambda *shape: random_tensors(torch.bfloat16, shape, shape, shape[1:]),
        references.add_rmsnorm,
        2**-8,
    ),
)


def measure_case(case: Case, options: Namespace) -> Result:
    _, dtype, sizes = case.benchmark.split("/")
    shape = [int(size) for size in sizes.split("x")]
    operator, operands = getattr(kernel_ladder, case.operator), case.operands(*shape)
    answer = operator(*operands)
    outputs = list(answer) if isinstance(answer, tuple) else [answer]
    got = references.dequantize(*answer) if isinstance(answer, tuple) else answer
    error = relative_error(got, case.reference(*operands))
    result = checked(case.operator, dtype, shape, error, case.limit)
    result["benchmark"] = case.benchmark
    if result["passed"]:
        copies = math.ceil(4 * timer.l2_bytes() / sum(one.nbytes for one in operands + outputs))
        sets = [operands] + [[one.clone() for one in operands] for _ in range(copies)]

        def call(place: int) -> object:
            return operator(*sets[place % len(sets)])

        add_times(result, *timer.sample_us([call], options.seed, options.sustained, len(sets)))
        result["host_us"] = timer.host_us(call)
    return result


def measure(options: Namespace) -> Iterator[Result]:
    return (measure_case(case, options) for case in CASES)
