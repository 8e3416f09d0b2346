"""All that is used of Numba beyond its public interface. `tests/kernels/test_numba.py` tries each piece.

`context` and `builder` are those that Numba hands to an intrinsic's code generator.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, event


def item_pointer(context: Any, builder: Any, array_type: Any, array: Any, indices: Any) -> Any:
    """A pointer to an array's element."""
    parts = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, parts, indices)


def llvm_type(context: Any, numba_type: Any) -> Any:
    return context.get_value_type(numba_type)


def on_compiling(tell: Callable[[], None]) -> None:
    """Have `tell` called whenever Numba must compile something, and not when it finds it in its cache."""

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            tell()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
