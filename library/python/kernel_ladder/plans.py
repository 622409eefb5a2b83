"""A plan lets a call skip the checks and the layout work that an earlier call like it has done.

The first call with some shapes does it all. If the kernel then gets the caller's own tensors, with
no copy, its request is kept as a plan. Every check depended only on the plan's key, so a later call
with that key just allocates its outputs, and submits the same request with new addresses. C++
checks what depends on those, such as an overlap.
"""

from __future__ import annotations

from typing import NamedTuple, Optional, Union

import torch
from torch import Tensor, is_grad_enabled

from kernel_ladder import binding

Tensors = tuple[Optional[Tensor], ...]
Options = tuple[object, ...]
Key = tuple[object, ...]
Result = Union[Tensor, tuple[Tensor, ...], None]

PLAIN = frozenset((Tensor, torch.nn.Parameter))  # A subclass may give any operator its own meaning.
MOST_PLANS = 16384


class Plan(NamedTuple):
    gpu: torch.device
    request: bytes
    outputs: list[tuple[tuple[int, ...], tuple[int, ...], torch.dtype]]  # Shape, strides and type.


known: dict[Key, Plan] = {}


def look_up(
    name: str, tensors: Tensors, options: Options
) -> tuple[Plan | None, Key | None, list[int]]:
    """Gives a call's plan, its key and its tensors' addresses. An unusual call has no key."""
    gradients = is_grad_enabled()
    parts: list[object] = [name, options]
    addresses = []
    try:
        for tensor in tensors:
            if tensor is None:
                parts.append(None)
            elif type(tensor) in PLAIN and not (gradients and tensor.requires_grad):
                parts += tensor.shape, tensor.stride(), tensor.dtype, tensor.device, tensor.is_neg()
                addresses.append(tensor.data_ptr())
            else:
                return None, None, []
        key = tuple(parts)
        return known.get(key), key, addresses
    except (RuntimeError, TypeError):  # A sparse tensor has no address, and a list has no hash.
        return None, None, []


def record(key: Key, addresses: list[int], result: Result) -> None:
    """Keeps this thread's latest launch as a plan, if it was given the tensors themselves."""
    gpu, request, launched = binding.latest.launch
    outputs = (result,) if isinstance(result, Tensor) else result or ()
    # A copy has another address than its original, unless both are empty and have none.
    if launched == [*addresses, *(one.data_ptr() for one in outputs)] and all(launched):
        if len(known) >= MOST_PLANS:
            known.clear()
        known[key] = Plan(gpu, request, [(tuple(t.shape), t.stride(), t.dtype) for t in outputs])


def replay(plan: Plan, addresses: list[int]) -> Result:
    gpu, request, layouts = plan
    here = binding.current_device() == gpu.index
    outputs: list[Tensor] = []
    for shape, strides, dtype in layouts:
        if here:
            output = binding.empty_on_current_device(shape, strides, dtype)
        else:
            output = torch.empty_strided(shape, strides, dtype=dtype, device=gpu)
        outputs.append(output)
        addresses.append(output.data_ptr())
    binding.submit(gpu, request, addresses)
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None
