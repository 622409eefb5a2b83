"""The command line. It needs no PyTorch, so that --help works anywhere."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence

CHAPTER = "22_pytorch"
TOKENS = (1, 16, 128, 2048)
BATCHES = (1, 16, 64)
# Each is a flag, and a module `measure_NAME` that takes the place of `measure_layer`.
MODES = ("operators", "host", "generate", "decode", "experts", "moe")
LARGEST = 2**31 - 1


def whole_number(text: str) -> int:
    if negative := re.search(r"-\d+", text):
        raise argparse.ArgumentTypeError(f"{negative[0]} is negative")
    if not re.fullmatch(r"\s*[0-9]+\s*", text) or int(text) > LARGEST:
        raise argparse.ArgumentTypeError(f"expected one number up to {LARGEST}, but got '{text}'")
    return int(text)


def token_count(text: str) -> int:
    if (count := whole_number(text)) == 0:
        raise argparse.ArgumentTypeError("Hugging Face's layer needs at least one token")
    return count


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=CHAPTER,
        allow_abbrev=False,
        description="Checks a Llama-3.1-8B decoder layer that uses our operators, and times it "
        "against stock PyTorch, both under CUDA graphs. Other modes time whole models.",
    )
    add = parser.add_argument
    add(
        "--shape",
        type=token_count,
        action="append",
        metavar="TOKENS",
        help=f"Repeatable. By default: {', '.join(map(str, TOKENS))}. For --decode it is the "
        f"batch, by default {', '.join(map(str, BATCHES))}",
    )
    add("--dtype", choices=("bf16", "fp16"), default="bf16", help="The layer's type")
    add("--pdl", action="store_true", help="Programmatic dependent launch")
    add("--json", action="store_true", help="One JSON object a shape on standard output")
    add("--seed", type=whole_number, default=1, metavar="N", help="The inputs' seed")
    add("--device", type=whole_number, default=0, metavar="N", help="The GPU to use")
    add("--sustained", action="store_true", help="Time under continuous load")
    add("--cpu", action="store_true", help=argparse.SUPPRESS)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check", "--once", action="store_true", help="Run once and check, without timing")
    mode("--steps", action="store_true", help="Also time the layer after each swap")
    mode("--operators", action="store_true", help="Time each operator alone, not the layer")
    mode("--host", action="store_true", help="Time a call on the host, against PyTorch's own")
    mode("--generate", action="store_true", help="Time generate() before and after accelerate")
    mode("--decode", action="store_true", help="Time Llama-3.1-8B's whole decode step, in a graph")
    mode("--experts", action="store_true", help="Time the grouped products against _grouped_mm")
    mode("--moe", action="store_true", help="Time Qwen3-30B-A3B before and after accelerate")
    options = parser.parse_args(arguments)
    if options.cpu:
        parser.error("--cpu: PyTorch's tensors cannot reach the emulator; this chapter needs a GPU")
    options.mode = next((name for name in MODES if getattr(options, name)), "layer")
    has_own_cases = options.operators or options.experts or options.moe
    if has_own_cases and (options.shape or options.pdl or options.dtype != "bf16"):
        advice = "leave out --shape, --dtype, --pdl"
        parser.error(f"--{options.mode} has its own shapes and types: {advice}")
    if (options.host or options.generate) and (options.shape or options.pdl or options.sustained):
        parser.error(f"--{options.mode} times the host: leave out --shape, --pdl, --sustained")
    options.shape = options.shape or (BATCHES if options.decode else TOKENS)
    return options
