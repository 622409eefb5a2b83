"""The short path, by which an ordinary eager call with a plan skips PyTorch's dispatcher too."""

from __future__ import annotations

from typing import Any

from torch import Tensor, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version
from torch.compiler import is_dynamo_compiling

from kernel_ladder.plans import Options, Tensors, look_up, replay
from kernel_ladder.registration import NO_GRADIENT, Operator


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


def call(operator: Operator, tensors: Tensors, options: Options) -> Any:  # noqa: ANN401
    """Gives what the operator would, by the short path unless PyTorch has to see the call."""
    if (
        is_dynamo_compiling()
        or _is_torch_function_mode_enabled()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
    ):
        return dispatch(operator, tensors, options)
    plan, _, addresses = look_up(operator.name, tensors, options)
    if plan is None:
        return dispatch(operator, tensors, options)
    result = replay(plan, addresses)
    if operator.written:
        increment_version([tensors[place] for place in operator.written])  # type: ignore[misc]
    return result
