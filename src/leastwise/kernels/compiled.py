"""The kernels under Numba. Importing this module is what costs half a second; each kernel compiles on first use."""

import inspect
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from leastwise.base.arrays import Array, Inputs, Ints
from leastwise.base.waiting import announce_compiling
from leastwise.kernels import (
    blocks,
    groups,
    hashing,
    inversions,
    lanes,
    matrices,
    native,
    numba_internals,
    portable,
    scatter,
    twofloat,
)

_MODULES = (twofloat, matrices, portable, blocks, native)
_SOURCES = [
    Path(inspect.getfile(module))
    for module in (*_MODULES, lanes, numba_internals, inversions, groups, scatter, hashing)
]
# Numba's cache notices changes only to the file of the function called, so the others go into the function's name.
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_OPTIONS: Mapping[str, Any] = frozendict(error_model="numpy")
IS_ENABLED = not numba.config.DISABLE_JIT


def _allow_calls(function: Callable[..., Any]) -> None:
    """Let compiled code call a plain function, or in its place the twin of the same name in `native`."""
    twin = getattr(native, function.__name__, function)
    overload(function, strict=False, jit_options={**_OPTIONS, "forceinline": True})(lambda *arguments: twin)


class _Kernel:
    """A function that is compiled on first use. A cache that is damaged, or cannot be written, costs only time."""

    def __init__(self, function: Any) -> None:
        self._function = FunctionType(function.__code__, function.__globals__)
        self._function.__qualname__ = f"{function.__name__}_{_CHECKSUM:08x}"
        self._compiled = self._compile(cache=True)

    def _compile(self, *, cache: bool) -> Any:
        try:
            return numba.njit(self._function, nogil=True, cache=cache, **_OPTIONS)
        except RuntimeError:  # there is nowhere to write a cache
            return numba.njit(self._function, nogil=True, **_OPTIONS)

    def __call__(self, *arguments: Any) -> Any:
        for may_cache_again in (True, False):
            try:
                return self._compiled(*arguments)
            except MemoryError:
                raise
            except Exception:  # unpickling can raise anything; an error of the kernel's own comes again at the end
                self._discard_cache(self._compiled.stats.cache_path)
                self._compiled = self._compile(cache=may_cache_again)
        return self._compiled(*arguments)

    def _discard_cache(self, folder: str | None) -> None:
        for path in Path(folder).glob(f"*.{self._function.__qualname__}-*.nb[ic]") if folder else ():
            with suppress(OSError):
                path.unlink()


for _module in _MODULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            _allow_calls(_function)

numba_internals.on_compiling(announce_compiling)
accumulate = _Kernel(blocks.accumulate)
project = _Kernel(blocks.project)
accumulate_groups = _Kernel(scatter.accumulate_groups)
project_groups = _Kernel(groups.project_groups)
number_values = _Kernel(hashing.number_values)
multiply_into = _Kernel(matrices.multiply_into)
count_inversions = _Kernel(inversions.count_inversions)
list_inversions = _Kernel(inversions.list_inversions)
orthogonalise = _Kernel(matrices.orthogonalise)


def locate(inputs: Inputs) -> tuple[Inputs, Ints]:
    """The arrays to be kept alive, and their addresses as `native.load_input` reads them."""
    kinds = native.KINDS
    if isinstance(inputs, np.ndarray):
        start = inputs.ctypes.data
        step, stride = inputs.strides
        return inputs, _offsets(len(inputs), step, stride) + np.array((start, 0, 0))
    readable = [array if array.dtype in kinds else array.astype(_nearest_kind(array)) for array in inputs]
    return readable, np.array([(array.ctypes.data, array.strides[0], kinds[array.dtype]) for array in readable])


@lru_cache(maxsize=64)
def _offsets(count: int, step: int, stride: int) -> Ints:
    return np.array([(row * step, stride, native.KINDS[np.dtype(np.float64)]) for row in range(count)])


def _nearest_kind(array: Array) -> Any:
    return np.int64 if np.can_cast(array.dtype, np.int64) else np.float64
