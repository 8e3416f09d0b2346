"""What a workbook knows of its cells: their types, formulas and merges, and whether they are whole."""

import re
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
import xlsxwriter
from support.reference import close

import leastwise as lw

X = [1, 2, 3, 4, 5, 6]
Y = [1.522, 2.512, 3.922, 4.5, 5.125, 6.5]


@pytest.fixture
def xlsx(tmp_path):
    def write(x=X, y=Y, x_format=None, change=lambda sheet, book: None, **options):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", options) as book:
            sheet = book.add_worksheet("Data")
            sheet.write_row(0, 0, ["x", "y"])
            sheet.write_column(1, 0, x, x_format and book.add_format({"num_format": x_format}))
            sheet.write_column(1, 1, y)
            change(sheet, book)
        return path

    return write


@pytest.fixture
def ods(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return (
                value if value.startswith("<") else f'<t:table-cell o:value-type="string"><p>{value}</p></t:table-cell>'
            )
        return f'<t:table-cell o:value-type="float" o:value="{value}"/>'

    def write(x=X, y=Y, hidden=(), below=""):
        rows = [
            f"<t:table-row {'t:visibility="filter"' if line in hidden else ''}>{cell(a)}{cell(b)}</t:table-row>"
            for line, (a, b) in enumerate([("x", "y"), *zip(x, y, strict=True)], 1)
        ]
        space = "urn:oasis:names:tc:opendocument:xmlns"
        with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr(
                "content.xml",
                f'<o:document-content xmlns:o="{space}:office:1.0" xmlns:t="{space}:table:1.0"'
                f' xmlns="{space}:text:1.0">'
                f'<o:body><o:spreadsheet><t:table t:name="Data">{"".join(rows)}{below}</t:table>'
                "</o:spreadsheet></o:body></o:document-content>",
            )
        return path

    return write


def edited(path, pattern, replacement):
    """The same archive, uncompressed, with a change to its parts."""
    with zipfile.ZipFile(path) as old:
        parts = {name: re.sub(pattern, replacement, old.read(name)) for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, content in parts.items():
            new.writestr(name, content)
    return path


def check(data, x=X, y=Y, formula="y ~ x"):
    fit = lw.linear(formula, data)
    assert fit.statistics.n == len(x)
    close(fit.estimates, np.polyfit(x, y, 1)[::-1])
    return str(fit)


@pytest.mark.parametrize("decimal", [None, "comma"])
@pytest.mark.parametrize("y", [[*Y[:3], "4,5", "5,125", "6,5"], [*Y[:5], "6,5"]])
def test_a_number_keeps_its_value_beside_text(xlsx, ods, y, decimal):
    check(lw.read(xlsx(y=y), decimal=decimal))
    check(lw.read(ods(y=y), decimal=decimal))


def test_text_is_read_as_text_beside_numbers(xlsx):
    check(lw.read(xlsx(y=[*Y[:5], "6.500"]), decimal="comma"), y=[*Y[:5], 6500])
    with pytest.raises(lw.DataError, match=r"line 7.*'6,500'.*ambiguous"):
        lw.linear("y ~ x", xlsx(y=[*Y[:5], "6,500"]))


def test_numbers_keep_their_values_sideways_and_as_replicates(xlsx):
    def sideways(sheet, book):
        sheet.write_row(0, 0, ["x", *X])
        sheet.write_row(1, 0, ["y", *Y[:5], "6,5"])

    check(lw.read(xlsx([], [], change=sideways), decimal="comma"))
    path = xlsx(change=lambda sheet, book: sheet.write_column(0, 2, ["z", *Y[:5], "6,5"]))
    check(lw.read(path, decimal="comma", replicates=["y", "z"]), X * 2, Y * 2, "signal ~ x")


HOURS = [[-1, -0.5, 0, 0.5, 1, 1.5], [1332, 1356, 1380, 1404, 1428, 1452], [1500, 2400, 4800, 9000, 20000, 50000.25]]


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("hours", HOURS)
def test_durations(xlsx, hours, date_1904):
    path = xlsx([hour / 24 for hour in hours], x_format="[h]:mm:ss", date_1904=date_1904)
    assert lw.read(path).to_polars()["x"].to_list() == [timedelta(hours=hour) for hour in hours]


@pytest.mark.parametrize("hours", [*HOURS, [9, 9.25, 9.5, 10, 23, 25]])
def test_durations_in_ods_and_text(ods, csv, hours):
    parts = [("-" if hour < 0 else "", int(abs(hour)), int(abs(hour) % 1 * 60)) for hour in hours]
    cells = [f'<t:table-cell o:value-type="time" o:time-value="{s}PT{h:02}H{m:02}M00S"/>' for s, h, m in parts]
    text = "x,y\n" + "".join(f"{s}{h}:{m:02}:00,1\n" for s, h, m in parts)
    for path in (ods(cells), csv(text)):
        assert lw.read(path).to_polars()["x"].to_list() == [timedelta(hours=hour) for hour in hours]


def test_a_table_away_from_the_corner(xlsx):
    def moved(sheet, book):
        sheet.write_row(0, 0, ["", ""])
        sheet.write_column(4, 2, ["t", *(40 * x for x in X)], book.add_format({"num_format": "[h]:mm"}))
        sheet.write_column(4, 3, ["v", *Y])

    path = edited(xlsx([], [], change=moved), rb'(?s)<row r="1".*?</row>', b"")
    check(path, [40 * 86400 * x for x in X], formula="v ~ t")


def test_early_dates_stay_dates(xlsx):
    dates = [datetime(1900 + year, 7, 1) for year in range(6)]
    assert lw.read(xlsx(dates, x_format="yyyy-mm-dd")).to_polars()["x"].to_list() == dates


@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v/>", b"<v></v>", b""])
@pytest.mark.parametrize("count", [1, 6])
def test_a_formula_that_was_never_calculated(xlsx, command, stored, count):
    path = edited(xlsx(y=["=A2*2"] * count + Y[count:]), rb"<v>0</v>(?<=</f><v>0</v>)", stored)
    status, _, error = command("fit", path)
    assert status == 2
    assert re.search(r"line 2\), the column 'y' has a formula that was never calculated", " ".join(error.split()))
    assert lw.linear("x ~ 1", path).estimates == [3.5]


def test_formulas_with_results_are_values(xlsx):
    def formulas(sheet, book):
        for row, value in enumerate([0, *Y[1:]], 1):
            sheet.write_formula(row, 1, "=RAND()", None, value)
        sheet.write_row(7, 0, ["Total"])
        sheet.write_formula(7, 2, "=SUM(B2:B7)")

    check(xlsx(change=formulas), y=[0, *Y[1:]])


def test_hidden_rows_are_named(xlsx, ods):
    def hide(sheet, book):
        for row in (2, 3, 20):
            sheet.set_row(row, options={"hidden": True})

    for path in (xlsx(change=hide), ods(hidden=(3, 4))):
        assert "used like the others: line 3, 4." in " ".join(check(path).split())


def test_a_merged_cell_counts_for_each_reading(xlsx, ods):
    def merge(sheet, book):
        for x in range(3):
            sheet.merge_range(2 * x + 1, 0, 2 * x + 2, 0, x)
            sheet.merge_range(2 * x + 1, 2, 2 * x + 2, 2, x * x)
        sheet.write(0, 2, "mean")

    spanned = '<t:table-cell o:value-type="float" o:value="{}" t:number-rows-spanned="2"/>'
    cells = [cell for x in range(3) for cell in (spanned.format(x), "<t:covered-table-cell/>")]
    for path in (ods(cells), xlsx([], change=merge)):
        assert "merged cell" in check(path, [0, 0, 1, 1, 2, 2])
    check(path, [0, 1, 2], [0, 1, 4], "mean ~ x")


@pytest.mark.parametrize("corner", [(99_999, 198), (1_048_575, 16_383), (0, 16_383), (1_048_575, 0)])
def test_a_far_cell_does_no_harm(xlsx, corner):
    path = xlsx(change=lambda sheet, book: sheet.write(*corner, "note"))
    check(path)
    check(lw.read(edited(path, rb"<dimension [^>]*>", b""), range="A1:B7"))


def test_far_cells_in_ods_and_formats_in_another_sheet(xlsx, ods):
    far = '<t:table-row t:number-rows-repeated="999990"/><t:table-row><t:table-cell t:number-columns-repeated="900"/>'
    check(ods(below=f'{far}<t:table-cell o:value-type="float" o:value="1"/></t:table-row>'))
    check(
        xlsx(
            change=lambda _, book: book.add_worksheet().write_blank(13_000, 16_383, None, book.add_format({"bold": 1}))
        )
    )


def test_a_sheet_that_is_nearly_all_gaps_is_refused(xlsx):
    with pytest.raises(lw.DataError, match="nearly all those cells are empty"):
        lw.read(xlsx(change=lambda sheet, book: [sheet.write(index, index, 1) for index in range(9, 3000)]))


def test_damage_is_found_anywhere(xlsx, ods):
    many = [*range(500), 300.25]
    for path in (edited(xlsx(many, many), b"^$", b""), ods(many, many)):
        path.write_bytes(path.read_bytes().replace(b"300.25", b"700.25"))
        with pytest.raises(lw.DataError, match="damaged"):
            lw.read(path)
    with pytest.raises(lw.DataError, match="damaged"):
        lw.read(edited(xlsx(), rb'(?s)<row r="5".*', b""))


@pytest.mark.parametrize("arguments", [[], ["y ~ x"], ["--replicates", "y,y2"]])
def test_an_empty_sheet_is_not_passed_over(xlsx, command, arguments):
    def samples(sheet, book):
        sheet.write(0, 2, "y2")
        other = book.add_worksheet("Samples")
        other.write_column(0, 0, ["y", *Y])
        other.write_column(0, 1, ["dilution", *X])

    status, _, error = command("calibrate", xlsx([], [], change=samples), *arguments)
    assert (status, "The sheet 'Data' has no rows" in error) == (2, True)
