import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.reference import close

import leastwise as lw
from leastwise.formula.calculus import derivative, evaluate, inverse
from leastwise.formula.functions import FUNCTIONS
from leastwise.formula.parser import parse
from leastwise.formula.tree import Name, quote, render


@pytest.fixture
def table(rng):
    categories = {name: rng.choice(list(levels), 300) for name, levels in (("g", "abc"), ("h", "uv"), ("k", "pqr"))}
    return pd.DataFrame({**dict(zip("xzy", rng.uniform(1, 2, (3, 300)), strict=True)), **categories})


CODINGS = """g; 0 + g; g + h; 0 + g + h; g*h; g:h; 0 + g:h; g + g:h; x*g; x:g; x + x:g; 0 + x:g + g; g*h*k; g:h:k;
g*h*x; x:g:h; g:h + h:k; (g + h)*k - g:k; x*z*g - x:z; g + h + g:h:k; g:h + g"""


@pytest.mark.parametrize("right", CODINGS.split(";"))
def test_coding_agrees_with_formulaic(right, table):
    matrix = formulaic.model_matrix(right, table)
    theirs = dict(zip(matrix.columns, np.linalg.lstsq(matrix, table.y)[0], strict=True))
    fit = lw.linear(f"y ~ {right}", table)
    theirs = {frozenset(name.replace("[T.", "[").split(":")): value for name, value in theirs.items()}
    ours = {frozenset(name.split(":")): value for name, value in zip(fit.terms, fit.estimates, strict=True)}
    assert ours == pytest.approx(theirs, abs=1e-10)
    close(fit.predict(table[:3])["fit"], fit.fitted()[:3])


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("x**2 + x", "Intercept, x^2, x"),
        ("x + x² + I(x^2)", "Intercept, x, x^2"),
        ("poly(x, degree=3) - 1", "x, x^2, x^3"),
        ("-1 + ln(x) + 1/z", "log(x), 1/z"),
        (". - g - k", "Intercept, x, z, h[v]"),
        ('C(g, ref="b")', "Intercept, C(g)[a], C(g)[c]"),
        ("（x － 1）＾2 ＋ z", "Intercept, (x - 1)^2, z"),
        ("e^-x + I(g == 'a') + sin(2*pi*z)", 'Intercept, exp(-x), I(g == "a"), sin(2*pi*z)'),
    ],
)
def test_term_names(right, terms, table):
    assert ", ".join(lw.linear(f"y ~ {right}", table).terms) == terms


@pytest.mark.parametrize(
    "header",
    ["yield", "class", "温度℃", "Time (s)", "y (mm)", "a-b", "2theta", "R²", "flow m³/h", "C", "log", "pi", "a.b", "%"],
)
def test_headers_need_no_backticks(header):
    fit = lw.linear(f"y ~ {header} + {header}^2", {header: [1, 2, 3, 4], "y": [2, 5, 10, 17]})
    assert fit.estimates.tolist() == [1, 0, 1]


@example("`")
@given(st.text(min_size=1, max_size=12).filter(lambda header: header not in ("y", "Intercept")))
def test_any_header_works_in_backticks_and_survives_saving(tmp_path_factory, header):
    fit = lw.linear(f"y ~ {quote(header)}", {header: [1, 2, 4], "y": [2, 4, 9]})
    fit.save(path := tmp_path_factory.getbasetemp() / "header.json")
    assert lw.load(path).predict({header: [3]}).equals(fit.predict([3]))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ (x + z)^2", r"I\(\(x \+ z\)\^2\).*\(x \+ z\)\*\(x \+ z\)"),
        ("y ~ x*x", r"write x\^2"),
        ("y ~ 2*x", r"I\(2\*x\)"),
        ("y ~ x - z", "not in the model"),
        ("y ~ x + * z", r"\n  y ~ x \+ \* z\n          \^"),
        ("y ~ log(x", r"Expected '\)'"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y = x", "needs a '~'"),
        ("y ~ y + x", "is the response"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ poly(x, 2.5)", "whole number"),
        ("y ~ log(g)", "holds text"),
        ("y ~ g^2", "holds categories"),
        ("g ~ x", "holds text"),
        ("y ~ __import__('os').system('true')", "no function '__import__'"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested deeper"),
        ("y ~ .*.*.*.*.*.*.*.*.*.*C(x)*C(z)", "limit"),
    ],
)
def test_errors_say_what_and_where(formula, message, table):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.linear(formula, table)


def test_a_header_that_reads_as_a_formula_is_ambiguous():
    data = {"x": [1, 2, 4], "x-1": [0, 3, 4], "y": [1, 2, 2]}
    with pytest.raises(lw.FormulaError, match="could be the column"):
        lw.linear("y ~ x-1", data)
    assert lw.linear("y ~ `x-1`", data).terms == ("Intercept", "x-1")


PIECES = [*"xzgy10.+-*/:^(),~`'\"<=² ", "log(", "C(", "I(", "poly(", "days(", "max(", " and ", "not ", "2.5", "'a'"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=20, max_size=20))
def test_any_text_gives_a_result_or_our_error(texts):
    data = {"x": [1.0, 2, 4, 5, 9], "z": [0, 1, 0, 3, 2], "g": list("ababa"), "y": [1.0, 3, 2, 5, 4]}
    fit = lw.linear("y ~ x + g", data)
    for text in texts:
        for call in (
            lambda text: lw.linear(f"y ~ {text}", data),
            lambda text: lw.linear(f"{text} ~ x", data),
            lambda text: lw.linear("y ~ x", data, where=text),
            lambda text: lw.linear("y ~ x", data, weights=text),
            fit.test,
        ):
            try:
                assert str(call(text))
            except lw.LeastwiseError as error:
                assert str(error)


EXPRESSIONS = [*(f"{name}(u/2)" for name in FUNCTIONS), "2^u", "u^-1.5", "3 - 1/(2*u + 1)", "-u^2", "max(u, 0.1)*u"]


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_calculus(text):
    node = parse(text)
    assert parse(render(node, quote)) == node
    above, value, below = (evaluate(node, {"u": np.float64(u)}.get) for u in (0.7 + 1e-6, 0.7, 0.7 - 1e-6))
    close(evaluate(derivative(node, "u"), {"u": np.float64(0.7)}.get), (above - below) / 2e-6, 1e-7)
    if undo := inverse(node, Name("f")):
        close(evaluate(undo, {"f": value}.get), 0.7)
