"""The quick route for plain text must never differ from the general one."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leastwise as lw
from leastwise.tables.files import opening
from leastwise.tables.series import to_column

USUAL = {
    "decimal": ["1.5", "-0.25", "3e-4", "12.125", "7"],
    "whole": ["1", "20", "-3", "0"],
    "label": ["a", "lot 7", "B2", "温度"],
    "time": ["2026-01-05 08:00", "2026-01-06 09:30"],
}
ODD = [
    *("", "NA", "NaN", "-", "007", "+5", " 4", "4 ", "1.234", '"1,5"', '"2.5"', "1E3", "2.5", "<0.1", "inf", "5%"),
    *("9007199254740993", "Total", "mean", "true", '5" pipe', '"two\nlines"', "c0", "１２", "#N/A", "# note"),
]


@st.composite
def texts(draw):
    kinds, separator = (
        draw(st.lists(st.sampled_from(list(USUAL)), min_size=2, max_size=4)),
        draw(st.sampled_from(",\t")),
    )
    rows = [[draw(st.sampled_from(USUAL[kind])) for kind in kinds] for _ in range(draw(st.sampled_from([3, 14, 20])))]
    for row, column, cell in draw(st.lists(st.tuples(*[st.integers(1, 9)] * 2, st.sampled_from(ODD)), max_size=2)):
        rows[-row % len(rows)][column % len(kinds)] = cell
    lines = [separator.join(row) for row in [[f"c{index}" for index in range(len(kinds))], *rows]]
    for line in draw(st.lists(st.sampled_from(["", lines[0], "Measured by: Li", "1,2,3,4,5", "8"]), max_size=1)):
        lines.insert(len(lines) - draw(st.sampled_from([0, 2])), line)
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    return ending.join(lines) + ending * draw(st.integers(0, 2))


def outcome(call):
    try:
        result = call()
    except lw.LeastwiseError as error:
        return str(error)
    return [None if value != value else value for value in result] if isinstance(result, pl.Series) else result


def everything(path):
    table = lw.read(path)
    columns = [
        (
            outcome(lambda name=name: table.to_polars()[name]),
            outcome(lambda name=name: table.spelt(name).replace("", None)),
            outcome(lambda name=name: lw.linear_by(f"{table.names[0]} ~ 1", table, by=name).to_dict()),
        )
        for name in table.names
    ]
    return columns, list(table.lines), outcome(lambda: lw.linear(f"{table.names[0]} ~ .", table).to_dict())


@settings(max_examples=150)
@given(texts())
def test_both_routes_agree(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "plain.csv").write_bytes(text.encode())
    quick = outcome(lambda: everything(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "open_plain", lambda *_: None)
        assert quick == outcome(lambda: everything(path))


@pytest.mark.parametrize(("encoding", "header"), [("utf-8-sig", '"温度","y"'), ("gbk", "温度,产率"), ("ascii", "n,x")])
def test_usual_files_take_the_quick_route(csv, encoding, header):
    table = lw.read(csv(header + "\r\n" + "".join(f"{i},{i / 4}\r\n" for i in range(30)), encoding=encoding))
    assert type(table).__name__ == "_PlainTable"
    assert table.to_polars().rows() == [(i, i / 4) for i in range(30)]


@given(st.lists(st.integers(0, 9), min_size=2, max_size=5), st.integers(0, 30), st.integers(0, 30), st.integers(1, 7))
def test_chunks_are_sliced_like_one_array(sizes, start, stop, step):
    values = np.arange(sum(sizes), dtype=float)
    series = pl.concat([pl.Series(part) for part in np.split(values, np.cumsum(sizes)[:-1])], rechunk=False)
    assert to_column("x", series).values[start:stop:step].tolist() == values[start:stop:step].tolist()
