"""Python's half of binding.cpp: the same types, and how a call reaches the right stream."""

from __future__ import annotations

import ctypes
import sys
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_uint8, c_void_p
from pathlib import Path

import torch
from torch import Tensor

DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float8_e4m3fn, torch.float8_e4m3fnuz)
OK, REFUSED = 0, 1


class View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("cols", c_int64),
        ("stride", c_int64),
        ("column_major", c_bool),
        ("dtype", c_uint8),
    )


class Queue(ctypes.Structure):
    _fields_ = (
        ("device", c_int),
        ("stream", c_void_p),
        ("pdl", c_bool),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
    )


class Status(ctypes.Structure):
    _fields_ = (("code", c_uint8), ("message", c_char_p), ("wanted_bytes", c_size_t))


def load() -> ctypes.CDLL:
    # After `pip install -e`, the package is in two folders.
    folders = sys.modules["kernel_ladder"].__path__
    found = [path for folder in folders for path in Path(folder).glob("libladder_binding.so")]
    if not found:
        raise ImportError(f"{folders[0]} holds only the sources. Build them with `pip install .`")
    library = ctypes.CDLL(str(found[0]))
    view = POINTER(View)
    for function, arguments in (
        (library.ladder_gemm, [view] * 3),
        (library.ladder_gemm_fp8, [*[view] * 5, c_bool]),
        (library.ladder_quantize, [*[view] * 3, c_bool]),
        (library.ladder_add_rmsnorm, [*[view] * 3, c_float, view, view]),
    ):
        function.argtypes = [POINTER(Queue), *arguments]
        function.restype = Status
    return library


library = load()


def view(matrix: Tensor, column_major: bool = False) -> View:
    """Describes a matrix whose rows are dense, or else whose columns are."""
    rows, cols = matrix.shape
    lines, length = (cols, rows) if column_major else (rows, cols)
    # PyTorch leaves the stride of a dimension of size 1 arbitrary.
    stride = matrix.stride(int(column_major)) if lines > 1 else length
    return View(matrix.data_ptr(), rows, cols, stride, column_major, DTYPES.index(matrix.dtype))


def gpu_for(tensor: Tensor) -> torch.device:
    if tensor.is_cuda:
        return tensor.device
    if not tensor.is_cpu:
        raise ValueError(f"expected tensors on an NVIDIA GPU or the CPU, but got {tensor.device}")
    if not torch.cuda.is_available():
        raise RuntimeError(
            "kernel_ladder copies CPU tensors to an NVIDIA GPU, but PyTorch finds none. "
            "Check nvidia-smi, and that this PyTorch was built for CUDA"
        )
    return torch.device("cuda", torch.cuda.current_device())


def launch(name: str, gpu: torch.device, *arguments: object, pdl: bool = False) -> None:
    queue = Queue(gpu.index, torch.cuda.current_stream(gpu.index).cuda_stream, pdl)
    function = getattr(library, f"ladder_{name}")
    status = function(queue, *arguments)
    if status.wanted_bytes:
        workspace = torch.empty(status.wanted_bytes, dtype=torch.uint8, device=gpu)
        queue.workspace, queue.workspace_bytes = workspace.data_ptr(), status.wanted_bytes
        status = function(queue, *arguments)
    if status.code == REFUSED:
        raise ValueError(f"{name}: {status.message.decode()}")
    if status.code != OK:
        raise RuntimeError(
            f"{name} on {torch.cuda.get_device_name(gpu)}: {status.message.decode()}"
        )
