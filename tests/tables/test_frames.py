import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.reference import close

import leastwise as lw
from leastwise.tables.numbering import numbered, numbered_texts

DATA = {"x": [1, 2, 3, None, 5, 6, 7, 9], "g": [*"abab", None, *"bab"], "y": [1.5, 4, 3.25, 2, 9, 8.5, 7, 11]}


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        pa.table,
        pa.record_batch,
        lambda data: pd.DataFrame(data).convert_dtypes(),
        lambda data: pd.DataFrame(data).convert_dtypes(dtype_backend="pyarrow"),
        lambda data: pd.DataFrame(data).astype({"g": "category", "x": "float32"}).set_index("x"),
        lambda data: pd.DataFrame(data, dtype=object),
        lambda data: pl.DataFrame(data).cast({"g": pl.Categorical, "x": pl.UInt64, "y": pl.Decimal(9, 2)}),
        lambda data: pl.concat([pl.DataFrame(data)[:3], pl.DataFrame(data)[3:]], rechunk=False),
        lambda data: pl.DataFrame(data).to_dicts(),
        lambda data: {
            **data,
            "x": np.ma.masked_equal([1, 2, 3, -9, 5, 6, 7, 9], -9),
            "y": list(map(Decimal, data["y"])),
        },
    ],
)
def test_every_kind_of_table_gives_the_same_fit(make):
    fit = lw.linear("y ~ x + g", make(DATA))
    matrix = np.array([[1] * 6, [1, 2, 3, 6, 7, 9], [0, 1, 0, 1, 0, 1]]).T
    close(fit.estimates, np.linalg.lstsq(matrix, [1.5, 4, 3.25, 8.5, 7, 11])[0])
    (dropped,) = fit.findings
    assert (dropped.code, dropped.details["rows"], dropped.details["columns"]) == ("rows_dropped", (4, 5), ("x", "g"))


@pytest.mark.parametrize("kind", ["f8", "f4", "f2", ">f8", "i8", ">i8", "i4", "i1", "u1", "u8", "g", "O"])
@pytest.mark.parametrize("order", "CF")
def test_every_kind_of_array(kind, order, rng, route):
    x, y = rng.integers(0, 120, (40, 4)), rng.normal(size=20)
    fit = lw.linear("y ~ x1 + x2^2", x=np.array(x, kind, order=order)[::-2, ::2], y=y)
    close(fit.estimates, np.linalg.lstsq(np.c_[np.ones(20), x[::-2, 0], x[::-2, 2] ** 2], y)[0])


def test_names_of_arrays():
    frame = pd.DataFrame({"a": [1, 2, 4, 5], "b": [0, 1, 1, 3], "out": [1.0, 2, 2, 7]})
    assert lw.linear(x=frame[["a", "b"]], y=frame.out).formula == "out ~ a + b"
    assert lw.linear(x=frame.a, y=frame[["out"]], intercept=False).formula == "out ~ 0 + a"
    assert lw.linear(x=[[1, 0], [2, 1], [4, 1]], y=[1, 2, 4]).terms == ("Intercept", "x1", "x2")


@pytest.mark.parametrize("make", [np.ascontiguousarray, np.asfortranarray, np.float32, pl.DataFrame, pd.DataFrame])
def test_large_inputs_are_not_copied(make, rng):
    x, y = make(rng.normal(size=(1_000_000, 5))), rng.normal(size=1_000_000)
    lw.linear(x=x, y=y)
    tracemalloc.start()
    lw.linear(x=x, y=y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_changing_a_small_input_changes_nothing(rng):
    x, y, w = rng.uniform(1, 2, (3, 10))
    wanted = lw.linear(x=x, y=y, weights=w).residuals()
    fits = [lw.linear(x=x, y=y, weights=w), lw.linear("y ~ x", pl.DataFrame({"x": x, "y": y, "w": w}), weights="w")]
    x[:], y[:], w[:] = 0, 0, 0
    for fit in fits:
        assert fit.residuals().tolist() == wanted.tolist()


@pytest.mark.parametrize("change", ["value", "order"])
def test_a_changed_large_input_is_refused(change, rng):
    table = rng.normal(size=(600_000, 2))
    fit = lw.linear(x=table[:, 0], y=table[:, 1])
    text = str(fit)
    table[[5, 70_000]] = table[[70_000, 5]] if change == "order" else table[[5, 70_000]] + 1e-9
    assert str(fit) == text
    with pytest.raises(lw.DataError, match="changed since"):
        fit.residuals()


def test_gaps_far_into_a_large_input(rng):
    x, y = rng.normal(size=(2, 700_000))
    x[333_333] = y[699_998] = np.nan
    fit = lw.linear(x=x, y=y)
    assert fit.findings[0].details["rows"] == (333_334, 699_999)
    close(fit.estimates, np.polyfit(*np.delete([x, y], [333_333, 699_998], axis=1), 1)[::-1])


def test_choosing_rows():
    data = {"x": [1, 2, 3, 4, 5, 6, 7], "g": list("aaaaabb"), "y": [1, 2.2, np.inf, 3.9, 5.1, "n.d.", 0]}
    fit = lw.linear("y ~ x", data, where="g == 'a' and 0 < x <= 5", exclude=[3])
    assert (fit.row_numbers().tolist(), fit.exclude) == ([1, 2, 4, 5], (3,))
    assert fit.where == 'g == "a" and 0 < x <= 5'
    close(fit.estimates, np.polyfit([1, 2, 4, 5], [1, 2.2, 3.9, 5.1], 1)[::-1])
    assert [finding.code for finding in fit.findings] == ["rows_excluded", "rows_filtered"]


BASE = {"x": [1.0, 2, 3, 4], "y": [1.0, 3, 2, 5]}


@pytest.mark.parametrize(
    ("formula", "changes", "options", "message"),
    [
        ("y ~ x", {"x": [1, 2, np.inf, 4]}, {}, "'x' is infinite in row 3"),
        ("y ~ exp(-x)", {"x": [1, 2, np.inf, 4]}, {}, "'x' is infinite in row 3"),
        ("log(y) ~ x", {"y": [1, -2, 3, 4]}, {}, r"'log\(y\)' has no finite value in row 2, where y = -2"),
        ("y ~ 1/x", {"x": [1, 0, 3, 4]}, {}, "row 2, where x = 0"),
        ("y ~ x", {}, {"weights": [1, 1, -1, 1]}, "not negative, .* -1 in row 3"),
        ("y ~ x", {}, {"weights": "1/(x - 2)^2"}, "inf in row 2"),
        ("y ~ x", {}, {"sd": [1, -1, 1, 1]}, "above 0, .* row 2"),
        ("y ~ x", {}, {"sd": 0}, "above 0"),
        ("y ~ x", {}, {"weights": [0] * 4}, "4 of weight zero"),
        ("y ~ x", {}, {"weights": [1, 2]}, "2 values, but the data have 4 rows"),
        ("y ~ x", {}, {"weights": 1, "sd": 1}, "not both"),
        ("y ~ x", {"x": [], "y": []}, {}, "no rows"),
        ("y ~ x", {"y": [None] * 4}, {}, "'y' has no values"),
        ("y ~ x", {"y": [1, 2, 3]}, {}, "3 values"),
        ("y ~ x", {}, {"where": "x > 9"}, "4 ruled out"),
        ("y ~ x", {}, {"where": "x"}, "must be a condition"),
        ("y ~ x", {}, {"exclude": [0]}, "from 1 to 4"),
        ("y ~ x", {}, {"exclude": [True, False]}, "use where"),
        ("y ~ x", {}, {"level": 95}, "between 0 and 1"),
        ("y ~ x", {"x": [1, 2, "<0.05", 4]}, {}, "row 3, the column 'x' has '<0.05'"),
        ("y ~ x", {"x": ["1", "2", "1", "2"]}, {}, "whole numbers as text"),
        ("y ~ x", {"x": list("abcd")}, {}, "looks like labels"),
        ("y ~ x", {"x": list("aaaa")}, {}, "only one category"),
        ("y ~ x", {"x": [1j, 2, 3, 4]}, {}, "complex"),
        ("y ~ x", {"x": pd.Series(BASE["x"]), "y": pd.Series(BASE["y"])[::-1]}, {}, "pandas index"),
    ],
)
def test_bad_input(formula, changes, options, message, route):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.linear(formula, BASE | changes, **options)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("kind", [np.int8, np.int64, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("step", [1, 10**9])
def test_numbering_agrees_with_numpy(kind, step, rng):
    values = (rng.integers(0 if kind is np.uint64 else -3000, 3000, 20_000) * step).astype(kind)
    for found, expected in zip(numbered(values)[::-1], np.unique(values, return_inverse=True), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_texts_whose_hashes_collide_stay_apart(monkeypatch):
    real = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda texts, seed: real(texts, seed) * min(seed, 1))
    codes, distinct = numbered_texts(texts := pl.Series(["a", "b", None, "a"]))
    assert distinct.gather(codes).equals(texts)


@pytest.mark.parametrize("unit", ["D", "h", "s", "ns"])
def test_numpy_times_of_any_unit_are_passed_on(unit):
    days = np.array(["2026-01-05", "2026-01-06"] * 3, f"M8[{unit}]")
    data = {"day": days, "x": [1, 1, 2, 2, 3, 3], "y": [2.1, 1.9, 4.2, 3.9, 6.1, 6.0]}
    assert lw.calibrate("y ~ x", data).quantify(data)["day"].dt.day().to_list() == [5, 6] * 3
    assert lw.linear_by("y ~ x", data, by="day").statistics["day"].dt.day().to_list() == [5, 6]
