"""A new record is saved and checked by its annotations alone."""

import json
from dataclasses import dataclass, fields
from math import inf
from typing import Annotated, Literal

import numpy as np
import pytest

import leastwise as lw
from leastwise.base.arrays import Floats, Ints
from leastwise.fit.design_model import DesignModel
from leastwise.fit.model import Description
from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Mark
from leastwise.fit.saving.ranges import Count, Within
from leastwise.formula.parser import parse
from leastwise.formula.tree import Node
from leastwise.solve.linear_model import LinearPredictor

DATA = {"x": [1, 2, 3, 4, 5], "g": list("ababa"), "y": [3.1, 4.9, 7.2, None, 11.3]}


@dataclass(frozen=True)
class Penalty:
    strength: Annotated[float, Within(0)]
    norm: Literal["l1", "l2"]


@dataclass(frozen=True, eq=False)
class Path:
    description: Description
    penalty: Penalty
    estimates: Floats
    active: Ints
    iterations: Count
    converged: bool
    offset: Node | None
    by_fold: dict[int, tuple[str, float]]
    seed: Annotated[int, Mark.MAY_BE_ABSENT] = 7
    title: Annotated[str, Mark.UNSAVED] = ""
    rows: object = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Counts(DesignModel[LinearPredictor]):
    deviance: float


def through_json(codec, record):
    return json.loads(json.dumps(codec.store(record), allow_nan=False))


@pytest.fixture
def path():
    return Path(
        description=lw.linear("log(y) ~ x + g", DATA, weights="1/x")._model.description,
        penalty=Penalty(inf, "l1"),
        estimates=np.array([[0.1, np.nan], [-inf, 1e-320]]),
        active=np.array([0, 2]),
        iterations=np.int64(12),
        converged=np.True_,
        offset=parse("log(`person years`)"),
        by_fold={3: ("inf", inf)},
        seed=1,
        title="Ridge",
        rows=object(),
    )


def test_a_record_comes_back_without_its_rows(path):
    codec = Codec(Path, lambda record: record)
    copy = codec.restore(through_json(codec, path))
    for name in ("description", "penalty", "iterations", "converged", "offset", "by_fold", "seed"):
        assert getattr(copy, name) == getattr(path, name)
    np.testing.assert_array_equal(copy.estimates, path.estimates, strict=True)
    np.testing.assert_array_equal(copy.active, path.active, strict=True)
    assert (copy.title, copy.rows) == ("", None)


def test_only_a_marked_key_may_be_absent(path):
    codec = Codec(Path, lambda record: record)
    saved = through_json(codec, path)
    del saved["seed"]
    assert codec.restore(saved).seed == 7
    del saved["offset"]
    with pytest.raises(KeyError):
        codec.restore(saved)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("penalty", {"strength": -1, "norm": "l1"}),
        ("penalty", {"strength": "nan", "norm": "l1"}),
        ("penalty", {"strength": 1, "norm": "l3"}),
        ("estimates", 1.0),
        ("active", [0.5]),
        ("iterations", -1),
        ("iterations", 1.5),
        ("iterations", True),
        ("converged", 1),
        ("offset", 3),
        ("by_fold", {"3": ["a"]}),
        ("by_fold", {"3": "a1"}),
    ],
)
def test_a_value_of_the_wrong_type_or_range_is_refused(path, key, value):
    codec = Codec(Path, lambda record: record)
    with pytest.raises(ValueError):
        codec.restore(through_json(codec, path) | {key: value})


def test_a_model_with_a_linear_predictor_needs_no_form():
    linear = lw.linear("y ~ x + g", DATA)._model
    predictor = LinearPredictor(**{one.name: getattr(linear.predictor, one.name) for one in fields(LinearPredictor)})
    codec = Codec(Counts, lambda record: record)
    copy = codec.restore(through_json(codec, Counts(predictor, linear.rows, deviance=2.5)))
    assert (copy.deviance, copy.description, copy.rows) == (2.5, linear.description, None)
    assert copy.reach == linear.reach < inf
    np.testing.assert_array_equal(copy.covariance, linear.covariance)
