"""Whether two elements lie at one address, as slices, `expand` and `as_strided` can arrange."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor


def repeated(offsets: int, count: int, stride: int) -> int:
    """The union of `count` copies of a set of offsets, `stride` apart. Each offset is a bit."""
    copies = 1
    while copies < count:
        more = min(copies, count - copies)
        offsets |= offsets << (more * stride)
        copies += more
    return offsets


def overlaps_itself(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """The exact answer, so dimensions that interleave without meeting count as separate."""
    if 0 in shape:
        return False
    dimensions = sorted((stride, size) for stride, size in zip(strides, shape) if size > 1)
    # In a slice or a permutation of a dense tensor, each stride steps over all the smaller ones.
    span, interleaved = 1, 0
    for count, (stride, size) in enumerate(dimensions, 1):
        if stride < span:
            interleaved = count
        span += stride * (size - 1)

    offsets = 1
    for stride, size in dimensions[:interleaved]:
        later = repeated(offsets, size - 1, stride) << stride
        if offsets & later:
            return True
        offsets |= later
    return False


def overlap(first: Tensor, second: Tensor) -> bool:
    """Whether two tensors of one dtype share an element. The answer is exact here too."""
    if first.device != second.device or first.numel() == 0 or second.numel() == 0:
        return False
    first, second = sorted((first, second), key=Tensor.data_ptr)
    distance = (second.data_ptr() - first.data_ptr()) // first.element_size()
    if distance > sum(stride * (size - 1) for stride, size in zip(first.stride(), first.shape)):
        return False
    offsets = [1, 1 << distance]
    for place, tensor in enumerate((first, second)):
        for stride, size in sorted(zip(tensor.stride(), tensor.shape)):
            offsets[place] = repeated(offsets[place], size, stride)
    return bool(offsets[0] & offsets[1])
