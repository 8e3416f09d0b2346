"""A report depends on no setting of the calling program, and changes none."""

import decimal
import os
import subprocess
import sys
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

import leastwise as lw
from leastwise.document.numbers import with_uncertainty

DATA = {"x": [1, 2, 3, 4, 5, 6], "y": [3.1, 4.9, 7.2, 8.8, 11.1, 13.0]}


def written(fit, path):
    fit.report(path)
    return path.read_bytes()


def test_reports_in_threads(tmp_path):
    fit = lw.theil_sen("y ~ x", DATA)
    alone = written(fit, tmp_path / "alone.html")
    before = (repr(matplotlib.rcParams), list(warnings.filters))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda index: written(fit, tmp_path / f"{index}.html"), range(4))) == {alone}
    assert (repr(matplotlib.rcParams), list(warnings.filters)) == before


def test_the_users_matplotlib_settings(tmp_path):
    fit = lw.theil_sen("y ~ x", DATA)
    usual = written(fit, tmp_path / "usual.html")
    settings = {"axes.formatter.use_mathtext": True, "text.usetex": True, "savefig.bbox": "tight", "lines.marker": "x"}
    with matplotlib.rc_context(settings):
        assert written(fit, tmp_path / "other.html") == usual
        assert {key: matplotlib.rcParams[key] for key in settings} == settings
    with matplotlib.rc_context({"axes.formatter.use_mathtext": True}):
        assert "2" in [label.get_text() for label in fit.plot().axes[0].get_xticklabels()]


@pytest.mark.parametrize(
    ("backend", "kept"), [("module://matplotlib_inline.backend_inline", ""), ("no", ""), ("pdf", "pdf")]
)
def test_a_report_needs_no_backend(backend, kept, tmp_path):
    script = f"""
import os, leastwise as lw
lw.theil_sen("y ~ x", {DATA}).report("out.html")
import matplotlib
assert os.environ["MPLBACKEND"] == {backend!r}
assert {kept!r} in (matplotlib.get_backend(auto_select=False) or "")
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"MPLBACKEND": backend}, cwd=tmp_path, check=True)
    assert "<svg" in (tmp_path / "out.html").read_text("utf-8")


def test_the_callers_decimal_context():
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, Emax=2, traps=[decimal.Inexact]) as context:
        context.clear_flags()
        assert with_uncertainty(120.3012, 0.11, 120.0512, -0.001) == ["120.30", "0.11", "120.05", "0.00"]
        assert with_uncertainty(6.0221e23, 3.14e20) == ["6.0221e23", "0.0031e23"]
        assert not any(context.flags.values())


@pytest.mark.parametrize("odd", ["\uffff", "\ufffe", "\x9b"])
def test_what_xml_cannot_hold_is_spelt_out(odd, command, csv, tmp_path):
    path = csv(f"x{odd}z,y\n1,2\n2,4\n3,7\n4,8\n")
    assert command("fit", path, "--report", tmp_path / "out.docx", "--plot", tmp_path / "out.svg")[0] == 0
    with zipfile.ZipFile(tmp_path / "out.docx") as word:
        body = word.read("word/document.xml")
    for content in (body, (tmp_path / "out.svg").read_bytes()):
        assert ascii(f"x{odd}z")[1:-1] in "".join(ElementTree.fromstring(content).itertext())
    assert b"<w:tr><w:trPr><w:tblHeader/>" in body
    assert b"<w:tr><w:trPr><w:cantSplit/>" in body
