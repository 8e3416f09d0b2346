"""Small tables, one ordinary and many awkward, that all have the columns which the options name."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

ORDINARY = "ordinary"
_X = np.repeat(np.arange(1.0, 13.0), 2)


def _table(random, x=_X, y=None, x_unit=1.0, y_unit=1.0, x_origin=0.0, y_origin=0.0, noise=0.2):
    """By default, each x is read twice, and y lies near a gently bent line."""
    x = np.asarray(x, float)
    n = len(x)
    row = np.arange(n)
    if y is None:
        y = 2 * np.sign(x) * np.abs(x) ** 0.9 + random.normal(0, noise, n)
    y = np.asarray(y, float)
    columns = {"x": x * x_unit + x_origin, "y": y * y_unit + y_origin}
    for name in ("x1", "x2"):
        columns[name] = columns["x"] + random.normal(0, noise / 2, n) * x_unit
    for name in ("y1", "y2"):
        columns[name] = columns["y"] + random.normal(0, noise, n) * y_unit
    columns["z"] = (row // 2 * 7 % 10).astype(float)
    columns["w"] = random.uniform(0.5, 2, n)
    columns["s"] = random.uniform(0.15, 0.3, n) * y_unit
    columns["g"] = np.array(list("abc"))[row // 2 % 3]
    columns["level"] = (row // 6).astype(float)
    columns["half"] = row % 2
    columns["id"] = row // 2
    columns["keep"] = row != 5
    return pl.DataFrame(columns)


def _with_gaps(random):
    table = _table(random)
    names = ("x", "y", "z", "g", "y2", "id")
    return table.with_columns(table[name].clone().scatter(int(random.integers(4, 24)), None) for name in names)


def _with_times(random):
    stamps = [datetime(2026, 3, 1) + timedelta(hours=7 * x) for x in _X]
    return _table(random).with_columns(x=pl.Series(stamps))


def _with_zero_weights(random):
    return _table(random).with_columns(w=pl.when(pl.col("g") == "b").then(0.0).otherwise("w"))


def _haphazard(random):
    """A few rows of small whole numbers, in which rare coincidences are common."""
    n = random.integers(3, 10)
    least = random.integers(-1, 2)
    return _table(random, random.integers(least, 5, n), random.integers(least, 5, n))


DATA_SETS = {
    ORDINARY: _table,
    "one row": lambda random: _table(random, [2]),
    "two rows": lambda random: _table(random, [1, 3]),
    "three rows": lambda random: _table(random, [1, 2, 4]),
    "five rows": lambda random: _table(random, [1, 2, 4, 5, 9]),
    "no replicates": lambda random: _table(random, random.uniform(1, 12, 14)),
    "exact": lambda random: _table(random, y=2 * _X, noise=0),
    "equal replicates": lambda random: _table(random, y=np.repeat(_table(random)["y"][::2], 2)),
    "constant y": lambda random: _table(random, y=np.full(24, 3.0)),
    "zero y": lambda random: _table(random, y=np.zeros(24)),
    "constant x": lambda random: _table(random, np.full(12, 3.0)),
    "two settings": lambda random: _table(random, np.repeat([0, 1], 6), np.repeat([0.2, 5], 6) + random.random(12)),
    "lone setting": lambda random: _table(random, [1, 1, 1, 1, 1, 1, 2]),
    "ties": lambda random: _table(random, random.integers(1, 4, 12), random.integers(1, 4, 12)),
    "haphazard": _haphazard,
    "unrelated": lambda random: _table(random, y=random.normal(5, 1, 24)),
    "falling": lambda random: _table(random, y=90 * np.exp(-_X / 2) + random.uniform(0, 0.1, 24)),
    "step": lambda random: _table(random, y=np.where(_X > 6, 5.0, 1.0)),
    "wild row": lambda random: _table(random, y=np.append(2 * _X[:-1], 1e9)),
    "zeros": lambda random: _table(random, _X - 1, (_X - 1) * random.normal(2, 0.1, 24)),
    "both signs": lambda random: _table(random, _X - 6),
    "negative": lambda random: _table(random, -_X),
    "decades": lambda random: _table(random, 10 ** (_X - 7), 10 ** (_X - 7) * random.normal(2, 0.1, 24)),
    "gaps": _with_gaps,
    "zero weights": _with_zero_weights,
    "categories": lambda random: _table(random).with_columns(x=pl.col("g")),
    "times": _with_times,
    "serial days": lambda random: _table(random, x_origin=46000),
    "far offsets": lambda random: _table(random, x_origin=1.7e9, y_origin=1e12),
    "physical units": lambda random: _table(random, x_unit=1e-34, y_unit=1e23),
    "large x, small y": lambda random: _table(random, x_unit=1e60, y_unit=1e-60),
    "small x, large y": lambda random: _table(random, x_unit=1e-60, y_unit=1e60),
    "huge x": lambda random: _table(random, x_unit=1e170),
    "tiny x": lambda random: _table(random, x_unit=1e-170),
    "huge y": lambda random: _table(random, y_unit=1e170),
    "tiny y": lambda random: _table(random, y_unit=1e-170),
    "huge slope": lambda random: _table(random, x_unit=1e-170, y_unit=1e170),
    "tiny slope": lambda random: _table(random, x_unit=1e170, y_unit=1e-170),
    "largest floats": lambda random: _table(random, x_unit=5e306, y_unit=5e306),
    "all huge": lambda random: _table(random, x_unit=1e270, y_unit=1e270),
    "all tiny": lambda random: _table(random, x_unit=1e-270, y_unit=1e-270),
    "nearly too large": lambda random: _table(random, x_unit=1e125, y_unit=1e125),
    "huge weights": lambda random: _table(random).with_columns(pl.col("w") * 1e300, pl.col("s") * 1e-170),
}


def data_set(name, seed):
    return DATA_SETS[name](np.random.default_rng(seed))


def typical(table, name):
    """A value of a column from the middle of the table."""
    values = table[name].drop_nulls()
    return values[len(values) // 2]
