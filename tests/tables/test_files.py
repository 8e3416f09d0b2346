import gzip
import io
import json
import sys
import zipfile
from datetime import datetime, time

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reference import close

import leastwise as lw
from leastwise.tables.files import text, workbooks

X, Y = [1.0, 2.0, 3.5, 4.0, 5.0], [-2.5, 4.25, 1006.0, 8.0, 0.001]
ROWS = "1,-2.5\n2,4.25\n3.5,1006\n4,8\n5,0.001\n"
SPACES = """\
   x  y (mm)  the remark
 1.0    -2.5  all well
 2.0    4.25
 3.5  1006.0  a b
 4.0       8  ok
 5.0    1e-3  ok
"""
SAME = {
    "blank lines and trailing separators": "\n\nx,y,,\n" + ROWS.replace("\n", ",,\n\n") + ",,,\n",
    "tabs, with a gap beside a numbered label": "Spring test\nx\tremark\tz\ty\n" + ROWS.replace(",", "\tlot 7\t\t"),
    "old Mac": ("x,y\n" + ROWS).replace("\n", "\r"),
    "titles": 'Spring test\nOperator:,Li\nDate,2026-01-05\n"Run 4, room 2"\n\nx,y\n' + ROWS,
    "many settings above": "".join(f"setting {name},{value}\n" for value, name in enumerate("abcdefgh"))
    + "\nx,y\n"
    + ROWS,
    "comments": "# made today\n# x,y\n" + ROWS.replace("4,8", "# a pause\n4,8"),
    "units": "x,y\nN,(mm)\n" + ROWS,
    "units in the header": " X (N) , y [mm]\n" + ROWS,
    "no header": ROWS,
    "not at the corner": ",,\n,,x,y\n" + "".join(f",,{row}\n" for row in ROWS.split()),
    "totals": "x,y\n" + ROWS + "Total,1015.751\nMean,203.15\n",
    "totals with labels": "id,x,y\n"
    + "".join(f"s{row[0]},{row}\n" for row in ROWS.split())
    + "合计,15.5,1015.75\nSD,1.6,448\n",
    "bare totals": "x,y\n" + ROWS + "15.5,1015.751\n",
    "bare means": "x,y\n" + ROWS + "\n3.1,203.15\n",
    "subtotals": "g,x,y\na,1,-2.5\na,2,4.25\nSubtotal,3,1.75\nb,3.5,1006\nb,4,8\nb,5,0.001\nSubtotal,12.5,1014.001\n",
    "notes": "x,y\n" + ROWS + "\nSlope,12\nSource: our lab, 2026\n* see the notebook\n",
    "a note with no gap": "x,y\n" + ROWS + "Measured by Li\n",
    "a remark beside": "x,y\n" + ROWS.replace("4,8", "4,8,wobbly"),
    "repeated header": "x,y\n" + ROWS.replace("4,8", "x,y\n4,8"),
    "semicolons": "x;y\n1;-2,5\n2;4,25\n3,5;1.006\n4;8\n5;0,001\n",
    "quoted decimal commas": 'x,y\n1,"-2,5"\n2,"4,25"\n"3,5","1 006"\n4,8\n5,"0,001"\n',
    "thousands": "x\ty\n1\t−2.50\n2\t4.25\n3.5\t1,006.00\n4\t8\n5\t1D-3\n",
    "full width": "x，y\n１，－２．５\n2,4.25\n３.５，1006\n4，8\n5，1×10⁻³\n",
    "percent": "x,y\n1,-250%\n2,425%\n3.5,100600%\n4,800 %\n5,0.1%\n",
    "a unit in each cell": "x,y\n" + ROWS.replace("\n", " mm\n"),
    "spaces": SPACES,
    "single spaces": "x y\n" + ROWS.replace(",", " "),
    "written by R": '"x" "y"\n'
    + "".join(f'"{i}" {row}\n' for i, row in enumerate(ROWS.replace(",", " ").splitlines(), 1)),
    "Markdown": "| x | y |\n|---|--:|\n" + "".join(f"| {row.replace(',', ' | ')} |\n" for row in ROWS.split()),
    "in a fence": f"```csv\nx,y\n{ROWS}```\n",
    "sideways": "Table 3\nx,1,2,3.5,4,5\ny,-2.5,4.25,1006,8,0.001\n",
    "sideways with names": "sample,A,B,C,D,E\nx,1,2,3.5,4,5\ny,-2.5,4.25,1006,8,0.001\n",
    "sideways and folded": "x 1 2 3.5\ny -2.5 4.25 1006\nx 4 5\ny 8 0.001\n".replace(" ", "\t"),
    "unused junk": "x,y,z,z,d\n" + ROWS.replace("\n", ',"1,234",<3,03/04/2026\n'),
}


def check(data, formula="y ~ x"):
    fit, wanted = lw.linear(formula, data), lw.linear(x=X, y=Y)
    assert (fit.statistics.n, fit.estimates.tolist()) == (5, wanted.estimates.tolist())
    return fit


@pytest.mark.parametrize("name", SAME)
def test_the_same_table(csv, name):
    assert str(check(csv(SAME[name])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "cp1252"])
def test_encodings(csv, encoding):
    x, y = ("Länge", "Dämpfung") if encoding == "cp1252" else ("温度", "电阻")
    check(csv(f"{x},{y}\n{ROWS}".replace("\n", "\r\n"), encoding=encoding), f"{y} ~ {x}")
    check(lw.read(csv(f"жар,y\n{ROWS}", encoding="koi8-r"), encoding="koi8-r"), "y ~ жар")


def test_gzip_parquet_and_standard_input(tmp_path, monkeypatch, command):
    (tmp_path / "a.gz").write_bytes(packed := gzip.compress(f"x,y\n{ROWS}".encode()))
    check(tmp_path / "a.gz")
    pl.DataFrame({"x": X, "y": Y}).write_parquet(tmp_path / "b")
    check(tmp_path / "b")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert json.loads(command("fit", "-", "--json")[1])["statistics"]["n"] == 5
    (tmp_path / "a.gz").write_bytes(packed[:-9])
    with pytest.raises(lw.DataError, match=r"a\.gz"):
        check(tmp_path / "a.gz")


def test_workbooks(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Nothing here")
        book.add_worksheet("Old").write_column(0, 0, ["p", 1, 2, 3])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 0, "A title")
        clock = book.add_format({"num_format": "hh:mm"})
        for column, values in enumerate(
            [["x", *X, 6], ["y", *Y[:1], "4,25", *Y[2:]], ["tiny", *np.array(X) / 3e12]], 2
        ):
            sheet.write_column(3, column, values)
        sheet.write_formula(9, 3, "=1/0", None, "#DIV/0!")
        sheet.write(3, 5, "at")
        sheet.write_column(4, 5, [time(hour, 30) for hour in range(5)], clock)
    (dropped,) = (finding for finding in check(path).findings if finding.code == "rows_dropped")
    assert dropped.details["lines"] == (10,)
    close(lw.read(path).to_polars()["tiny"][:5], np.array(X) / 3e12, 1e-15, 0)
    assert lw.read(path).to_polars()["at"][1].seconds == 5400
    check(lw.read(path, sheet="data", range="C4:D9"))
    assert lw.linear("p ~ 1", path).estimates == [2]
    with pytest.raises(lw.DataError, match="Did you mean 'Data'"):
        lw.read(path, sheet="Dta")
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(lw.DataError, match="limit"):
        lw.read(path)


@pytest.mark.parametrize(
    ("content", "message", "options", "y"),
    [
        ("x;y\n1;1,234\n2;2,345\n3;3,456\n", "line 2.*ambiguous.*decimal", {"decimal": "comma"}, 1.234),
        ("x\ty\n1\t1,234\n2\t987\n3\t3,456\n", "ambiguous", {"decimal": "."}, 1234),
        ("x;y\n1;1.234\n2;987\n3;3.456\n", "ambiguous", {"decimal": ","}, 1234),
        ("x\ty\n1\t1.234\n2\t2,5\n3\t3.456\n4\t4.567\n", "ambiguous", None, None),
        ("x,y\n1,2\n2,<0.05\n3,4\n4,5\n", "line 3.*'<0.05'.*missing=", {"missing": "<0.05"}, 2),
        ("x,y\n1,2\n2,3\n3,4\n4,n.d.\n", "line 5.*'n.d.'", {"missing": ["n.d."]}, 2),
        ("x,y\n1,12..5\n2,3\n3,4\n4,5\n", "line 2.*'12..5'", None, None),
        ("x,y\n1,5%\n2,6\n3,7%\n", "line 3.*percent", None, None),
        ("x,y\n03/04/2026,1\n05/04/2026,2\n06/04/2026,4\n", "'03/04/2026'.*date_order", {"date_order": "dmy"}, 1),
        ("x,y,y\n1,2,3\n2,4,5\n3,5,7\n", "y_1 or y_2", {"replicates": "y"}, 2),
        ("x,y\n1,2\n2,1,234\n3,4\n4,5\n5,7\n", "Line 3 has more cells", None, None),
        ('x,y,n\n1,2,"a\n2,3,b\n3,4,c\n', "line 2, a quotation mark", None, None),
        ("x,y\n1,2\n2,3\n3,5\n\ny,x\n1,2\n2,3\n3,4\n", "broken off in line 6.*range=", {"range": "1:5"}, 2),
        ("", "empty", None, None),
        ("x,y\n", "no rows", None, None),
    ],
)
def test_what_is_unclear_is_refused_and_can_be_settled(csv, content, message, options, y):
    with pytest.raises(lw.DataError, match=message):
        lw.linear("y ~ x", csv(content))
    if options:
        assert lw.read(csv(content), **options).to_polars()["y"][0] == y


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %H:%M",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_dates(csv, pattern):
    moments = [datetime(2026, 3, 4, 0, 5), datetime(2026, 3, 14, 12, 30), datetime(2026, 11, 1, 23, 59)]
    path = csv("t;y\n" + "".join(f"{moment.strftime(pattern)};1\n" for moment in moments))
    assert lw.read(path).to_polars()["t"].to_list() == moments


def test_missing_marks_are_reported_by_line(csv):
    fit = lw.linear("y ~ x", csv('Title\nx,y,note\n1,NA,"two\nlines"\n\n2,-\n3,#N/A\n4,\n#DIV/0!,2\n' + ROWS))
    assert next(one for one in fit.findings if one.code == "rows_dropped").details["lines"] == (3, 6, 7, 8, 9)


def test_keys_and_labels_stay(csv):
    path = csv(
        "g,level,x,y\n" + "".join(f"0{7 + i % 2},{['min', 'total', 'max'][i % 3]},{i},{i * i}\n" for i in range(9))
    )
    fit = lw.linear("y ~ x + g + level", path)
    assert (fit.statistics.n, fit.terms[2]) == (9, "g[08]")


def test_replicates_side_by_side(csv, command):
    path = csv("c,Rep 1,Rep 2\n1,2.0,2.2\n2,4.1,\n3,5.9,6.2\n")
    result = json.loads(command("fit", path, "signal ~ c", "--replicates", "rep 1,rep 2", "--json")[1])
    close(
        [row["estimate"] for row in result["coefficients"]],
        np.polyfit([1, 1, 2, 3, 3], [2, 2.2, 4.1, 5.9, 6.2], 1)[::-1],
    )
    assert lw.linear(lw.read(path, replicates=["Rep 1", "Rep 2"])).formula == "Rep ~ c"


def test_control_codes_do_not_reach_the_terminal(csv, command):
    for formula in ("y ~ .", "y ~ absent"):
        assert "\x1b" not in "".join(
            command("fit", csv("x\x1b[2J,y,g\n" + ROWS.replace("\n", ",\x1b]0;a\n").replace("a", "b", 2)), formula)[1:]
        )


def test_limits(csv, monkeypatch):
    with pytest.raises(lw.DataError, match="limit"):
        lw.read(csv("1," * 30_000))
    monkeypatch.setattr(text, "MOST_LINE_BYTES", 100)
    with pytest.raises(lw.DataError, match="longer than the limit"):
        lw.read(csv("a" * 200))


@pytest.mark.parametrize(
    ("separator", "mark", "encoding"),
    [(",", ".", "utf-8"), (";", ",", "gbk"), ("\t", ".", "utf-16"), (" ", ".", "utf-8")],
)
def test_a_large_file_in_blocks(csv, monkeypatch, rng, separator, mark, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", 5000)
    x, y = np.arange(4000.0), rng.normal(size=4000).round(4)
    x[3000], y[1000] = 1.5, np.nan
    rows = [
        [f"{a:g}".replace(".", mark), f"{b}".replace(".", mark), "甲乙"[i % 2], str(i % 3)]
        for i, (a, b) in enumerate(zip(x, y, strict=True))
    ]
    rows[2000][2:] = ['"甲"', "0"]
    rows.insert(2500, [])

    def write():
        lines = [["x", "y", "组别", "k"], *rows, ["合计", "9", "", ""], ["Note:", "by", "Li"]]
        return csv("".join(separator.join(row) + "\r\n" for row in lines), encoding=encoding)

    fit = lw.linear("y ~ x + 组别 + C(k)", write())
    wanted = lw.linear(
        "y ~ x + C(g) + C(k)",
        {"x": x, "y": y, "g": 1 - np.arange(4000) % 2, "k": np.where(x == 2000, 0, np.arange(4000) % 3)},
    )
    close(fit.estimates, wanted.estimates, 1e-13, 0)
    assert next(one for one in fit.findings if one.code == "rows_dropped").details["lines"] == (1002,)
    rows[2700][1] = "n.d."
    with pytest.raises(lw.DataError, match=r"line 2702.*n\.d\."):
        lw.linear("y ~ x", write())


@settings(max_examples=150)
@given(st.data())
def test_a_random_table_in_a_random_style_reads_back(tmp_path_factory, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    rng = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    n, width, decimals = pick(5, 12, 40), pick(2, 3, 5), pick(1, 2, 4)
    values = (rng.normal(size=(n, width)) * 10.0 ** rng.integers(0, 7, width)).round(decimals) + 0.0
    names = [*rng.permutation(["load", "温度", "yield", "flow rate", "c_A", "Länge"][:: pick(1, -1)])[:width]]
    separator, mark, minus = pick(",", ";", "\t", "|", "  "), pick(".", ","), pick("-", "−")
    spelling = str.maketrans({".": mark, ",": pick("", ",."[mark == ","], "'"), "-": minus})
    rows = [[f"{value:,.{decimals}f}".translate(spelling) for value in row] for row in values]
    rows = [names, *[["(mm)"] * width] * pick(0, 1), *rows, *[["Total", *rows[0][1:]]] * pick(0, 1)]
    lines = [separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in rows]
    lines = [*pick([], ["Results of 2026", ""], ["# exported"]), *lines, *pick([], ["", "Checked by Li"])]
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes(pick("\n", "\r\n").join(lines).encode(pick("utf-8", "utf-8-sig", "utf-16")))
    table = lw.read(path).to_polars()
    assert table.columns == names
    assert np.array_equal(table.to_numpy(), values)


PIECES = [*'xy12.,;\t \n\n"-#%/:e|', "1.5", "\r", "x,y\n", "1,2\n", "Total", "NA", "2026-01-0", "３", "\0", "（", "mm"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=40) | st.binary(max_size=40))
def test_any_content_gives_a_result_or_a_clear_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8", "replace"))
    calls = [
        lambda: lw.read(path).to_polars(),
        lambda: lw.linear("y ~ x", path),
        lambda: lw.linear(path),
        lambda: lw.load(path),
    ]
    for fit in (lw.linear, lw.curve):
        calls.append(lambda fit=fit: fit(f"y ~ {content}", {"x": X, "y": Y}))
    for call in calls:
        try:
            assert call() is not None
        except lw.LeastwiseError as error:
            assert str(error)


def test_other_archives_are_not_workbooks(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("a.txt", "x")
    with pytest.raises(lw.DataError, match="not a workbook"):
        lw.read(tmp_path / "a.xlsx")


def test_a_row_of_rising_numbers_and_a_remark_is_no_header(csv):
    remarks = ["ok"] * 17 + ["4", "2.5", "ok"]
    path = csv("x;y;remark\n" + "".join(f"{x};{3 * x - 20};{remark}\n" for x, remark in enumerate(remarks)))
    assert lw.read(path).to_polars()["x"].to_list() == list(range(20))
