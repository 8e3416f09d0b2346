from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.reference import block, close, close_p, data, r_name

import leastwise as lw

CASES = [
    ("multiple_mtcars", "mpg ~ cyl+disp+hp+drat+wt+qsec+vs+am+gear+carb"),
    ("multiple_stackloss", "stack_loss ~ ."),
]


@pytest.fixture
def table(rng):
    a, b, c = rng.normal(size=(3, 80))
    g = rng.choice(list("pqr"), 80)
    y = a * b + (a - 0.2) ** 2 + 4 * (g == "q") + rng.normal(size=80)
    return pd.DataFrame({"a": a, "b": b, "c": c, "g": g, "w": rng.uniform(1, 4, 80), "y": y})


@pytest.mark.parametrize(("case", "formula"), CASES)
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_steps_are_those_of_r(case, formula, criterion):
    for wanted in block(case, "stepwise")[criterion]:
        method = wanted["direction"].replace("both", "stepwise")
        result = lw.linear(formula, data(case)).select(method, criterion, start=wanted["start"])
        steps = [
            f"{'+' if action == 'add' else '-'} {term}" for action, term in result.table["action", "term"].rows()[1:]
        ]
        assert steps == wanted["steps"]
        close(np.diff(result.table[criterion]), np.diff(wanted["criterion_path"]))
        close(result.best.estimates, [wanted["coefficients"][r_name(term)] for term in result.best.terms])
        close(getattr(result.best.statistics, criterion), result.table[criterion][-1])


@pytest.mark.parametrize(("case", "formula"), CASES)
@pytest.mark.parametrize("criterion", ["aic", "bic", "cp", "adj_r_squared"])
def test_subsets_are_those_of_r(case, formula, criterion):
    ours, wanted = lw.linear(formula, data(case)).select("subsets", criterion, top=5).table, block(case, "best_subsets")
    each_size = ours.sort("coefficients", "rss").unique("coefficients", keep="first", maintain_order=True)
    for rows, expected in ((ours[:5], wanted[f"top_{criterion}"]), (each_size, wanted["best_of_each_size"])):
        assert rows["terms"].to_list() == [row["terms"] for row in expected]
        for name in ours.columns[2:]:
            close(rows[name], [row[name] for row in expected])


def test_subsets_keep_categories_whole_and_respect_hierarchy(table):
    needs = {"a": "", "b": "", "c": "", "g": "", "a^2": "a", "a:b": "a b", "c:g": "c g"}
    best = {}
    for terms in (terms for size in range(8) for terms in combinations(needs, size)):
        if all(set(needs[term].split()) <= set(terms) for term in terms):
            peer = smf.wls(" + ".join(["y ~ 1", *terms]).replace("a^2", "I(a**2)"), table, weights=table["w"]).fit()
            best.setdefault(len(peer.params), []).append(peer.ssr)
    result = lw.linear("y ~ " + " + ".join(needs), table, weights="w").select("subsets", top=2)
    close(
        result.table.sort("coefficients", "rss")["rss"],
        [rss for size in sorted(best) for rss in sorted(best[size])[:2]],
    )
    again = lw.linear(result.best.formula, table, weights="w")
    close([result.best.estimates, result.best.std_errors], [again.estimates, again.std_errors])


def test_pruning_loses_nothing(rng):
    for shared in (0, 1, 3):
        x = rng.normal(size=(40, 11)) + shared * rng.normal(size=(40, 1))
        y = x.sum(axis=1) * (shared == 1) + rng.normal(size=40)
        ours = lw.linear(x=x, y=y).select("subsets", top=1).table.sort("coefficients")["rss"][1:]
        x, y = x - x.mean(axis=0), y - y.mean()
        close(ours, [min(np.linalg.lstsq(x[:, c], y)[1][0] for c in combinations(range(11), k)) for k in range(1, 12)])


@pytest.mark.parametrize("method", ["stepwise", "forward", "backward", "subsets"])
def test_offsets_do_not_change_the_choice(table, method):
    formula = "y ~ a*b + a^2 + c + g"
    near = lw.linear(formula, table).select(method)
    far = lw.linear(formula, table.assign(a=table["a"] + 1e7, y=table["y"] + 1e7)).select(method)
    assert near.best.formula == far.best.formula
    close(far.table["rss"], near.table["rss"], 1e-7)
    assert {"a", "b"} <= set(near.best.terms) or "a:b" not in near.best.terms


def test_selection_by_f(table):
    result = lw.linear("y ~ a*b + c + g", table).select("backward", "F")
    assert result.table["term"].to_list() == [None, "c"]
    close_p(result.table["p_value"][1], smf.ols("y ~ a*b + c + g", table).fit().pvalues["c"])
    assert "c" in lw.linear("y ~ a*b + c + g", table).select("backward", "F", always="c").best.terms
    assert "p-values are too small" in str(result)


def test_the_chosen_fit_keeps_its_rows_and_needs_only_its_columns(table, tmp_path):
    table.loc[[3, 8], "c"] = np.nan
    table["g"] = table["g"].map({"p": 1, "q": 2, "r": 10})
    best = lw.linear('y ~ a*b + c + C(g, ref="2")', table, covariance="HC1").select().best
    assert best.formula == 'y ~ a + b + a:b + C(g, "2")'
    close(best.std_errors, lw.linear(best.formula, table.dropna(), covariance="HC1").std_errors)
    best.save(tmp_path / "best.json")
    saved = lw.load(tmp_path / "best.json")
    close(saved.fitted(table), saved.predict(table.dropna().drop(columns="c"))["fit"])


def test_more_candidates_than_rows_and_aliased_candidates(rng):
    x = rng.normal(size=(20, 30))
    fit = lw.linear(x=x, y=5 * x[:, 27] + rng.normal(size=20))
    assert fit.select().table["term"][1] == "x28"
    assert fit.select().best.statistics.df_residual >= 10
    with pytest.raises(lw.UnavailableError, match="forward"):
        fit.select("backward")
    twins = lw.linear(x=np.column_stack([x[:, :3], x[:, 0] + x[:, 1]]), y=x[:, 0] + x[:, 1] + 0.1 * x[:, 9])
    assert twins.select("forward").best.terms == ("Intercept", "x4")
    assert not np.isnan(twins.select("backward").best.estimates).any()
    with pytest.raises(lw.UnavailableError, match="determine"):
        twins.select("subsets")


def test_an_exact_fit_selects_the_smallest_exact_model(rng):
    x = rng.integers(0, 50, (30, 5))
    for method in ("stepwise", "forward", "subsets"):
        assert lw.linear(x=x, y=2 * x[:, 1] - x[:, 3]).select(method).best.terms == ("Intercept", "x2", "x4")


def test_nested_models(table):
    case, wanted = "multiple_mtcars", block("multiple_mtcars", "nested_f")
    result = lw.linear("mpg ~ wt + hp", data(case)).compare(lw.linear("mpg ~ wt + hp + disp + qsec", data(case)))
    close([result.df, result.df_residual, result.f, result.p_value], list(wanted.values()))
    full = lw.linear("y ~ a + b", table, covariance="HC3")
    close(full.compare(lw.linear("y ~ I(a + b)", table)).f, full.test("a = b").f)
    for other, message in [
        (lw.linear("y ~ c", table), "special case"),
        (lw.linear("y ~ a", table, exclude=1), "different rows"),
        (lw.linear("w ~ a", table), "response"),
        (lw.linear("y ~ a", table, weights="w"), "weights"),
    ]:
        with pytest.raises(lw.DataError, match=message):
            full.compare(other)


def test_lines_of_groups(table):
    result, full = lw.compare_lines("y ~ a", table, by="g"), smf.ols("y ~ a*g", table).fit()
    tests = dict(result.table["source", "p_value"].rows())
    for source, formula in (("Same slope", "a + g"), ("Same intercept", "a + a:g"), ("Same line", "a")):
        close_p(tests[source], full.compare_f_test(smf.ols(f"y ~ {formula}", table).fit())[1])
    own = [smf.ols("y ~ a", rows).fit().params for _, rows in table.groupby("g")]
    close(result.fit.estimates, np.array(own).T.ravel())
