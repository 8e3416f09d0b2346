"""Influence, lack of fit, residual tests and collinearity, against R."""

import numpy as np
import polars as pl
import pytest
from support import reference
from support.reference import block, close, close_p, data, model, r_name

import leastwise as lw

TESTED = ["simple_cars", "multiple_mtcars", "multiple_stackloss", "textbook_rocket_propellant"]
SEVERAL = ["multiple_mtcars", "multiple_stackloss", "textbook_delivery_time"]


def fitted(case, **options):
    return lw.linear(model(case), data(case), **options)


@pytest.mark.parametrize("case", [*TESTED, "textbook_delivery_time", "weighted_cars"])
def test_influence(case, route):
    fit, wanted = fitted(case, weights="w" if case == "weighted_cars" else None), block(case, "influence")
    table = fit.influence()
    renamed = {"standardised": "rstandard", "studentised": "rstudent", "cooks_distance": "cook"}
    for name in ("fitted", "residual", "leverage", "dffits", "covratio", *renamed):
        close(table[name], wanted[renamed.get(name, name)])
    for term in fit.terms:
        close(table[f"dfbetas_{term}"], wanted["dfbetas"][r_name(term)])
    close(fit.press().press, wanted["press"])
    close(fit.press().predicted_r_squared, 1 - wanted["press"] / block(case, "fit")["ss_total"])


def test_influence_keeps_the_users_row_numbers():
    table, wanted = fitted("weighted_cars", weights="w0").influence(), block("weighted_cars", "rows_zero_weights")
    assert table["row"].to_list() == (np.flatnonzero(pl.read_csv(data("weighted_cars"))["w0"] > 0) + 1).tolist()
    close(table["cooks_distance"], wanted["cook"])
    aliased = fitted("rank_deficient_mtcars").influence()
    close(aliased["leverage"], block("rank_deficient_mtcars", "rows")["leverage"])
    assert aliased["dfbetas_total"].is_null().all()


@pytest.mark.parametrize(
    "case",
    ["simple_cars", "categorical_toothgrowth", *(f"lack_of_fit_{x}" for x in ("massart", "pontius", "two_predictors"))],
)
def test_lack_of_fit(case):
    result, wanted = fitted(case).lack_of_fit(), dict(block(case, "lack_of_fit"))
    close_p(result.p_value, wanted.pop("p"))
    close([result.settings, result.statistic], [wanted.pop("levels"), wanted["f"]])
    close([getattr(result, name) for name in wanted], list(wanted.values()), floor=0)
    close(result.f_regression_vs_residual, block(case, "fit")["f"])
    close(result.table["sum_of_squares"][:3].sum(), block(case, "fit")["ss_total"])


@pytest.mark.parametrize("case", TESTED)
def test_residual_tests(case):
    rows = {row["test"]: row for row in fitted(case).diagnostics(shapiro_wilk=True).to_dicts()}
    expected = {
        "Shapiro-Wilk": block(case, "shapiro_wilk"),
        "Anderson-Darling": block(case, "anderson_darling"),
        "Breusch-Pagan": block(case, "breusch_pagan")["koenker"],
        "Durbin-Watson": block(case, "durbin_watson")["greater"],
        "reset": block(case, "reset")["powers_2_3"],
    }
    if not case.startswith("multiple"):
        expected["next power"] = block(case, "reset")["power_2"]
    for test, wanted in expected.items():
        close(rows[test]["statistic"], wanted["statistic"], 1e-8 if test == "Shapiro-Wilk" else 1e-9)
        close_p(rows[test]["p_value"], wanted["p"], 1e-6 if test in ("Shapiro-Wilk", "Durbin-Watson") else 1e-8)


@pytest.mark.parametrize("case", SEVERAL)
def test_several_predictors(case):
    fit, condition = fitted(case), block(case, "condition_number")
    close(fit.collinearity()["vif"], list(block(case, "vif").values()))
    close(fit.standardised()["estimate"], list(block(case, "standardised_coefficients").values()))
    close([fit.condition_number(False), fit.condition_number()], [condition["raw"], condition["unit_length_columns"]])


def test_generalised_vif():
    case = "categorical_unbalanced_moore"
    table = lw.linear("conformity ~ fcategory + partner_status", data(case)).collinearity()
    close(
        table["vif", "df"].to_numpy(), [[row["GVIF"], row["Df"]] for row in block(case, "gvif_additive_model").values()]
    )


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ 0 + a + b"])
def test_vif_is_about_the_means(formula):
    case = reference.pitfall("vif-no-const")
    close(lw.linear(formula, {**case["data"], "y": [1, 3, 2, 5]}).collinearity()["vif"], [case["right_answer"]] * 2)
