"""How a Python test says that it needs a GPU. It asks the driver, and imports no PyTorch.

Without a GPU the test is skipped, or fails if KERNEL_LADDER_REQUIRE_GPU is set. With the wrong
architecture or too few GPUs it is always skipped. After a CUDA error it always fails.
"""

import ctypes
import os
import unittest

SETTING = "KERNEL_LADDER_REQUIRE_GPU"
# These numbers are those of cuda.h.
STUB_LIBRARY, NO_DEVICE = 34, 100
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


def gpu_is_required():
    return os.environ.get(SETTING, "") not in ("", "0")


def no_gpu(reason):
    """Skips the test for want of a GPU, or fails it if one is required."""
    if gpu_is_required():
        raise AssertionError(f"{SETTING} is set, but {reason}")
    raise unittest.SkipTest(f"needs a GPU, but {reason}")


def architectures():
    """Each GPU's architecture, such as 90 for sm_90."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []

    def require(status):
        if status != 0:
            raise AssertionError(f"CUDA error {status} while looking for a GPU")

    def ask(function, *arguments):
        answer = ctypes.c_int()
        require(function(ctypes.pointer(answer), *arguments))
        return answer.value

    if (status := driver.cuInit(0)) in (STUB_LIBRARY, NO_DEVICE):
        return []
    require(status)
    devices = [ask(driver.cuDeviceGet, index) for index in range(ask(driver.cuDeviceGetCount))]
    return [
        10 * ask(driver.cuDeviceGetAttribute, CAPABILITY_MAJOR, device)
        + ask(driver.cuDeviceGetAttribute, CAPABILITY_MINOR, device)
        for device in devices
    ]


def need_gpu(oldest=0, newest=None, count=1):
    """Goes on only if there are `count` GPUs, and the first one's architecture is in this range.

    Call it in a test, in setUp or setUpClass, or at the top of a module.
    """
    found = architectures()
    if not found:
        no_gpu("there is no NVIDIA GPU or no driver")
    if not oldest <= found[0] <= (newest or found[0]):
        raise unittest.SkipTest(f"needs sm_{newest or oldest}, not sm_{found[0]}")
    if len(found) < count:
        raise unittest.SkipTest(f"needs {count} GPUs")


def need_gpu_found_by(process):
    """After need_gpu, a program still exits 77 if its CUDA runtime is too new for the driver."""
    if process.returncode == 77:
        no_gpu(f"{process.args[0]} cannot use this one: {process.stderr}")
