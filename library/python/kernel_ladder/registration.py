"""How a function becomes a custom operator, with its fake implementation and its plans."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn, Optional

import torch
from torch import Tensor

from kernel_ladder import plans, shapes

NO_GRADIENT = (
    "kernel_ladder's operators are for inference and have no gradient. "
    "Call them under torch.no_grad(), or detach their inputs"
)


def refuse_gradient(*_: object) -> NoReturn:
    raise RuntimeError(NO_GRADIENT)


class Operator:
    """Registers a function whose tensors come first. Its annotations give PyTorch the schema."""

    def __init__(self, body: Callable[..., plans.Result]) -> None:
        self.name, types = body.__name__, body.__annotations__
        parameters = inspect.signature(body).parameters
        self.optional = tuple(one for one in parameters if types[one] == Optional[Tensor])
        self.names = tuple(one for one in parameters if types[one] in (Tensor, Optional[Tensor]))
        # An operator writes its `out`. If its name ends in _, it writes all but the weight.
        in_place = self.names[:-1] if self.name.endswith("_") else ()
        writes = ("out",) if "out" in self.names else in_place
        self.written = tuple(map(self.names.index, writes))
        defaults, count = tuple(one.default for one in parameters.values()), len(self.names)

        @functools.wraps(body)
        def planned(*arguments: Any) -> plans.Result:  # noqa: ANN401
            arguments += defaults[len(arguments) :]  # The dispatcher leaves these out.
            options = tuple(tuple(one) if type(one) is list else one for one in arguments[count:])
            plan, key, addresses = plans.look_up(self.name, arguments[:count], options)
            if plan is not None:
                return plans.replay(plan, addresses)
            result = body(*arguments)
            if key is not None:
                plans.record(key, addresses, result)
            return result

        qualified = f"kernel_ladder::{self.name}"
        self.function = torch.library.custom_op(qualified, planned, mutates_args=writes)
        self.function.register_fake(getattr(shapes, self.name))
        if not writes:
            self.function.register_autograd(refuse_gradient)
