"""The saved forms of a curve, a straightened curve, and the curves of groups."""

from typing import Annotated, Literal, Self

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.groups.results import STATUSES, GroupResults
from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Form, Mark, copied
from leastwise.fit.saving.parts import ModelForm, require_arithmetic, require_spread_of
from leastwise.fit.saving.ranges import FINITE, LARGEST, Ranges, Scaled, Within, require, require_rows, require_shape
from leastwise.fit.saving.values import GroupKeys
from leastwise.formula.curve_formula import input_name
from leastwise.formula.tree import Node, names
from leastwise.models.curve import group_fitter
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.fit import CurveFit, LinearisedFit
from leastwise.models.curve.groups_record import CurveGroupsModel
from leastwise.models.curve.model import CurveModel
from leastwise.models.curve.record import FittedCurve, StraightenedCurve
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.models.linear.stored import SavedLeastSquares
from leastwise.solve.linear_model import Spread
from leastwise.solve.nonlinear.expression import Curve
from leastwise.solve.sums import Sums


class SavedCurve(ModelForm[CurveModel]):
    shape: str | None
    expression: Node
    parameters: tuple[str, ...]
    theta: Annotated[Floats, FINITE]
    held: Mask
    bounds: Floats | None
    influences: Annotated[Floats, FINITE]
    unseen: Scaled
    units: Annotated[Floats, Within(0, LARGEST)]
    ranges: Ranges
    sums: Sums
    spread: Spread
    is_relative: bool

    @classmethod
    def of(cls, record: CurveModel) -> Self:
        return copied(cls, record, expression=record.curve.node, parameters=record.curve.parameters)

    def restored(self) -> CurveModel:
        curve = Curve(self.expression, self.parameters, len(self.variables) - 1)
        count = len(self.parameters)
        require(curve.width > 0 and self.shape in (None, *CATALOGUE))
        require_arithmetic(curve.node, [*self.parameters, *map(input_name, range(curve.width))])
        require(self.sums.rank <= count == len(set(self.parameters)))
        for vector in (self.theta, self.held, self.units):
            require_shape(vector, count)
        require(self.bounds is None or self.bounds.shape == (2, count))
        require_shape(self.influences, count, self.sums.rank)
        require_rows(self.unseen, count)
        require_shape(self.ranges, 2, len(self.variables))
        require_spread_of(self.spread, self.sums.rank)
        return copied(CurveModel, self, curve=curve)


class SavedFitted(Form[FittedCurve]):
    curve: Annotated[CurveModel, Mark.INLINE]

    def restored(self) -> FittedCurve:
        # In the parameters' units, the columns of `influences` are singular vectors, and so are at right angles.
        units = self.curve.units
        columns = self.curve.influences[units > 0] / units[units > 0, None]
        columns /= np.linalg.norm(columns, axis=0)
        require(np.allclose(columns.T @ columns, np.eye(columns.shape[1]), rtol=0, atol=1e-3))
        return FittedCurve(self.curve)


class SavedStraightened(Form[StraightenedCurve]):
    line: LeastSquaresModel
    curve: Annotated[CurveModel, Mark.INLINE]

    def restored(self) -> StraightenedCurve:
        require(self.curve.shape and CATALOGUE[self.curve.shape].straight)
        read_by_line = names(*(variable.node for variable in self.line.description.variables))
        read_by_curve = names(*(variable.node for variable in self.curve.variables))
        require(set(read_by_line) == set(read_by_curve))
        return copied(StraightenedCurve, self)


class SavedGroups(ModelForm[CurveGroupsModel]):
    keys: GroupKeys
    shape: str | None
    terms: tuple[str, ...]
    counts: Annotated[Ints, Within(0)]
    statuses: list[str]
    kind: Literal["curve", "linearised"]
    fits: dict[int, StraightenedCurve | FittedCurve]  # by the index of the group

    @classmethod
    def of(cls, record: CurveGroupsModel) -> Self:
        return copied(
            cls,
            record.description,
            keys=record.keys,
            shape=record.shape,
            counts=record.results.sums.n,
            statuses=[STATUSES[status] for status in record.results.status],
            kind="linearised" if record.is_straightened else "curve",
            fits={index: record.fits(index)._model for index in record.fitted_groups()},
        )

    def restored(self) -> CurveGroupsModel:
        require(len(self.variables) > 1 and len(self.statuses) == self.keys.height)
        require_shape(self.counts, self.keys.height)
        results = GroupResults.blank(self.terms, self.counts, True, self.options.has_known_sd)
        results.status[:] = [*map(STATUSES.index, self.statuses)]
        fits: dict[int, CurveFit] = {}
        for index, model in self.fits.items():
            curve = model.curve
            require(model.kind == self.kind and index >= 0 and self.counts[index] == curve.sums.n)
            require((curve.curve.parameters, curve.variables) == (self.terms, self.variables))
            fits[index] = LinearisedFit(model) if isinstance(model, StraightenedCurve) else CurveFit(model)
            group_fitter.record(results, index, fits[index])
        return CurveGroupsModel(
            description=self.description(self.terms),
            keys=self.keys,
            results=results,
            fits=fits.__getitem__,
            shape=self.shape,
            is_straightened=self.kind == "linearised",
        )


_FORMS = (SavedCurve, SavedFitted, SavedStraightened, SavedGroups, SavedLeastSquares)
CODECS = frozendict(
    curve=Codec(FittedCurve, CurveFit, _FORMS),
    linearised=Codec(StraightenedCurve, LinearisedFit, _FORMS),
    curve_groups=Codec(CurveGroupsModel, GroupFits, _FORMS),
)
