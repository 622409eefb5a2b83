"""Python's half of binding.cpp: the same types, and how a call reaches the right stream."""

from __future__ import annotations

import ctypes
import struct
import sys
import threading
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_uint8
from pathlib import Path

import torch
from torch import Tensor

FUNCTIONS = (
    "linear",
    "linear_fp8",
    "quantize",
    "rmsnorm",
    "rmsnorm_quantize",
    "grouped_gemm",
    "grouped_gemm_fp8",
)
GATES = (None, "silu", "gelu_tanh")
DTYPES = (
    None,
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float8_e4m3fn,
    torch.float8_e4m3fnuz,
    torch.int32,
)
MOST_OPERANDS = 7
REFUSED = -1


class Layout(ctypes.Structure):
    _fields_ = (
        ("rows", c_int64),
        ("cols", c_int64),
        ("stride", c_int64),
        ("column_major", c_bool),
        ("dtype", c_uint8),
        ("count", c_int64),
        ("step", c_int64),
    )


class Request(ctypes.Structure):
    _fields_ = (
        ("operands", Layout * MOST_OPERANDS),
        ("device", c_int),
        ("function", c_uint8),
        ("pdl", c_bool),
        ("in_place", c_bool),
        ("gate", c_uint8),
        ("precise", c_bool),
        ("weight_blocks", c_bool),
        ("eps", c_float),
        ("weight_offset", c_float),
    )


# For each number of operands: the stream, the workspace, its size, and the operands' addresses.
ADDRESSES = [struct.Struct(f"{3 + n}Q{8 * (MOST_OPERANDS - n)}x") for n in range(MOST_OPERANDS + 1)]


def load() -> ctypes.CDLL:
    # After `pip install -e`, the package is in two folders.
    folders = sys.modules["kernel_ladder"].__path__
    found = [path for folder in folders for path in Path(folder).glob("libladder_binding.so")]
    if not found:
        raise ImportError(f"{folders[0]} holds only the sources. Build them with `pip install .`")
    library = ctypes.CDLL(str(found[0]))
    # Both arguments are `bytes`, which ctypes passes as pointers. `argtypes` would only cost time.
    library.ladder_submit.restype = c_int64
    library.ladder_message.restype = c_char_p
    return library


library = load()
ladder_submit = library.ladder_submit

# The code that torch.compile generates calls these too. Their public twins take several times as
# long. A PyTorch without CUDA lacks the first two, and never gets as far as calling them.
current_device = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)
current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", torch.cuda.current_stream)
empty_on_current_device = torch._C._dynamo.guards._empty_strided_cuda  # type: ignore[attr-defined]


class Latest(threading.local):
    """The GPU, the request and the addresses of this thread's latest launch."""

    launch: tuple[torch.device, bytes, list[int]]


latest = Latest()


def layout(matrix: Tensor | None, column_major: bool = False) -> Layout:
    """Describes a matrix whose rows are dense, or else whose columns are, or a stack of them."""
    if matrix is None:
        return Layout()
    rows, cols = matrix.shape[-2:]
    lines, length = (cols, rows) if column_major else (rows, cols)
    # PyTorch leaves the stride of a dimension of size 1 arbitrary.
    stride = matrix.stride(-1 if column_major else -2) if lines > 1 else length
    stack = (len(matrix), matrix.stride(0)) if matrix.dim() == 3 else ()
    return Layout(rows, cols, stride, column_major, DTYPES.index(matrix.dtype), *stack)


def gpu_for(device: torch.device) -> torch.device:
    if device.type == "cuda":
        return device
    if device.type != "cpu":
        raise ValueError(f"expected tensors on an NVIDIA GPU or the CPU, but got {device}")
    if not torch.cuda.is_available():
        raise RuntimeError(
            "kernel_ladder copies CPU tensors to an NVIDIA GPU, but PyTorch finds none. "
            "Check nvidia-smi, and that this PyTorch was built for CUDA"
        )
    return torch.device("cuda", torch.cuda.current_device())


def submit(gpu: torch.device, request: bytes, addresses: list[int]) -> None:
    """Queues a kernel on the current stream. It takes one C call, unless it wants a workspace."""
    stream, pack = current_stream(gpu.index), ADDRESSES[len(addresses)].pack
    answer = ladder_submit(request, pack(stream, 0, 0, *addresses))
    if answer == 0:
        return
    if answer > 0:
        workspace = torch.empty(answer, dtype=torch.uint8, device=gpu)
        answer = ladder_submit(request, pack(stream, workspace.data_ptr(), answer, *addresses))
    if answer == REFUSED:
        raise ValueError(f"kernel_ladder: {library.ladder_message().decode()}")
    if answer != 0:
        message = library.ladder_message().decode()
        raise RuntimeError(f"kernel_ladder on {torch.cuda.get_device_name(gpu)}: {message}")


def launch(
    function: str,
    gpu: torch.device,
    *matrices: Tensor | None,
    columns: Sequence[bool] = (),
    **options: float,
) -> None:
    """Runs a function of binding.cpp. `columns` marks the matrices that are column-major."""
    request = Request(device=gpu.index or 0, function=FUNCTIONS.index(function), **options)
    for place, matrix in enumerate(matrices):
        request.operands[place] = layout(matrix, place < len(columns) and columns[place])
    addresses = [matrix.data_ptr() for matrix in matrices if matrix is not None]
    latest.launch = (gpu, bytes(request), addresses)
    submit(*latest.launch)
