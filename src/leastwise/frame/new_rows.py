"""The rows at which a fit is asked to predict."""

from collections.abc import Sequence

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.columns import Column
from leastwise.base.errors import OptionError
from leastwise.base.names import match
from leastwise.formula.design import Variable
from leastwise.formula.tree import names
from leastwise.frame.arguments import PerRow, RowArguments
from leastwise.frame.building import predictor_frame, replay
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import NO_OPTIONS, RowOptions, Weighting, row_options
from leastwise.tables.table import Table


def new_rows(
    table: Table,
    predictors: Sequence[Variable],
    fitted: Weighting | None,
    weights: PerRow | None,
    sd: PerRow | None,
    required: tuple[str, ...] = (),
) -> tuple[ModelFrame, Floats]:
    """The frame, and for each kept row its standard deviation relative to a reading of weight 1 (NaN if unknown)."""
    frame = predictor_frame(table, predictors, RowOptions(required=required) if required else NO_OPTIONS)
    options, arrays = row_options(table, RowArguments(weights, sd))
    given = options.weighting
    if given and given.kind != (fitted.kind if fitted else "weights"):
        raise OptionError(
            "This fit was not made with {given}, so a new reading takes {wanted}.",
            given=given.kind,
            wanted=fitted.kind if fitted else "weights",
        )
    if given is None and fitted is None:
        return frame, np.ones(1)
    if given is None and fitted and all(match(name, table.names) for name in names(fitted.node)):
        given = fitted
    deviations = _deviations(table, given, arrays, given is fitted) if given else np.full(table.length, np.nan)
    return frame, frame.kept(deviations)


def _deviations(table: Table, weighting: Weighting, arrays: dict[str, Column], inherited: bool) -> Floats:
    """The fit's own rule may give no weight at a new row, as 1/x^2 does at 0; the deviation is then unknown."""
    weighed = replay(table, (), RowOptions(weighting), arrays, lenient=inherited)
    deviations = np.full(table.length, np.nan)
    roots = weighed.root_weights()
    assert roots is not None
    deviations[weighed.indices()] = 1 / roots
    return deviations
