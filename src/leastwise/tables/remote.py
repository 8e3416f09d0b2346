"""Tables whose rows stay on a Dask cluster."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from leastwise.base.errors import UnavailableError
from leastwise.tables.table import Table


def stays_remote() -> UnavailableError:
    return UnavailableError(
        "This needs the rows themselves, which stay on the cluster. Fit without the cluster, or fit a part of the data."
    )


class Remote(Table):
    """`partitions` gives, for some columns, a frame or a function that opens a table for each part of the rows."""

    may_be_large = is_remote = True

    def __init__(self, head: Table, partitions: Callable[[Sequence[str]], Sequence[Any]], path: str | None) -> None:
        self._head = head
        self.partitions = partitions
        self.path = path
        self.names = head.names
        self.implicit = head.implicit

    @property
    def head(self) -> Table:
        return self._head

    @property
    def length(self) -> int:  # type: ignore[override]
        raise stays_remote()

    def column(self, name: str, as_text: bool = False) -> NoReturn:
        raise stays_remote()

    def spelt(self, name: str) -> NoReturn:
        raise stays_remote()

    def key_type(self, name: str) -> Any:
        return self._head.key_type(name)
