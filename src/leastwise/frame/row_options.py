"""The options that say which rows count, and how much."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.columns import Column
from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.base.text import listed, say
from leastwise.formula.parser import parse_over
from leastwise.formula.tree import Name, Node, Number, names, render
from leastwise.frame.arguments import PerRow, RowArguments
from leastwise.tables.series import is_pandas
from leastwise.tables.table import Table


@dataclass(frozen=True)
class Weighting:
    """Relative weights (1/variance), or known standard deviations."""

    kind: Literal["weights", "sd"]
    node: Node
    label: str | None = None  # for an expression too long to show

    @property
    def text(self) -> str:
        return self.label or render(self.node)

    def roots(self, values: Floats) -> Floats:
        """The square roots of the weights, given the values of `node`."""
        with np.errstate(all="ignore"):
            return np.sqrt(values) if self.kind == "weights" else 1.0 / values


@dataclass(frozen=True)
class RowOptions:
    """`exclude` holds row numbers, counted from 1. A row must have a `cluster`, and a value in each of `required`.

    `extras` are further numbers for each row, such as the uncertainty of x, by the name of their option.
    """

    weighting: Weighting | None = None
    where: Node | None = None
    exclude: tuple[int, ...] = ()
    cluster: str | None = None
    required: tuple[str, ...] = ()
    extras: tuple[tuple[str, Node], ...] = ()

    @property
    def has_known_sd(self) -> bool:
        return self.weighting is not None and self.weighting.kind == "sd"

    @property
    def computed(self) -> tuple[str, ...]:
        """The columns that the weights and the condition read."""
        return names(*self.weight_nodes, *([self.where] if self.where else []))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns whose values are only told apart."""
        return (self.cluster, *self.required) if self.cluster else self.required

    @property
    def columns(self) -> tuple[str, ...]:
        return self.computed + self.labels

    @property
    def weight_nodes(self) -> tuple[Node, ...]:
        return (*([self.weighting.node] if self.weighting else []), *(node for _, node in self.extras))


NO_OPTIONS = RowOptions()


def array_name(option: str) -> str:
    """The name of the column that stands for an array passed as an option."""
    return f"<{option}>"


def per_row(option: str, value: PerRow, table: Table, arrays: dict[str, Column]) -> Node:
    """An option with a value for each row: a column, an expression, one number, or an array, which joins `arrays`."""
    if isinstance(value, str):
        return parse_over(value, table.names)
    if isinstance(value, Real):
        return Number(float(value))
    name = array_name(option)
    arrays[name] = table.beside(name, value)
    return Name(name)


def row_options(table: Table, given: RowArguments) -> tuple[RowOptions, dict[str, Column]]:
    """What the options mean for this table, and the arrays among them as columns."""
    arrays: dict[str, Column] = {}
    if given.is_empty:
        return NO_OPTIONS, arrays
    if given.weights is not None and given.sd is not None:
        raise OptionError("Give either weights (relative) or sd (known standard deviations), not both.")
    weighting = None
    if given.weights is not None:
        weighting = Weighting("weights", per_row("weights", given.weights, table, arrays))
    elif given.sd is not None:
        weighting = Weighting("sd", per_row("sd", given.sd, table, arrays))
    where = None if given.where is None else per_row("where", given.where, table, arrays)
    cluster = None if given.cluster is None else label_column("cluster", given.cluster, table, arrays)
    exclude = excluded_rows(given.exclude, table.length)
    extras = tuple((name, per_row(name, value, table, arrays)) for name, value in given.extras)
    return RowOptions(weighting, where, exclude, cluster, extras=extras), arrays


def label_column(option: str, value: PerRow, table: Table, arrays: dict[str, Column]) -> str:
    """An option that sorts the rows into groups: a column, or an array, which joins `arrays`."""
    if isinstance(value, str):
        return find_column(value, table.names)
    name = array_name(option)
    arrays[name] = table.beside(name, value, as_text=True)
    return name


def excluded_rows(exclude: Any, length: int) -> tuple[int, ...]:
    if exclude is None:
        return ()
    if is_pandas(exclude, "Index") and len(exclude):
        raise OptionError(
            "exclude takes row numbers, counted from 1, but a pandas Index holds labels. To leave out the rows with "
            "these labels, give where=~data.index.isin(labels)."
        )
    numbers = list(exclude) if np.iterable(exclude) and not isinstance(exclude, str) else [exclude]
    for number in numbers:
        if isinstance(number, bool) or not isinstance(number, Integral) or not 1 <= int(number) <= length:
            raise OptionError(
                "exclude takes row numbers from 1 to {length}, not {number}. For a condition, use where.",
                length=length,
                number=repr(number) if isinstance(number, str) else str(number),
            )
    return tuple(sorted({int(number) for number in numbers}))


def given_again(table: Table, options: RowOptions, values: dict[str, Any]) -> dict[str, Column]:
    """The options of a saved fit that were arrays, and so were not saved, as columns."""
    excluded_rows(options.exclude, table.length)
    wanted = {name[1:-1] for name in options.columns if name == array_name(name[1:-1]) and name not in table.names}
    if wanted != set(values):
        raise OptionError(
            "Beside the data, with_data needs exactly those options that were arrays: {wanted}.",
            wanted=listed(sorted(wanted)) or say("none"),
        )
    return {
        array_name(option): table.beside(array_name(option), array, option == "cluster")
        for option, array in values.items()
    }
