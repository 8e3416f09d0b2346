"""The kernels under Numba. Importing this module is what costs half a second; each kernel compiles on first use."""

import inspect
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from leastwise.base.arrays import Array, Inputs, Ints
from leastwise.base.waiting import announce_compiling
from leastwise.kernels import blocks, groups, hashing, inversions, lanes, matrices, native, portable, scatter, twofloat

_MODULES = (twofloat, matrices, portable, blocks, native)
_SOURCES = [Path(inspect.getfile(module)) for module in (*_MODULES, lanes, inversions, groups, scatter, hashing)]
# Numba's cache notices changes only to the file of the function called, so the others go into the function's name.
_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_OPTIONS = {"error_model": "numpy"}


class _Announcer(event.Listener):
    """Numba reports only what it must compile, and not what it finds in its cache."""

    def on_start(self, _: object) -> None:
        announce_compiling()

    def on_end(self, _: object) -> None:
        pass


def _allow_calls(function: Callable[..., Any]) -> None:
    """Let compiled code call a plain function, or in its place the twin of the same name in `native`."""
    twin = getattr(native, function.__name__, function)
    overload(function, strict=False, jit_options={**_OPTIONS, "forceinline": True})(lambda *arguments: twin)


def _compile(function: Any) -> Callable[..., Any]:
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{_DIGEST:08x}"
    try:
        return numba.njit(renamed, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # there is nowhere to write a cache
        return numba.njit(renamed, nogil=True, **_OPTIONS)


for _module in _MODULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            _allow_calls(_function)

event.register("numba:compile", _Announcer())
accumulate = _compile(blocks.accumulate)
project = _compile(blocks.project)
accumulate_groups = _compile(scatter.accumulate_groups)
project_groups = _compile(groups.project_groups)
number_values = _compile(hashing.number_values)
multiply_into = _compile(matrices.multiply_into)
count_inversions = _compile(inversions.count_inversions)
list_inversions = _compile(inversions.list_inversions)
orthogonalise = _compile(matrices.orthogonalise)


def locate(inputs: Inputs) -> tuple[Inputs, Ints]:
    """Describe arrays as `native.load_input` reads them. The caller must keep the arrays returned alive."""
    kinds = native.KINDS
    if isinstance(inputs, np.ndarray):
        start, (step, stride) = inputs.ctypes.data, inputs.strides
        return inputs, _offsets(len(inputs), step, stride) + np.array((start, 0, 0))
    readable = [array if array.dtype in kinds else array.astype(_nearest_kind(array)) for array in inputs]
    return readable, np.array([(array.ctypes.data, array.strides[0], kinds[array.dtype]) for array in readable])


@lru_cache(maxsize=64)
def _offsets(count: int, step: int, stride: int) -> Ints:
    return np.array([(row * step, stride, native.KINDS[np.dtype(np.float64)]) for row in range(count)])


def _nearest_kind(array: Array) -> Any:
    return np.int64 if np.can_cast(array.dtype, np.int64) else np.float64
