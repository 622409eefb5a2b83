"""Finds out whether the program can run here, runs it, and gives the harness's exit status."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from llama_layer.options import CHAPTER, parse

RIGHT, WRONG, REFUSED, UNSUPPORTED = 0, 1, 2, 77
PACKAGES = ("torch", "transformers")


def stop(status: int, reason: str) -> int:
    print(f"{CHAPTER}: {reason}", file=sys.stderr)
    return status


def write(text: str = "") -> None:
    """Writes to standard output at once, and ends the program if that fails."""
    if sys.stdout is None:
        sys.exit(stop(WRONG, "standard output is closed"))
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # A normal exit would try to write the same text again.
        os._exit(stop(WRONG, f"the output could not be written: {error.strerror}"))


def run(options: Namespace) -> int:
    import torch

    from llama_layer.results import as_text

    measure = import_module(f"llama_layer.measure_{options.mode}").measure
    torch.manual_seed(options.seed)
    status = RIGHT
    versions = f"PyTorch {torch.__version__} and transformers {version('transformers')}"
    if not options.json:
        write(f"{CHAPTER}, with {versions}, on {torch.cuda.get_device_name()}\n")
    with torch.inference_mode():
        for result in measure(options):
            result["versions"] = versions
            write(f"{json.dumps(result) if options.json else as_text(result)}\n")
            if not result["passed"]:
                status = stop(WRONG, result["detail"])
    return status


def run_if_possible(options: Namespace) -> int:
    if missing := [name for name in PACKAGES if find_spec(name) is None]:
        advice = f"{sys.executable} -m pip install {' '.join(missing)}"
        return stop(UNSUPPORTED, f"needs PyTorch and Hugging Face's transformers: {advice}")
    try:
        import torch
    except (ImportError, OSError) as error:
        # This is how the dynamic loader says that the address space is used up.
        if "failed to map segment" in str(error):
            raise MemoryError from error
        return stop(UNSUPPORTED, f"PyTorch cannot be loaded: {error}")

    if not torch.cuda.is_available():
        reason = f"PyTorch {torch.__version__} finds no NVIDIA GPU"
        return stop(UNSUPPORTED, f"{reason}: check nvidia-smi, and that it was built for CUDA")
    if options.device >= (count := torch.cuda.device_count()):
        return stop(REFUSED, f"there is no device {options.device}; this machine has {count}")
    torch.cuda.set_device(options.device)
    try:
        return run(options)
    except ImportError as error:
        return stop(UNSUPPORTED, f"needs PyTorch 2.8 and transformers 5, or later: {error}")
    except torch.OutOfMemoryError as error:
        return stop(REFUSED, f"too little GPU memory: {str(error).partition(' Including')[0]}")


def main(arguments: Sequence[str]) -> int:
    try:
        options = parse(arguments)
    finally:
        write()  # The text of --help is still in the buffer.
    try:
        return run_if_possible(options)
    except MemoryError:
        return stop(REFUSED, "there is too little memory")
