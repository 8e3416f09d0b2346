"""A Huber regression to plain values and back."""

from dataclasses import fields
from typing import Any

from leastwise.fit.registry import Codec
from leastwise.fit.saving.stored import store
from leastwise.fit.saving.stored_linear import restore_linear, store_linear
from leastwise.models.robust.fit import HuberFit
from leastwise.models.robust.huber import predictor_of
from leastwise.models.robust.record import HuberModel
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.sums import Sums


def store_huber(model: HuberModel) -> dict[str, Any]:
    """The format has sums of squares for every linear predictor. Only `centred` and `explained` are read back."""
    predictor = model.predictor
    sums = Sums(
        n=predictor.moments.count,
        rank=predictor.solution.rank,
        explained=model.variation.explained,
        residual=model.variation.residual,
        exponent=predictor.exponent,
        centred=model.has_constant,
        log_weight=predictor.moments.log_weight,
        known_sd=False,
    )
    linear = LinearModel(**{field.name: getattr(predictor, field.name) for field in fields(predictor)}, sums=sums)
    return store_linear(linear) | store(
        {"greatest_leverage": model.reach, "scale": model.scale, "tuning": model.tuning}
    )


def restore_huber(saved: Any) -> HuberModel:
    linear = restore_linear(saved)
    return HuberModel(
        predictor_of(linear),
        known_reach=float(saved["greatest_leverage"]),
        scale=float(saved["scale"]),
        tuning=float(saved["tuning"]),
        has_constant=linear.sums.centred,
        explained=linear.sums.explained,
    )


CODECS = frozendict(huber=Codec(store_huber, restore_huber, HuberFit))
