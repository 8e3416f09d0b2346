"""Files as instruments and people lay them out. Each holds the same six points."""

import numpy as np
import pytest
from support.reference import close

import leastwise as lw

X = [10, 20, 30, 40, 50, 60]
Y = [3.5, 4.25, 7.75, 8.5, 11.25, 14.5]


def rows(form, x=X, y=Y):
    return "".join(form.format(x=a, y=b, i=i) + "\n" for i, (a, b) in enumerate(zip(x, y, strict=True), 1))


CSV = rows("{x},{y}")
TOP = rows("{x},{y}", X[:3], Y[:3])
BOTTOM = rows("{x},{y}", X[3:], Y[3:])
PLATE = "".join(f"{well}\t0.{i}1\t0.{i}2\t0.{i}3\n" for i, well in enumerate("ABCDEFGH"))
SETTINGS = "".join(f"Setting {name},{i},{i + 1}\n" for i, name in enumerate("abcdefghijklmnopqrstuvwxyz" * 20))
LAYOUTS = {
    "tabs, and spaces in names and remarks": "Logger\t\nRange\t5\t\t\nEnd of header\t\t\t\nno\tair flow\tx\ty\tnote\n"
    + rows("{i}\t1.5\t{x}\t{y}\tok").replace("ok", "valve shut", 2),
    "tabs, and an empty first column": "Writer\tAB\nSamples\t6\t6\t\nUnit\tN\tV\t\nIndex\tx (in)\ty (out)\tComment\n"
    + rows("\t{x}\t{y}").replace(".", ","),
    "tabs that pad": "x\t\ty\tz\n" + rows("{x}\t{y}\t\t1"),
    "names by spaces over tabs": "x y\n" + rows("{x}\t{y}"),
    "stars in the last row": "x,y,u,v,w\n" + rows("{x},{y},1,2,3").removesuffix("1,2,3\n") + "***,***,***\n",
    "words in the last row": "x,y,u,v\n" + rows("{x},{y},1,2").removesuffix("1,2\n") + "not yet read,to follow\n",
    "a word in an unused first column": "t,x,y\n" + rows("{i},{x},{y}").replace("6,60", "final,60"),
    "comments as wide as the table": "# Furnace log\n# Operator unknown\n#\n# x y\n" + rows("{x} {y}"),
    "comments below the names": '# x y\n# (s) (mm)\n# 2" pipe\n' + rows("{x} {y}"),
    "comments and no names": "# Operator unknown\n" + rows("{x} {y}"),
    "a row commented out": f"x,y\n{TOP}#35,99\n# 36,99\n// 37,99\n{BOTTOM}",
    "a labelled row commented out": "id,x,y\n" + rows("s{i},{x},{y}") + "#s7,70,99\n# s8,80,99\n",
    "a spaced row commented out": "x y\n" + rows("{x} {y}") + "# 70 99\n#80 99\n",
    "specimens with a number sign": "id,x,y\n" + rows("#{i},{x},{y}"),
    "a number sign as a name": "#,x,y\n" + rows("{i},{x},{y}"),
    "a word before the names": "Model:  2 Parameters (b1 and b2)\n\n     Start 1    Start 2     Value     Error\n"
    + "".join(f"  b{i} =  5   8   9.80000E+00  2.00000E-01\n" for i in range(1, 4))
    + "\nData:   y      x\n"
    + rows("    {y}E0   {x}E0"),
    "a percent sign before the names": "% made by a solver\n% x  y\n" + rows("{x}  {y}"),
    "results below": "x\tT\ty\tz\n" + rows("{x}\t30.0\t{y}\t1") + "0\n0\n\nResults\n\t1\t2\t3\n" + PLATE,
    "results below, under any heading": "x\tT\ty\tz\n" + rows("{x}\t30.0\t{y}\t1") + "\nPlate 1\n\t1\t2\t3\n" + PLATE,
    "results like the rows": f"x,y\n{CSV}\nFit results\n0.2,0.99\n",
    "a longer table below": f"x,y\n{CSV}\nu,v\n{CSV * 5}",
    "a longer table above": f"u,v\n{CSV * 5}\nx,y\n{CSV}",
    "a table above that has the response": f"y,v\n{CSV * 5}\nx,w,y\n".replace("y,v", "v,y") + rows("{x},0,{y}"),
    "a table above, separated otherwise": "u v w\n" + "1 2 3\n" * 30 + "\nx;y\n" + rows("{x};{y}"),
    "hundreds of settings above": f"{SETTINGS}\nx,y\n{CSV}",
    "a second run": f"Run,1\nx,y\ns,mm\n{TOP}\nRun,2\nOperator,Li\nx,y\ns,mm\n{BOTTOM}",
    "a remark amid the rows": f"x,y\n{TOP}pump restarted\n{BOTTOM}",
    "groups set apart": f"x,y\n{TOP}\n\n{BOTTOM}",
    "units and settings under the header": "t,x,y\ns,V,V\nCoupling,DC,DC\nGain,10,20\n" + rows("{i},{x},{y}"),
    "a setting with numbers under the header": "t,x,y\nRange,5,50\n" + rows("{i},{x},{y}"),
    "settings of any name beside units": "t,x,y\nDamping,10,10\ns,V,V\nBias,5,5\n" + rows("{i},{x},{y}"),
    "settings over labels": "id,x,y\nGain,10,10\nOffset (mV),0,0\n" + rows("Probe {i},{x},{y}"),
    "other signs for comments": "x y\n" + rows("{x} {y} # ok") + "% 7 8\n!9 10\n",
    "a data logger": '"TOA5","Station","CR1000"\n"STAMP","x","y"\n"TS","mV","Deg C"\n"","Avg","Smp"\n'
    + rows('"2026-01-0{i} 00:00:00",{x},{y}'),
    "units after a slash": "x/s,y / (m/s)\n" + CSV,
    "a name with a sign": "x,y,<5um count\n" + rows("{x},{y},7"),
    "a comma in a remark": "x,y,note\n" + rows("{x},{y},ok").replace("ok", "wet, then dry", 1),
    "a separator after every row": "x,y,lot\n" + rows("{x},{y},a,").replace("a,", "7,", 1),
}
NAMED = {
    "channels": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{x},{y},0"), "`1` ~ `x-axis`"),
    "channels under settings": ("Points,6,6\nx-axis,1,2\ns,V,V\n" + rows("{x},0,{y}"), "`2` ~ `x-axis`"),
    "years": ("Land,Code,1990,2005,2020\n" + rows("L{i},K,{x},5,{y}"), "`2020` ~ `1990`"),
    "wavelengths alone": ("260,280\n" + CSV, "`280` ~ `260`"),
    "doses": ("plate,0.5,1.5\n" + rows("p{i},{x},{y}"), "`1.5` ~ `0.5`"),
    "names that are units": ("Operator,Li\nt,V\n" + CSV, "V ~ t"),
    "Chinese, with a unit": ("级数,位置/mm\n" + CSV, "位置 ~ 级数"),
    "wavelengths, with no formula": ("Sample,260,280\n" + rows("s{i},{x},{y}"), None),
    "a sign first": ("dose,<5um count\n" + CSV, None),
    "a comment, with no formula": ("# Operator unknown\n# hour temp\n" + rows("{x} {y}"), None),
}


def check(fit):
    assert fit.statistics.n == 6
    close(fit.estimates, np.polyfit(X, Y, 1)[::-1])
    return str(fit)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_the_six_points_are_found(csv, name, ending):
    check(lw.linear("y ~ x", csv(LAYOUTS[name].replace("\n", ending))))


@pytest.mark.parametrize("name", NAMED)
def test_names_show_the_header(csv, name):
    content, formula = NAMED[name]
    fit = lw.linear(formula, csv(content))
    assert "no header" not in check(fit)


def test_a_header_of_years_is_never_a_row(csv):
    path = csv("Land,Code,2000,2010,2020\n" + rows("L{i},K,{x},{x}5,1{x}"))
    assert lw.read(path).names == ("Land", "Code", "2000", "2010", "2020")


def test_a_bad_cell_in_a_lone_column_is_no_header(csv):
    assert lw.read(csv("y\n1\n2\nspilt\n3\n4\n5\n6\n")).to_polars().shape == (7, 1)


def test_the_header_option_reaches_any_line(csv):
    content = LAYOUTS["a word before the names"]
    check(lw.linear("y ~ x", lw.read(csv(content), header=content[: content.index("Data:")].count("\n") + 1)))
    check(lw.linear(lw.read(csv(f"{SETTINGS}x,y\n{CSV}"), header=521)))


def test_what_is_left_out_is_named(csv):
    assert "part of the header: line 3, 4" in check(
        lw.linear("y ~ x", csv(LAYOUTS["units and settings under the header"]))
    )
    assert "below the table: line 9, 10" in check(lw.linear(csv(LAYOUTS["results like the rows"])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y,note\n" + rows("{x},{y},a") + "1,100,2203,a\n", "Line 8 has more cells"),
        ("x,y,note\n" + rows("{x},{y},") + "1,100,2203,\n", "Line 8 has more cells"),
        ("g,x,y,note\n" + rows("a,{x},{y},b") + "Li,Wei,70,15,b\n", "Line 8 has more cells"),
        ("x,y,z,note\n" + rows("{x},{y},1,ok") + "70,1,ok\n", "Line 8 lacks a cell"),
        (f"x,y\n{TOP}\nAfter lunch\n{BOTTOM}", "broken off in line 6 by 'After lunch'"),
        (f"x,y\n{TOP}35;9\n{BOTTOM}", r"line 5\).*'35;9'"),
        (f"x,y\n{TOP}ERR,ERR\n{BOTTOM}", r"line 5\).*'ERR'"),
        (f"x,y\n{TOP}sensor,fault\n{BOTTOM * 5}", r"line 5\).*'(sensor|fault)'"),
        (f"x,y\n{CSV}\n70,n.d.\n", r"line 9\).*'n.d.'"),
        (f"x,y\nblank,0.1\n{CSV}", r"line 2\).*'blank'"),
        (f"x,y\nl0,0.1\n{CSV}", r"line 2\).*'l0'"),
        (f"x,y\ns,mm\n{TOP}\nx,y\ns,cm\n{BOTTOM}", r"line 8\).*'(s|cm)'"),
    ],
)
def test_a_row_in_doubt_is_neither_fitted_nor_dropped(csv, content, message):
    with pytest.raises(lw.DataError, match=message):
        lw.linear("y ~ x", csv(content))
