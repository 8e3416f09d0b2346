"""Parquet files that polars cannot simply read whole."""

from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.reference import close

import leastwise as lw
from leastwise.tables import scanned
from leastwise.tables.sources import open_table

X = [1, 2, 3, 4, 5, 7]
Y = [3.1, 4.9, 7.2, 8.8, 11.1, 13.0]


def test_an_offset_of_half_an_hour(tmp_path, monkeypatch):
    monkeypatch.setenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "")  # so that it is put back afterwards
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR")
    times = pa.array([3600 * x for x in X], pa.timestamp("s", "+05:30"))
    pq.write_table(pa.table({"t": times, "x": X, "y": Y}), path := tmp_path / "data.parquet")
    close(lw.linear("y ~ hours(t, '1970-01-01 05:30')", path).estimates, np.polyfit(X, Y, 1)[::-1])
    assert lw.calibrate("y ~ x", path).quantify(path)["t"].to_list() == times.to_pylist()
    assert lw.linear_by("y ~ 1", path, by="t").statistics["t"].to_list() == times.to_pylist()


def test_a_column_that_cannot_be_read_matters_only_if_it_is_used(tmp_path):
    wide = pa.array(map(Decimal, X), pa.decimal256(40, 2))
    pq.write_table(pa.table({"wide": wide, "x": X, "y": Y}), path := tmp_path / "data.parquet")
    close(lw.linear("y ~ x", path).estimates, np.polyfit(X, Y, 1)[::-1])
    with pytest.raises(lw.DataError, match="precision"):
        lw.linear("y ~ wide", path)


def test_a_small_file_of_many_rows_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(scanned, "MOST_HELD_CELLS", 100)
    pl.DataFrame({"x": X * 100, "y": Y * 100}).write_parquet(path := tmp_path / "data.parquet")
    assert open_table(path).is_large(["x", "y"])
    close(lw.linear("y ~ x", path).estimates, np.polyfit(X, Y, 1)[::-1])
