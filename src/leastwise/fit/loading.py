"""Opening saved models."""

from functools import partial
from typing import Any

from leastwise.fit import registry
from leastwise.fit.saving.model_file import read_model
from leastwise.tables.threads import require_polars
from leastwise.tables.writing import PathLike


def load(path: PathLike) -> Any:
    """Open a fit that `save` or `--save` wrote. It has no rows, so its per-row methods need `data=`.

    >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).save("line.json")
    >>> load("line.json").equation
    'y = 1.15 + 1.94*x'
    """
    require_polars()
    return read_model(path, {name: partial(_opened, name) for name in registry.SAVED})


def _opened(name: str, saved: Any) -> object:
    codec = registry.codec(name)
    return codec.result(codec.restore(saved))
