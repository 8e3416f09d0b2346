"""How a file is cut into blocks, and whether polars or Python reads them, must never change the answer."""

import gzip

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leastwise as lw
from leastwise.tables.files import blocks, text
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
def test_every_route_agrees(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "plain.csv").write_bytes(content.encode())
    quick = outcome(lambda: everything(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks.BlockReader, "_by_polars", lambda *_: None)
        assert quick == outcome(lambda: everything(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", 60)
        assert quick == outcome(lambda: everything(path))


@pytest.mark.parametrize(("encoding", "header"), [("utf-8-sig", '"温度","y"'), ("gbk", "温度,产率"), ("ascii", "n,x")])
def test_usual_files_are_read_by_polars_as_numbers(csv, monkeypatch, encoding, header):
    monkeypatch.delattr(blocks.BlockReader, "_as_text")
    table = lw.read(csv(header + "\r\n" + "".join(f"{i},{i / 4}\r\n" for i in range(30)), encoding=encoding))
    assert table.to_polars().rows() == [(i, i / 4) for i in range(30)]


ROWS = [(x, (7 * x) % 11 + 0.25) for x in range(1, 301)]
BODY = "".join(f"a,{x},{y}\n" for x, y in ROWS)
SUMS = f"{sum(x for x, _ in ROWS)},{sum(y for _, y in ROWS)}"
ENDINGS = {
    "no last line break": BODY[:-1],
    "a total": f"{BODY}Total,{SUMS}\n",
    "a total with no label": f"{BODY},{SUMS}\n",
    "subtotals": f"{BODY}Subtotal,{SUMS}\n{BODY}Subtotal,{SUMS}\n",
    "results": f"{BODY}\nResults\n{BODY}",
    "another table": f"{BODY}\nwell,u,v\n{BODY}",
    "the header again": f"{BODY}\nRun 2\ng,x,y\n{BODY}",
    "comments": BODY.replace("a,200,", "#a,7,900\na,200,"),
    "blank lines": BODY.replace("\n", "\n" * 30),
}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("block_bytes", [700, 10**6])
@pytest.mark.parametrize("name", ENDINGS)
def test_size_does_not_change_the_answer(csv, monkeypatch, name, block_bytes, is_large):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(text, "LARGE_BYTES", 100 if is_large else 10**9)
    fit = lw.linear("y ~ x", csv("g,x,y\n" + ENDINGS[name]))
    assert fit.statistics.n == (600 if name in ("subtotals", "the header again") else 300)
    np.testing.assert_allclose(fit.estimates, np.polyfit(*zip(*ROWS, strict=True), 1)[::-1], 1e-9)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY[:-9], "cut short"),
        (BODY[:2000] + "\0" * 3 + BODY[2100:], f"line {BODY[:2000].count('\n') + 2} holds zero bytes"),
        (BODY + "\0" * 500, "line 302 holds zero bytes"),
        (BODY.replace("a,250,", "a,1,250,"), "Line 251 has more cells"),
    ],
)
def test_size_does_not_change_a_refusal(csv, monkeypatch, content, message, is_large):
    monkeypatch.setattr(text, "BLOCK_BYTES", 700)
    monkeypatch.setattr(text, "LARGE_BYTES", 100 if is_large else 10**9)
    with pytest.raises(lw.DataError, match=message):
        lw.linear("x ~ 1", csv("g,x,y\n" + content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_zero_bytes_are_found_in_any_encoding(tmp_path, encoding):
    content = f"温度,电阻\n{BODY.replace('a,', '')}".encode(encoding)
    (path := tmp_path / "data.csv").write_bytes(content[:400] + bytes(1000) + content[1400:])
    with pytest.raises(lw.DataError, match=r"line \d+ holds zero bytes"):
        lw.linear(path)


def test_millions_of_blank_lines_take_little_memory(tmp_path):
    names = ",".join(f"v{index}" for index in range(200))
    rows = "".join(",".join([str(x), str(2 * x + 1), *"0" * 198]) + "\n" for x in range(4))
    (path := tmp_path / "blank.gz").write_bytes(gzip.compress(f"{names}\n{rows}".encode() + b"\n" * 20_000_000, 1))
    assert lw.linear("v1 ~ v0", path).estimates.tolist() == [1, 2]
    path.write_bytes(gzip.compress(f"{names}\n{rows}".encode() + b" ,\r\n" * 5_000_000, 1))
    assert lw.linear("v1 ~ v0", path).estimates.tolist() == [1, 2]
    path.write_bytes(gzip.compress(f"{names}\n{rows}".encode() + b"1\n" * 2_000_000, 1))
    with pytest.raises(lw.DataError, match="nearly all those cells are empty"):
        lw.linear("v1 ~ v0", path)


@pytest.mark.parametrize("is_large", [False, True])
def test_keys_that_turn_to_fractions_and_a_note_of_the_decimal_comma(csv, monkeypatch, is_large):
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)
    monkeypatch.setattr(text, "LARGE_BYTES", 100 if is_large else 10**9)
    keys = ["1", "2"] * 200 + ["1", "2,5"] * 900
    path = csv("k;y\n" + "".join(f"{key};{index % 7},5\n" for index, key in enumerate(keys)))
    assert sorted(lw.linear_by("y ~ 1", path, by="k").statistics["n"]) == [200, 900, 1100]
    assert str(lw.linear("y ~ 1", path)).count("the comma is the decimal mark") == 1


def test_codes_keep_their_zeros_however_late_they_come(csv):
    codes = ["100", "200"] * 200 + ["007", "7"] * 5
    path = csv("k,y\n" + "".join(f"{code},{index % 3}\n" for index, code in enumerate(codes)))
    assert sorted(lw.linear_by("y ~ 1", path, by="k").statistics["k"]) == ["007", "100", "200", "7"]
    assert len(lw.linear("y ~ k", path).terms) == 4


@given(st.lists(st.integers(0, 9), min_size=2, max_size=5), st.integers(0, 30), st.integers(0, 30), st.integers(1, 7))
def test_chunks_are_sliced_like_one_array(sizes, start, stop, step):
    values = np.arange(sum(sizes), dtype=float)
    series = pl.concat([pl.Series(part) for part in np.split(values, np.cumsum(sizes)[:-1])], rechunk=False)
    assert to_column("x", series).values[start:stop:step].tolist() == values[start:stop:step].tolist()
