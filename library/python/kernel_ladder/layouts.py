"""From any tensor to a matrix that a kernel takes. It is copied only if no view will do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def flatten(tensor: Tensor) -> Tensor:
    """Folds the leading dimensions into rows. A size of -1 would not do for an empty tensor."""
    if tensor.dim() == 2:
        return tensor
    return tensor.reshape(math.prod(tensor.shape[:-1]), tensor.shape[-1])


def has_dense_rows(matrix: Tensor) -> bool:
    return matrix.stride(-1) == 1 or matrix.shape[-1] <= 1


def is_column_major(matrix: Tensor) -> bool:
    return matrix.stride(0) == 1 and not has_dense_rows(matrix)


def by_rows(tensor: Tensor, gpu: torch.device) -> Tensor:
    matrix = flatten(tensor if tensor.is_cuda else tensor.to(gpu))
    return matrix if has_dense_rows(matrix) else matrix.contiguous()


def stack_by_rows(tensor: Tensor, gpu: torch.device) -> Tensor:
    stack = tensor if tensor.is_cuda else tensor.to(gpu)
    return stack if has_dense_rows(stack) else stack.contiguous()


def by_columns(tensor: Tensor, gpu: torch.device) -> Tensor:
    return by_rows(flatten(tensor).t(), gpu).t()


def either_way(tensor: Tensor, gpu: torch.device) -> Tensor:
    matrix = flatten(tensor)
    return by_columns(matrix, gpu) if is_column_major(matrix) else by_rows(matrix, gpu)


@contextmanager
def writing(out: Tensor, gpu: torch.device, any_order: bool = False) -> Iterator[Tensor]:
    """Lends a kernel `out` itself if it can write there, or else a matrix to copy back from."""
    matrix = flatten(out)
    usable = has_dense_rows(matrix) or (any_order and is_column_major(matrix))
    if usable and matrix.device == gpu and matrix.data_ptr() == out.data_ptr():
        yield matrix
    else:
        scratch = torch.empty(matrix.shape, dtype=out.dtype, device=gpu)
        yield scratch
        out.copy_(scratch.view(out.shape))


@contextmanager
def updating(tensor: Tensor, gpu: torch.device) -> Iterator[Tensor]:
    """The same for a tensor that the kernel reads as well."""
    matrix = by_rows(tensor, gpu)
    yield matrix
    if matrix.data_ptr() != tensor.data_ptr():
        tensor.copy_(matrix.reshape(tensor.shape))
