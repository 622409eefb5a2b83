"""Weights that lie back to back in one storage, so that one product can serve several layers.

The layers keep their own Parameters, which become views. Nothing else holds the storage, and each
call finds the stacked matrix anew, so a weight that is changed or replaced can never go stale.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def stacked(parts: Sequence[Tensor]) -> Tensor | None:
    """A view that equals `torch.cat(parts)`, or None if they do not lie back to back."""
    first = parts[0]
    dtype, row = first.dtype, first.shape[1:]
    start = end = first.data_ptr()
    rows = 0
    for part in parts:
        if part.data_ptr() != end or part.dtype is not dtype or not part.is_contiguous():
            return None
        rows += part.shape[0]
        end += part.nbytes
    # Separate allocations can be neighbours by chance.
    storage = first.untyped_storage()
    if end > storage.data_ptr() + storage.nbytes() or start == end:
        return None
    return first.as_strided((rows, *row), (*row, 1))


def can_stack(parts: Sequence[object]) -> bool:
    """Whether these are separate, ordinary parameters that differ only in their count of rows."""
    plain = [part for part in parts if type(part) is nn.Parameter and not part.is_meta]
    kinds = {(part.dtype, part.device, part.shape[1:], part.is_inference()) for part in plain}
    return len(set(map(id, plain))) == len(parts) and len(kinds) == 1 and plain[0].dim() > 0


def stack(layers: Sequence[nn.Module]) -> None:
    """Moves the layers' weights into one storage, and likewise their biases and FP8 scales."""
    for name in ("weight", "bias", "weight_scale_inv"):
        parts = [layer._parameters.get(name) for layer in layers]
        present: list[Tensor] = [part for part in parts if part is not None]
        if can_stack(parts) and stacked(present) is None:
            # A parameter that was made outside inference mode must not get data from inside it.
            with torch.inference_mode(present[0].is_inference()), torch.no_grad():
                pieces = torch.cat(present).split([len(part) for part in present])
                for part, piece in zip(present, pieces):
                    part.data = piece
