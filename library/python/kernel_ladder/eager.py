"""The short path, by which an ordinary eager call skips PyTorch's dispatcher and our checks.

The first call with some shapes goes through its operator. If that hands the kernel the caller's own
tensors, with no copy, its request is kept as a plan. Every check that the operator made depends
only on the plan's key, so a later call with that key just allocates its outputs and submits the
same request with new addresses. C++ checks what depends on those, such as an overlap.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Optional

import torch
from torch import Tensor, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from kernel_ladder import binding
from kernel_ladder.operators import NO_GRADIENT, Operator

Tensors = tuple[Optional[Tensor], ...]
Options = tuple[object, ...]

PLAIN = frozenset((Tensor, torch.nn.Parameter))  # A subclass may give any operator its own meaning.
IMMUTABLE = (int, float, str, tuple, torch.dtype, type(None))
MOST_PLANS = 16384


class Plan(NamedTuple):
    gpu: torch.device
    request: bytes
    outputs: list[tuple[tuple[int, ...], tuple[int, ...], torch.dtype]]  # Shape, strides and type.


plans: dict[tuple[object, ...], Plan] = {}


def dispatch(operator: Operator, tensors: Tensors, options: Options) -> Any:  # noqa: ANN401
    """The long path. It refuses what an operator never sees: other types, and lost gradients."""
    for name, tensor in zip(operator.names, tensors):
        if tensor is None and name in operator.optional:
            continue
        if not isinstance(tensor, Tensor):
            raise TypeError(f"expected {name} to be a tensor, but got {type(tensor).__name__}")
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise RuntimeError(f"{name} has a forward-mode tangent, but {NO_GRADIENT}")
        if operator.written and tensor.requires_grad and is_grad_enabled():
            raise RuntimeError(f"{name} requires a gradient, but {NO_GRADIENT}")
    return operator.function(*tensors, *options)


def record(key: tuple[object, ...], operator: Operator, tensors: Tensors, options: Options) -> Any:  # noqa: ANN401
    """Takes the long path, and keeps a plan if the kernel was given the tensors themselves."""
    binding.latest.launch = None
    result = dispatch(operator, tensors, options)
    launch = binding.latest.launch
    if launch is None or not all(isinstance(option, IMMUTABLE) for option in options):
        return result
    gpu, request, addresses = launch
    outputs = (result,) if isinstance(result, Tensor) else result or ()
    own = [tensor.data_ptr() for tensor in (*tensors, *outputs) if tensor is not None]
    # A copy has another address than its original, unless both are empty and have none.
    if addresses == own and all(addresses):
        if len(plans) >= MOST_PLANS:
            plans.clear()
        plans[key] = Plan(gpu, request, [(tuple(t.shape), t.stride(), t.dtype) for t in outputs])
    return result


def replay(plan: Plan, addresses: list[int]) -> Tensor | tuple[Tensor, ...]:
    gpu, request, layouts = plan
    here = binding.current_device() == gpu.index
    outputs = []
    for shape, strides, dtype in layouts:
        if here:
            output = binding.empty_on_current_device(shape, strides, dtype)
        else:
            output = torch.empty_strided(shape, strides, dtype=dtype, device=gpu)
        outputs.append(output)
        addresses.append(output.data_ptr())
    binding.submit(gpu, request, addresses)
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def call(operator: Operator, tensors: Tensors, options: Options) -> Any:  # noqa: ANN401
    """Gives what `operator(*tensors, *options)` would, by the short path if nothing is watching."""
    if (
        is_dynamo_compiling()
        or _is_torch_function_mode_enabled()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
    ):
        return dispatch(operator, tensors, options)

    gradients, parts, addresses, key = is_grad_enabled(), [operator, options], [], None
    try:
        for tensor in tensors:
            if tensor is None:
                parts.append(None)
            elif type(tensor) in PLAIN and not (gradients and tensor.requires_grad):
                parts += tensor.shape, tensor.stride(), tensor.dtype, tensor.device, tensor.is_neg()
                addresses.append(tensor.data_ptr())
            else:
                break
        else:
            key = tuple(parts)
            plan = plans.get(key)
    except (RuntimeError, TypeError):  # A sparse tensor has no address, and a list has no hash.
        key = None
    if key is None:
        return dispatch(operator, tensors, options)
    if plan is None:
        return record(key, operator, tensors, options)
    result = replay(plan, addresses)
    if operator.written:
        torch.autograd.graph.increment_version([tensors[place] for place in operator.written])
    return result
