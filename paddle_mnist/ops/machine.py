"""Settings of the thread pools and the memory allocator that speed up work on the CPU."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

from threadpoolctl import ThreadpoolController

from paddle_mnist.runtime import core_count

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.

# Paddle cannot be asked for its thread count, so nested blocks keep it here.
_paddle_threads = [int(os.environ.get("OMP_NUM_THREADS", 1))]


@contextmanager
def cores_given_to(owner: Literal["kernels", "paddle"]) -> Iterator[None]:
    """Idle BLAS threads spin on their cores, so only one pool of threads gets more than one."""
    import paddle

    prepare_process()
    _paddle_threads.append(core_count() if owner == "paddle" else 1)
    paddle.base.core.set_num_threads(_paddle_threads[-1])
    try:
        with _blas_libraries().limit(limits=1):
            yield
    finally:
        _paddle_threads.pop()
        paddle.base.core.set_num_threads(_paddle_threads[-1])


@cache
def _blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def prepare_process() -> None:
    """Settings that last for the process. The earlier they are made, the more they help."""
    if platform.system() != "Linux" or platform.libc_ver()[0] != "glibc":
        return
    # Otherwise each step's large buffers go back to the system, to be mapped and zeroed again.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 << 20)
    mallopt(M_TRIM_THRESHOLD, 512 << 20)
    mallopt(M_ARENA_MAX, 1)
    # Paddle's MKL leaves AVX2 unused on AMD processors, unless told before its first product.
    processor = Path("/proc/cpuinfo").read_text()
    if "AuthenticAMD" in processor and " avx2 " in processor:
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "5")


def release_memory() -> None:
    """Give freed memory back to the system, which `prepare_process` otherwise puts off."""
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
