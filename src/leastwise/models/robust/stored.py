"""The saved form of a Huber regression."""

from typing import Annotated, Self

from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Form, Mark, copied
from leastwise.fit.saving.linear_forms import require_sums_of
from leastwise.fit.saving.ranges import require
from leastwise.models.robust.fit import HuberFit
from leastwise.models.robust.record import HuberModel
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.sums import Sums


class SavedHuber(Form[HuberModel]):
    """Its files have the keys of least squares. Of the `sums`, only `centred` and `explained` are used."""

    predictor: Annotated[LinearPredictor, Mark.INLINE]
    sums: Sums
    greatest_leverage: float
    scale: float
    tuning: float

    @classmethod
    def of(cls, record: HuberModel) -> Self:
        predictor = record.predictor
        sums = Sums(
            n=predictor.moments.count,
            rank=predictor.solution.rank,
            explained=record.variation.explained,
            residual=record.variation.residual,
            exponent=predictor.exponent,
            centred=record.has_constant,
            log_weight=predictor.moments.log_weight,
            known_sd=False,
        )
        return copied(cls, record, sums=sums, greatest_leverage=record.reach)

    def restored(self) -> HuberModel:
        sums = self.sums
        require(self.predictor.spread.kind == "huber")
        require_sums_of(self.predictor, sums)
        return copied(
            HuberModel, self, known_reach=self.greatest_leverage, has_constant=sums.centred, explained=sums.explained
        )


CODECS = frozendict(huber=Codec(HuberModel, HuberFit, [SavedHuber]))
