"""Against R's results for public data sets."""

import numpy as np
import polars as pl
import pytest
from support.reference import block, check_coefficients, close, close_p, data, model, r_name

import leastwise as lw

CASES = """simple_cars multiple_mtcars multiple_stackloss categorical_toothgrowth categorical_unbalanced_moore
categorical_warpbreaks missing_airquality rank_deficient_mtcars lack_of_fit_massart lack_of_fit_pontius
lack_of_fit_two_predictors hac_lakehuron cluster_chickweight textbook_delivery_time textbook_rocket_propellant
textbook_wire_resistance"""
VARIANTS = [
    ("simple_cars", "fit_through_origin", "dist ~ 0 + speed", {}),
    ("weighted_cars", "fit", None, {"weights": "w"}),
    ("weighted_cars", "fit_zero_weights", None, {"weights": "w0"}),
    ("missing_airquality", "fit_without_solar", "Ozone ~ Wind + Temp", {}),
    ("rank_deficient_mtcars", "fit_other_order", "mpg ~ total + gear + carb + wt", {}),
    ("rank_deficient_mtcars", "fit_constant_column", "mpg ~ constant + wt", {}),
    ("rank_deficient_mtcars", "fit_empty_cell", "mpg ~ C(cyl) * C(gear)", {}),
]


def fitted(case, formula=None, **options):
    return lw.linear(formula or model(case), data(case), **options)


def check_fit(fit, expected):
    check_coefficients(fit.coefficients, expected["coefficients"])
    stats = fit.statistics
    for name in ("n", "rank", "df_model", "df_residual", "ss_regression", "ss_total", "f", "sigma", "aic", "bic"):
        close(getattr(stats, name), expected[name])
    ours = [stats.rss, stats.r_squared, stats.adj_r_squared, stats.log_likelihood, stats.variance_ml]
    close(ours, [expected[name] for name in ("ss_residual", "r_squared", "adj_r_squared", "loglik", "sigma2_ml")])
    close([stats.variance_low, stats.variance_high], expected["sigma2_ci"])
    close_p(stats.f_p_value, expected["f_p"])
    kept = ~np.isnan(fit.estimates)
    whole = len(expected["vcov"]) == len(kept)
    close(fit.covariance if whole else fit.covariance[kept][:, kept], expected["vcov"])


@pytest.mark.parametrize(
    ("case", "name", "formula", "options"), [*((case, "fit", None, {}) for case in CASES.split()), *VARIANTS]
)
def test_fit(case, name, formula, options):
    check_fit(fitted(case, formula, **options), block(case, name))


def test_an_enum_keeps_its_order():
    table = pl.read_csv(data("categorical_warpbreaks"), schema_overrides={"tension": pl.Enum(["L", "M", "H"])})
    check_fit(lw.linear("breaks ~ wool * tension", table), block("categorical_warpbreaks", "fit_levels_LMH"))


@pytest.mark.parametrize(
    ("case", "kind"),
    [
        *((case, 1) for case in ("simple_cars", "missing_airquality", "rank_deficient_mtcars", "weighted_cars")),
        *(
            (case, kind)
            for case in CASES.split()
            if case.startswith(("mul", "cat", "textbook_d"))
            for kind in (1, 2, 3)
        ),
    ],
)
def test_anova_by_term(case, kind):
    table = fitted(case, weights="w" if case == "weighted_cars" else None).anova(kind).filter(pl.col("df") > 0)
    expected = block(case, f"anova_type{kind}")
    assert [r_name(source) for source in table["source"][:-1]] == list(expected)[:-1]
    for row, wanted in zip(table.to_dicts(), expected.values(), strict=True):
        close([row["df"], row["sum_of_squares"], row["f"]], [wanted["df"], wanted["ss"], wanted.get("f")])
        close_p(row["p_value"], wanted.get("p"))


@pytest.mark.parametrize(
    ("case", "name", "formula"),
    [
        ("simple_cars", "prediction_99", None),
        ("simple_cars", "prediction_through_origin", "dist ~ speed - 1"),
        *(
            (case, "prediction", None)
            for case in CASES.split()
            if case.startswith(("simple", "multiple", "textbook", "categorical_t", "categorical_w"))
        ),
    ],
)
def test_prediction(case, name, formula):
    fit, expected = fitted(case, formula), block(case, name)
    new, level = [point["at"] for point in expected["points"]], expected["level"]
    for columns, key, options in [
        ("fit", "fit", {}),
        ("std_error", "se_fit", {}),
        (["conf_low", "conf_high"], "mean_ci", {}),
        (["pred_low", "pred_high"], "prediction", {}),
        (["pred_low", "pred_high"], "prediction_mean_of_5", {"readings": 5}),
        (["conf_low", "conf_high"], "working_hotelling", {"simultaneous": True}),
    ]:
        close(fit.predict(new, level, **options)[columns].to_numpy(), [point[key] for point in expected["points"]])


def test_weighted_prediction():
    fit, expected = fitted("weighted_cars", weights="w"), block("weighted_cars", "prediction")
    expected = pl.DataFrame(expected, strict=False)
    for table in (
        fit.predict({"speed": expected["speed"], "w": expected["weight"]}),
        fit.predict(expected["speed"], weights=expected["weight"]),
    ):
        close(table["conf_low", "conf_high"].to_numpy(), expected["mean_ci"].to_list())
        close(table["pred_low", "pred_high"].to_numpy(), expected["prediction"].to_list())


def test_tests_of_a_line():
    fit = fitted("simple_cars")
    for term, key in (("speed", "slope"), ("Intercept", "intercept")):
        wanted = block("simple_cars", "tests_against_constants")[key]
        for sign, p in (("=", "p"), ("<", "p_less"), (">", "p_greater")):
            result = fit.test(f"{term} {sign} {wanted['null']}")
            close([result.statistic, result.df_residual], [wanted["t"], wanted["df"]])
            close_p(result.p_value, wanted[p])
    close(fit.intervals(0.99)["conf_low", "conf_high"].to_numpy(), block("simple_cars", "confint_99"))
    close(fit.statistics.r, block("simple_cars", "correlation")["r"])


@pytest.mark.parametrize("case", ["simple_cars", "multiple_mtcars", "multiple_stackloss"])
def test_wald(case):
    for wanted in [block(case, "joint_test")] if case == "simple_cars" else block(case, "wald"):
        result = fitted(case).test(", ".join(wanted["hypothesis"]))
        close([result.f, result.df, result.df_residual], [wanted["f"], wanted["df1"], wanted["df2"]])
        close_p(result.p_value, wanted["p"])


def test_rows():
    (dropped,) = fitted("missing_airquality").findings
    assert [row - 1 for row in dropped.details["rows"]] == block("missing_airquality", "dropped_rows_zero_based")
    close(fitted("rank_deficient_mtcars").fitted(), block("rank_deficient_mtcars", "rows")["fitted"])
    fit = fitted("weighted_cars", weights="w0")
    close(fit.residuals(), np.array(block("weighted_cars", "rows_zero_weights")["residual"])[fit.row_numbers() - 1])
