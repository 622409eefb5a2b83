"""Whether two elements of a tensor lie at one address, as `expand` and `as_strided` can arrange."""

from __future__ import annotations

from collections.abc import Sequence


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
