"""Every type of column gives the right fit or a refusal that names it, and does no harm where it is not used."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.reference import close

import leastwise as lw

X = [1, 2, 3, 4, 5, 7]
Y = [3.1, 4.9, 7.2, 8.8, 11.1, 13.0]
SLOPE = np.polyfit(X, Y, 1)[0]
DECIMALS = [*map(Decimal, X)]
LEVELS = ["low", "mid", "high"]
CODES = [0, 0, 1, 1, 2, 2]
DAY = 86400

# The values, and how many of the fit's units (seconds of a duration, days of a time) each step of X is.
USABLE = {
    **{str(kind): (pa.array(X).cast(kind), 1) for kind in (pa.int8(), pa.uint64(), pa.float16(), pa.float32())},
    **{
        str(kind): (pa.array(DECIMALS, kind), 1)
        for kind in (pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal128(20, 2), pa.decimal256(40, 2))
    },
    "negative scale": (pa.array([100 * x for x in DECIMALS], pa.decimal128(5, -2)), 100),
    "run ends": (pc.run_end_encode(pa.array(X)), 1),
    "sliced run ends": (pc.run_end_encode(pa.array([9, 9, *X]))[2:], 1),
    "dictionary of numbers": (pa.array(X).dictionary_encode(), 1),
    "dictionary of wide decimals": (pa.array(DECIMALS, pa.decimal256(40, 2)).dictionary_encode(), 1),
    "dictionary of times": (pa.array(X, pa.timestamp("s", "+05:30")).dictionary_encode(), 1 / DAY),
    "chunks": (pa.chunked_array([X[:2], [], X[2:]], pa.int64()), 1),
    "offset": (pa.array(X, pa.timestamp("s", "+05:30")), 1 / DAY),
    "date32": (pa.array(X, pa.date32()), 1),
    "date64": (pa.array([x * DAY * 1000 for x in X], pa.date64()), 1),
    "time32": (pa.array(X, pa.time32("s")), 1),
    "time64": (pa.array(X, pa.time64("us")), 1e-6),
    "duration": (pa.array(X, pa.duration("s")), 1),
    **{
        kind: (np.array(X, kind), step)
        for kind, step in {"m8[10ms]": 0.01, "m8[3h]": 10800, "m8[2W]": 14 * DAY, "m8[5ps]": 5e-12, ">m8[s]": 1}.items()
    },
    **{
        kind: (np.array(X, kind), step / DAY)
        for kind, step in {"M8[10s]": 10, "M8[15m]": 900, "M8[2D]": 2 * DAY, ">M8[250ms]": 0.25}.items()
    },
    "big-endian": (np.array(X, ">f8"), 1),
    "long double": (np.array(X, np.longdouble), 1),
    "masked durations": (np.ma.array(np.array(X, "m8[10ms]")), 0.01),
    "NumPy's durations as objects": (np.array([np.timedelta64(x, "10ms") for x in X], object), 0.01),
    "NumPy's times as objects": (np.array([np.datetime64(x, "15m") for x in X], object), 900 / DAY),
    "a date among times": ([date(2026, 1, 1), *(datetime(2026, 1, 1, x - 1) for x in X[1:])], 1 / 24),
    "sparse": (pd.arrays.SparseArray(X), 1),
    "nullable": (pd.array(X, "UInt8"), 1),
    "pandas' durations": (pd.to_timedelta(X, "min"), 60),
    "pandas' offset": (pd.to_datetime(X, unit="D", utc=True).tz_convert("+05:30"), 1),
    **{f"polars {kind}": (pl.Series(X).cast(kind), 1) for kind in (pl.Int128, pl.UInt128, pl.Float16, pl.Date)},
    "times of day": (pl.Series([time(x) for x in X]), 3600),
}
UNUSABLE = {
    "binary": pa.array([b"\xff"] * 6),
    "list": pa.array([[x] for x in DECIMALS], pa.list_(pa.decimal256(40, 2))),
    "list view": pa.array([[x] for x in X], pa.list_view(pa.int64())),
    "fixed list": pa.array([[x] for x in X], pa.list_(pa.int64(), 1)),
    "struct": pa.array([{"a": x} for x in X]),
    "map": pa.array([[("a", x)] for x in X], pa.map_(pa.string(), pa.int64())),
    "interval": pa.array([(x, 0, 0) for x in X], pa.month_day_nano_interval()),
    "union": pa.UnionArray.from_sparse(pa.array([0] * 6, pa.int8()), [pa.array(X)]),
    "uuid": pa.array([b"0" * 16] * 6, pa.uuid()),
    "dictionary of bytes": pa.array([b"\xff"] * 6).dictionary_encode(),
    "complex": np.array(X, complex),
    "bytes": np.array([b"\xff"] * 6),
    "void": np.zeros(6, "V3"),
    "objects": [object()] * 6,
    "times and durations": [datetime(2026, 1, 1), *map(timedelta, X[1:])],
    "ragged": [[1], [1, 2], *X[2:]],
    "beyond any calendar": np.array(X, "M8[W]") + np.timedelta64(2**60, "W"),
    "periods": pd.period_range("2026-01", periods=6, freq="M"),
    "intervals": pd.interval_range(0, 6),
    "periods in Arrow": pa.array(pd.period_range("2026-01", periods=6, freq="M")),
    "polars list": pl.Series([[x] for x in X]),
    "polars struct": pl.Series([{"a": x} for x in X]),
    "polars binary": pl.Series([b"\xff"] * 6),
    "polars object": pl.Series([object()] * 6, dtype=pl.Object),
}


def tables(values, **others):
    """The column as `v`, in each kind of table that can hold it."""
    yield {"v": values, **others}
    if isinstance(values, pa.Array | pa.ChunkedArray):
        yield (table := pa.table({"v": values, **others}))
        yield table.to_reader()
        yield pd.DataFrame({"v": pd.arrays.ArrowExtensionArray(values), **others})
    elif isinstance(values, pl.Series):
        yield pl.LazyFrame({"v": values, **others})
    elif not isinstance(values, np.ndarray):
        yield pd.DataFrame({"v": values, **others})


@pytest.mark.parametrize("kind", USABLE)
def test_a_usable_type(kind):
    values, step = USABLE[kind]
    for table in tables(values, y=Y):
        close(lw.linear("y ~ v", table).estimates[1] * step, SLOPE)
    close(lw.linear(x=values, y=Y).estimates[1] * step, SLOPE)


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_type_is_named(kind, capfd):
    for table in tables(UNUSABLE[kind], y=Y):
        with pytest.raises(lw.DataError, match="'v'"):
            lw.linear("y ~ v", table)
    assert "panic" not in capfd.readouterr().err


@pytest.mark.parametrize("kind", USABLE | UNUSABLE)
def test_an_unused_column_does_no_harm(kind):
    values = USABLE[kind][0] if kind in USABLE else UNUSABLE[kind]
    calibration = lw.calibrate("y ~ x", {"x": X, "y": Y})
    for table in tables(values, x=X, y=Y):
        close(lw.linear("y ~ x", table).estimates[1], SLOPE)
    for table in tables(values, x=X, y=Y, g=[1, 2] * 3):
        assert len(lw.linear_by("y ~ x", table, by="g")) == 2
    for table in tables(values, y=Y):
        assert calibration.quantify(table)["v"].count() == 6


@pytest.mark.parametrize("kind", USABLE)
def test_any_usable_type_makes_groups(kind):
    for table in tables(USABLE[kind][0], y=Y):
        fits = lw.linear_by("y ~ 1", table, by="v")
        close(fits.coefficients["estimate"], Y)


@pytest.mark.parametrize("levels", [LEVELS, [30, 10, 20]])
def test_an_ordered_dictionary_keeps_its_order(levels):
    whole = pa.DictionaryArray.from_arrays(CODES, levels, ordered=True)
    first = pa.DictionaryArray.from_arrays(CODES[:4], levels[:2], ordered=True)
    for values in (whole, pa.chunked_array([first, whole[4:]])):
        for table in tables(values, y=Y):
            fit = lw.linear("y ~ v", table)
            assert fit.terms == ("Intercept", f"v[{levels[1]}]", f"v[{levels[2]}]")
            close(fit.estimates, [4, 4, 8.05])


def test_gaps_in_an_ordered_dictionary():
    values = pa.DictionaryArray.from_arrays([0, 0, 1, None, 2, 1], ["low", "high", None], ordered=True)
    close(lw.linear("y ~ v", {"v": values, "y": Y}).estimates, [4, 6.1])


@pytest.mark.parametrize("index", ["x", "y"])
def test_the_named_index_of_a_dask_frame_is_a_column(index):
    frame = dd.from_pandas(pd.DataFrame({"x": X, "y": Y, "z": CODES}).set_index(index), 2)
    close(lw.linear("y ~ x", frame).estimates[1], SLOPE)
    assert lw.linear("z ~ .", frame).terms == ("Intercept", "y" if index == "x" else "x")
    assert lw.linear("z ~ 1", frame, where=f"{index} > 4").statistics.n == (2 if index == "x" else 5)


@pytest.mark.parametrize("kind", ["periods", "intervals"])
def test_an_odd_column_of_a_dask_frame(kind):
    frame = dd.from_pandas(pd.DataFrame({"x": X, "y": Y, "v": UNUSABLE[kind]}), 2)
    close(lw.linear("y ~ x", frame).estimates[1], SLOPE)
    with pytest.raises(lw.DataError, match="'v'"):
        lw.linear("y ~ v", frame)


def test_a_batch_may_have_a_column_of_nothing():
    accumulator = lw.Accumulator("y ~ x").update(pa.table({"x": X, "y": Y})).update(pa.table({"x": [None], "y": [1]}))
    close(accumulator.fit().estimates[1], SLOPE)


def test_columns_of_pandas_are_passed_on_with_their_gaps():
    frame = pd.DataFrame({"y": [4.0, 5], "note": [np.nan, 1], "g": pd.Categorical(["a", None])})
    found = lw.calibrate("y ~ x", {"x": X, "y": Y}).quantify(frame)
    assert found["note", "g"].rows() == [(None, "a"), (1, None)]
    assert found["g"].dtype == pl.Categorical


def test_labels_are_not_taken_for_row_numbers():
    frame = pd.DataFrame({"x": X, "y": Y})
    labels = frame.index[frame.x == 3]
    for data in (frame, dd.from_pandas(frame, 2)):
        with pytest.raises(lw.OptionError, match="Index holds labels"):
            lw.linear("y ~ x", data, exclude=labels)
    advised = lw.linear("y ~ x", frame, where=~frame.index.isin(labels))
    close(advised.estimates, np.polyfit(np.delete(X, 2), np.delete(Y, 2), 1)[::-1])


@pytest.mark.parametrize("option", ["weights", "sd", "where", "cluster"])
@pytest.mark.parametrize("columns", ["w", ["w"]])
def test_an_option_in_another_order_is_refused(option, columns):
    frame = pd.DataFrame({"x": X, "y": Y, "w": [0, 1, 1, 1, 1, 1] if option == "where" else [1, 1, 2, 2, 3, 3]})
    for inputs in ({"formula": "y ~ x", "data": frame}, {"x": frame.x, "y": frame.y}):
        with pytest.raises(lw.DataError, match="pandas index"):
            lw.linear(**inputs, **{option: frame[columns][::-1]})


def test_a_row_of_a_frame_is_read_by_its_labels():
    frame = pd.DataFrame({"z": CODES, "x": X, "y": Y})
    for formula in ("y ~ x + z", "y ~ x"):
        fit = lw.linear(formula, frame)
        for row in (frame.iloc[4], frame.iloc[4, :2]):
            close(fit.predict(row)["fit"], fit.fitted()[4:5])
