"""Start values, fixed values and bounds, as users give them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from leastwise.base.errors import OptionError
from leastwise.base.names import one_of
from leastwise.models.curve.optimum import Task


@dataclass(frozen=True)
class Constraints:
    start: Any = None
    fixed: Any = None
    bounds: Any = None

    def __post_init__(self) -> None:
        for option, values in self._by_option.items():
            if values is not None and not isinstance(values, Mapping):
                raise OptionError("{option} must be a dict, with the parameters' names as its keys.", option=option)

    @property
    def _by_option(self) -> dict[str, Any]:
        return {"start": self.start, "fixed": self.fixed, "bounds": self.bounds}

    @property
    def names(self) -> frozenset[str]:
        return frozenset(str(name) for values in self._by_option.values() for name in values or ())

    def applied(self, task: Task) -> Task:
        if not self.names:
            return task
        parameters = task.curve.parameters

        def entries(values: Any) -> Iterator[tuple[int, str, Any]]:
            for name, value in (values or {}).items():
                yield (
                    parameters.index(name if name in parameters else one_of("parameter", name, parameters)),
                    name,
                    value,
                )

        start = task.start.copy()
        fixed = task.fixed.copy()
        bounds = np.repeat([[-inf], [inf]], len(parameters), 1)
        for index, name, value in entries(self.start):
            start[index] = np.nan if value is None else _number(name, value)
        for index, name, value in entries(self.fixed):
            start[index] = _number(name, value)
            fixed[index] = True
        for index, name, pair in entries(self.bounds):
            is_pair = isinstance(pair, tuple | list) and len(pair) == 2
            if is_pair and all(limit is None or isinstance(limit, Real) for limit in pair):
                bounds[:, index] = [
                    end if limit is None else limit for limit, end in zip(pair, (-inf, inf), strict=True)
                ]
            else:
                bounds[:, index] = np.nan
            if not bounds[0, index] < bounds[1, index]:
                raise OptionError("The bounds of '{name}' must be a lower and a higher number, or None.", name=name)
            if start[index] < bounds[0, index] or start[index] > bounds[1, index]:
                raise OptionError("The value given for '{name}' is outside its bounds.", name=name)
        if fixed.all():
            raise OptionError("Every parameter is fixed, so there is nothing to fit.")
        return replace(task, start=start, fixed=fixed, bounds=bounds if self.bounds else None)


def _number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise OptionError("The value of '{name}' must be a finite number, not {value}.", name=name, value=repr(value))
    return float(value)
