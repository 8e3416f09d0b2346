import csv
import datetime as dt
import re
import zipfile
from decimal import Decimal
from xml.etree import ElementTree

import polars as pl
import pytest

import leastwise as lw
from leastwise.tables.export.table import write_table

AUTUMN = pl.Series([dt.datetime(2026, 10, 25, hour, 30, tzinfo=dt.UTC) for hour in (0, 1)])
HOURS = [dt.timedelta(hours=1), dt.timedelta(hours=30)]


def in_csv(column, folder):
    write_table(folder / "out.csv", pl.DataFrame({"k": column, "n": 1}))
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        return [row[0] for row in csv.reader(file)][1:]


def in_workbook(column, folder):
    """The cells below the header as they are stored, and the number formats."""
    write_table(folder / "out.xlsx", pl.DataFrame({"k": column}))
    with zipfile.ZipFile(folder / "out.xlsx") as book:
        texts = ["".join(one.itertext()) for one in ElementTree.fromstring(book.read("xl/sharedStrings.xml"))]
        cells = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml")).findall(".//{*}c")[1:]
        formats = re.findall('formatCode="(.*?)"', book.read("xl/styles.xml").decode())
    return [texts[int(one[0].text)] if one.get("t") == "s" else float(one[0].text) for one in cells], formats


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["=1+2", "@SUM(1)", "＝1", "-2.5"])])
def test_no_text_in_a_csv_is_a_formula(kind, tmp_path):
    column = pl.Series(["=1+2", "@SUM(1)", "＝1", "-2.5", None], dtype=kind)
    assert in_csv(column, tmp_path) == ["'=1+2", "'@SUM(1)", "'＝1", "-2.5", ""]
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        (pl.Series([*HOURS, dt.timedelta(seconds=10.25), None]), ["1:00:00", "30:00:00", "0:00:10.25", ""]),
        (pl.Series([[1, None, 2], None]), ["1; ; 2", ""]),
        (pl.Series([["=a", "b"]]), ["'=a; b"]),
        (pl.Series([[1.5, 2]], dtype=pl.Array(pl.Float64, 2)), ["1.5; 2.0"]),
        (pl.Series([{"a": [1], "b": dt.date(2026, 1, 2)}]), ['{"a": [1], "b": "2026-01-02"}']),
        (pl.Series([b"\xff\x00"]), ["ff00"]),
        (pl.Series([None]), [""]),
    ],
)
def test_types_that_a_csv_lacks_become_text(column, texts, tmp_path):
    assert in_csv(column, tmp_path) == texts


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (pl.Series([1234567890123456789, 7]), ["1234567890123456789", "7"]),
        (pl.Series([-999_999_999_999_999, None, 7]), [-999_999_999_999_999, 7]),
        (pl.Series([Decimal("0.12345678901234567")]), ["0.12345678901234567"]),
        (pl.Series([Decimal("1.50000000000000000000")]), [1.5]),
        (pl.Series([dt.date(1850, 1, 1), dt.date(2000, 1, 1)]), ["1850-01-01", "2000-01-01"]),
        (pl.Series([dt.datetime(1900, 1, 1, 6)]), ["1900-01-01T06:00:00"]),
        (pl.Series([dt.datetime(2000, 1, 1, microsecond=1)]), ["2000-01-01T00:00:00.000001"]),
        (AUTUMN.dt.convert_time_zone("Europe/Berlin"), ["2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+01:00"]),
        (pl.Series([-HOURS[1]]), ["-30:00:00"]),
        (pl.Series([[1, 2]]), ["1; 2"]),
        (pl.Series(["=1+2", "<r>a&</r>", "a" * 32_767], dtype=pl.Categorical), ["=1+2", "<r>a&</r>", "a" * 32_767]),
        (pl.Series(["a\uffff\x01"]), ["a_xFFFF__x0001_"]),
        (pl.Series([0.5, float("inf")]), [0.5, "inf"]),
    ],
)
def test_a_workbook_changes_no_value(column, cells, tmp_path):
    assert in_workbook(column, tmp_path) == (cells, [])


@pytest.mark.parametrize(
    ("column", "days", "pattern"),
    [
        (pl.Series([*HOURS, dt.timedelta(days=100)]), [1 / 24, 1.25, 100], "[h]:mm:ss"),
        (pl.Series([dt.date(2000, 1, 1), None]), [36526], "yyyy-mm-dd"),
        (pl.Series([dt.time(6, 0, 0, 500_000)]), [0.25 + 0.5 / 86400], "hh:mm:ss.000"),
        (pl.Series([dt.datetime(2000, 1, 1, 6)]).dt.replace_time_zone("Asia/Tokyo"), [36526.25], "yyyy-mm-dd hh:mm:ss"),
    ],
)
def test_times_are_shown_as_what_they_are(column, days, pattern, tmp_path):
    assert in_workbook(column, tmp_path) == (pytest.approx(days, rel=1e-14), [pattern])


@pytest.mark.parametrize("table", [{"k": ["a" * 32_768]}, {"k": ["🙂" * 16_384]}, {"a" * 32_768: [1]}])
def test_text_too_long_for_a_cell_is_refused(table, tmp_path):
    with pytest.raises(lw.OptionError, match="cannot hold the long text"):
        write_table(tmp_path / "out.xlsx", pl.DataFrame(table))
    assert list(tmp_path.iterdir()) == []
