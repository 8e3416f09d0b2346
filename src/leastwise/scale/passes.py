"""Passes over a table that is read in batches, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from leastwise.base.text import say
from leastwise.scale.cluster import reduce_on_cluster
from leastwise.scale.progress import progress_bar
from leastwise.tables.files.several import require_columns, within
from leastwise.tables.remote import Remote, stays_remote
from leastwise.tables.sources import open_table
from leastwise.tables.table import Table


def _itself[Result](value: Result) -> Result:
    return value


@dataclass(frozen=True)
class Passes:
    source: Callable[[], Table]
    wanted: Sequence[str]
    as_text: frozenset[str]

    @classmethod
    def over(cls, table: Table, wanted: Sequence[str], as_text: frozenset[str]) -> Passes:
        return cls(partial(_itself, table), wanted, as_text)

    def for_later(self) -> Passes:
        """The same passes, holding no open file, so that a fit can be pickled, and shared among threads."""
        return replace(self, source=self.source().reopen or self.source)

    def map[Result](self, work: Callable[[Table], Result]) -> Iterator[Result]:
        return self._map(self.source(), work)

    def _map[Result](self, table: Table, work: Callable[[Table], Result]) -> Iterator[Result]:
        if table.is_remote:
            raise stays_remote()
        count = 0
        batches = table.batches(self.wanted, self.as_text)
        with progress_bar() as show, closing(batches):  # type: ignore[type-var]
            for batch in batches:
                batch.start = count
                count += batch.length
                with within(batch.path):
                    result = work(batch)
                yield result
                show(count, batch.done)

    def fold[Result](
        self,
        work: Callable[[Table], Result],
        merge: Callable[[Result, Result], Result],
        finish: Callable[[Result], Any] = _itself,
    ) -> Any:
        """What `finish` makes of the batches' merged results. On a cluster, only that comes back."""
        table = self.source()
        if not isinstance(table, Remote):
            return finish(reduce(merge, self._map(table, work)))
        of_part = partial(_fold_part, self.wanted, self.as_text, work, merge)
        return reduce_on_cluster(table.partitions(self.wanted), of_part, merge, finish)


def _fold_part(wanted: Sequence[str], as_text: frozenset[str], work: Any, merge: Any, number: int, part: Any) -> Any:
    table = part() if callable(part) else open_table(part)
    require_columns(table, wanted)
    with within(table.path or say("partition {number}", number=number)):
        return Passes.over(table, wanted, as_text).fold(work, merge)
