"""The jobs that are timed, with the peers that do the same job. Code is text, so that a fresh process can run it."""

from dataclasses import dataclass, field

import numpy as np

IMPORTS = {
    "np.": "import numpy as np",
    "pl.": "import polars as pl",
    "pds.": "import polars_ds as pds",
    "sm.": "import statsmodels.api as sm",
    "smf.": "import statsmodels.formula.api as smf",
    "curve_fit": "from scipy.optimize import curve_fit",
    "stats.t": "from scipy import stats",
    "odr_fit": "from odrpack import odr_fit",
    "duckdb.": "import duckdb",
    "LinearRegression": "from sklearn.linear_model import LinearRegression",
}


@dataclass(frozen=True)
class Job:
    """`ours` and each peer read the table `d`; a peer says in which form it wants that. `setups` run once, untimed."""

    name: str
    columns: str
    ours: str
    command: str | None
    peers: list[tuple[str, str, str]]
    large: int = 200_003
    setups: list[str] = field(default_factory=list)


def made_up(names, rows):
    rng = np.random.default_rng(rows)
    a, b, c, noise = rng.uniform(1, 9, rows), rng.normal(size=rows), rng.gamma(4, size=rows), rng.normal(size=rows)
    level = rng.permutation(np.arange(rows) % min(200, rows // 10))
    makers = {
        "a": lambda: a,
        "b": lambda: b,
        "c": lambda: c,
        "t": lambda: 1.77e9 + 60.0 * np.arange(rows),
        "w": lambda: rng.uniform(0.5, 2, rows),
        "gappy": lambda: np.where(rng.random(rows) < 0.03, np.nan, rng.normal(size=rows)),
        "lot": lambda: np.array([f"lot{number}" for number in range(200)], object)[level],
        "unit": lambda: rng.permutation(np.arange(rows) % (rows // 23)),
        "dose": lambda: rng.permutation(np.arange(rows) % 7),
        "y": lambda: 3 + a + 0.5 * b + 0.2 * c + noise,
        "rate": lambda: 7 * a / (2.5 + a) + 0.05 * noise,
        "read": lambda: a + 0.1 * b,
        "new": lambda: 1.05 * a + 0.1 * noise,
        "signal": lambda: 0.3 * a * (1 + 0.02 * noise),
        "f": lambda: rng.normal(size=rows).astype(np.float32),
        "x": lambda: rng.normal(size=rows),
    }
    return {name: makers[name.rstrip("0123456789")]() for name in names.split()}


def several(letter, count):
    return " ".join(f"{letter}{number}" for number in range(count))


def polars_ds(terms, options="", target="'y'", frame="d"):
    return (
        "polars-ds",
        "polars",
        f"{frame}.select(pds.lin_reg_report({terms}, target={target}, add_bias=True, {options}))",
    )


def statsmodels(code):
    return ("statsmodels", "pandas", code)


def ols(columns, fit=""):
    return f"sm.OLS(d['y'].to_numpy(), sm.add_constant(d[{columns.split()}].to_numpy())).fit({fit})"


def linear(name, columns, formula, peers, large=200_003, **options):
    flags = "".join(f" --{option} {value}" for option, value in options.items())
    ours = f"f = lw.linear({formula!r}, d, **{options}); f.std_errors, f.p_values"
    return Job(name, columns, ours, f'fit FILE "{formula}"{flags} --no-checks', peers, large)


ALL = "*d.columns[:-1]"
MENTEN = "lambda x, v, k: v * x / (k + x)"
RIVALS = f"""
for model, start in [({MENTEN}, [5, 1]), (lambda x, a, b: a * x**b, [2, 0.5]),
                     (lambda x, a, k: a * (1 - np.exp(-k * x)), [5, 0.4])]:
    curve_fit(model, d['a'], d['rate'], start, full_output=True)
"""
BACKWARD = """
x, y = sm.add_constant(d.drop(columns='y').to_numpy()), d['y'].to_numpy()
best = sm.OLS(y, x).fit().bic
while x.shape[1] > 1:
    score, worst = min([(sm.OLS(y, np.delete(x, j, 1)).fit().bic, j) for j in range(1, x.shape[1])])
    if score >= best: break
    best, x = score, np.delete(x, worst, 1)
"""
CHECKS = f"""
f = {ols("a b c")}
sm.stats.het_breuschpagan(f.resid, f.model.exog), sm.stats.normal_ad(f.resid), sm.stats.durbin_watson(f.resid)
sm.stats.linear_reset(f), f.get_influence().cooks_distance
"""
READ_BACK = """
x, y = d['a'].to_numpy(), d['signal'].to_numpy()
f = max([sm.WLS(y, sm.add_constant(x), x ** -power).fit() for power in (0.0, 1.0, 2.0)], key=lambda f: f.llf)
found = (y - f.params[0]) / f.params[1]
np.sqrt(f.get_prediction(sm.add_constant(found)).se_mean ** 2 + f.scale * found ** 2) / f.params[1]
"""
FIGURES = """
import io
f = smf.ols('y ~ a', d).fit()
f.summary().as_html(), sm.graphics.plot_regress_exog(f, 'a').savefig(io.BytesIO(), format='svg')
sm.qqplot(f.resid).savefig(io.BytesIO(), format='svg')
import matplotlib.pyplot; matplotlib.pyplot.close('all')
"""
TRAINED = "old = {k: v[:5000] for k, v in columns.items()}"
PREDICTORS = [f"{TRAINED}; f = lw.linear('y ~ a + b + c', old)", f"d = pd.DataFrame(old); g = {ols('a b c')}"]
ODR = "odr_fit(lambda x, p: p[0] + p[1] * x, d['read'], d['new'], [0.0, 1.0]{})"

JOBS = [
    linear(
        "weights, timestamps",
        "t w y",
        "y ~ t",
        [
            ("NumPy", "arrays", "np.polyfit(d['t'], d['y'], 1, w=np.sqrt(d['w']), cov=True)"),
            statsmodels(
                "sm.WLS(d['y'].to_numpy(), sm.add_constant(d['t'].to_numpy()), d['w'].to_numpy()).fit().pvalues"
            ),
        ],
        1_000_003,
        weights="w",
    ),
    linear("missing values", f"a gappy {several('x', 5)} y", "y ~ .", [polars_ds(ALL, "null_policy='skip'")]),
    linear(
        "200 categories",
        "a lot y",
        "y ~ a + lot",
        [
            ("polars-ds", "polars", "d = d.to_dummies('lot', drop_first=True); " + polars_ds(ALL)[2]),
            statsmodels("smf.ols('y ~ a + lot', d).fit().pvalues"),
        ],
        30_011,
    ),
    linear(
        "interactions, transforms",
        "a b c y",
        "y ~ a*b + log(c) + sqrt(a)",
        [
            polars_ds(
                "'a', 'b', (pl.col('a') * pl.col('b')).alias('p'), pl.col('c').log(), pl.col('a').sqrt().alias('r')"
            )
        ],
    ),
    linear(
        "polynomial",
        "a y",
        "y ~ poly(a, 5)",
        [
            polars_ds("*[pl.col('a').pow(k).alias(str(k)) for k in range(1, 6)]"),
            ("NumPy", "arrays", "np.polyfit(d['a'], d['y'], 5, cov=True)"),
        ],
    ),
    linear("float32", f"{several('f', 13)} y", "y ~ .", [polars_ds(ALL)]),
    linear("HC3", "a b c y", "y ~ a + b + c", [polars_ds(ALL, "std_err='hc3'")], covariance="HC3"),
    linear(
        "clusters",
        "a b unit y",
        "y ~ a + b",
        [statsmodels(ols("a b", "cov_type='cluster', cov_kwds={'groups': d['unit'].to_numpy()}") + ".pvalues")],
        cluster="unit",
    ),
    linear(
        "Newey-West",
        "a b y",
        "y ~ a + b",
        [statsmodels(ols("a b", "cov_type='HAC', cov_kwds={'maxlags': 7}") + ".pvalues")],
        lags=7,
    ),
    Job("checks", "a b c y", "lw.linear('y ~ .', d).check()", 'fit FILE "y ~ ."', [statsmodels(CHECKS)]),
    Job(
        "influence",
        "a b c y",
        "lw.linear('y ~ .', d).influence()",
        None,
        [statsmodels(f"i = {ols('a b c')}.get_influence(); i.cooks_distance, i.dffits_internal")],
    ),
    Job(
        "ANOVA",
        "a b c y",
        "lw.linear('y ~ a*b + c', d).anova(2)",
        'fit FILE "y ~ a*b + c" --anova 2 --no-checks',
        [statsmodels("sm.stats.anova_lm(smf.ols('y ~ a*b + c', d).fit(), typ=2)")],
    ),
    Job(
        "lack of fit",
        "dose y",
        "lw.linear('y ~ dose', d).lack_of_fit()",
        'fit FILE "y ~ dose" --lack-of-fit --no-checks',
        [statsmodels("sm.stats.anova_lm(smf.ols('y ~ dose', d).fit(), smf.ols('y ~ C(dose)', d).fit())")],
        30_011,
    ),
    Job(
        "lines compared",
        "a dose y",
        "lw.compare_lines('y ~ a', d, by='dose').table",
        'fit FILE "y ~ a" --compare-lines dose --no-checks',
        [statsmodels("sm.stats.anova_lm(smf.ols('y ~ a * C(dose)', d).fit())")],
        30_011,
    ),
    Job(
        "ranking",
        "a rate",
        "lw.choose_curve('rate ~ a', d, shapes=['michaelis_menten', 'power', 'plateau']).table",
        'curve FILE "rate ~ a" --shapes michaelis_menten,power,plateau --no-checks',
        [("curve_fit, given a start", "arrays", RIVALS)],
        30_011,
    ),
    Job(
        "Huber",
        "a b y",
        "lw.huber('y ~ a + b', d).p_values",
        'fit FILE "y ~ a + b" --huber',
        [statsmodels(ols("a b").replace("OLS", "RLM") + ".pvalues")],
    ),
    Job(
        "selection",
        f"a b {several('x', 7)} y",
        "lw.linear('y ~ .', d).select('backward')",
        'fit FILE "y ~ ." --select backward --no-checks',
        [statsmodels(BACKWARD)],
        20_011,
    ),
    Job(
        "prediction",
        "a b c y",
        "f.predict(d)",
        None,
        [statsmodels("g.get_prediction(np.c_[np.ones(len(d)), d[['a', 'b', 'c']].to_numpy()]).summary_frame()")],
        1_000_003,
        PREDICTORS,
    ),
    Job(
        "prediction of one row",
        "a b c y",
        "f.predict({'a': 2.0, 'b': 1.0, 'c': 3.0})",
        None,
        [("statsmodels", "arrays", "g.get_prediction([[1, 2.0, 1.0, 3.0]]).summary_frame()")],
        0,
        PREDICTORS,
    ),
    *(
        Job(
            name,
            "a rate",
            f"lw.curve({formula!r}, d, shape={shape!r}).std_errors",
            f'curve FILE "{formula}" --no-checks' + (f" --shape {shape}" if shape else ""),
            [("curve_fit, given a start", "arrays", f"curve_fit({MENTEN}, d['a'], d['rate'], [5, 1])")],
        )
        for name, formula, shape in [
            ("named curve", "rate ~ a", "michaelis_menten"),
            ("typed curve", "rate ~ v*a/(k + a)", None),
        ]
    ),
    Job(
        "Deming",
        "read new",
        "lw.deming('new ~ read', d, x_to_y_variance=1).std_errors",
        'compare FILE "new ~ read" --x-to-y-variance 1',
        [("odrpack", "arrays", ODR.format(""))],
        30_011,
    ),
    Job(
        "York",
        "read new w",
        "lw.york('new ~ read', d, x_sd=0.1, y_sd='w/10').std_errors",
        'compare FILE "new ~ read" --x-sd 0.1 --y-sd w/10',
        [("odrpack", "arrays", ODR.format(", weight_x=100.0, weight_y=100 / d['w'] ** 2"))],
        30_011,
    ),
    Job(
        "Theil-Sen",
        "read new",
        "lw.theil_sen('new ~ read', d).coefficients",
        'compare FILE "new ~ read" --method theil-sen',
        [("SciPy", "arrays", "stats.theilslopes(d['new'], d['read'])")],
        1009,
    ),
    Job(
        "calibration",
        "a signal",
        "lw.calibrate('signal ~ a', d).quantify(d)",
        'calibrate FILE "signal ~ a" --unknowns FILE --output OUT.parquet',
        [statsmodels(READ_BACK)],
        10_007,
    ),
    Job(
        "lines by group",
        "unit a y",
        "lw.linear_by('y ~ a', d, by='unit').coefficients",
        'fit FILE "y ~ a" --by unit',
        [
            (
                "DuckDB",
                "polars",
                "duckdb.from_arrow(d.to_arrow())"
                ".aggregate('unit, regr_slope(y, a), regr_intercept(y, a), regr_r2(y, a)').pl()",
            )
        ],
        500_009,
    ),
    Job(
        "curves by group",
        "unit a rate",
        "lw.curve_by('rate ~ a', d, by='unit', shape='michaelis_menten').coefficients",
        'curve FILE "rate ~ a" --by unit --shape michaelis_menten',
        [
            (
                "curve_fit, given a start",
                "polars",
                f"[curve_fit({MENTEN}, g['a'].to_numpy(), g['rate'].to_numpy(), [5, 1])"
                " for g in d.partition_by('unit')]",
            )
        ],
        30_011,
    ),
    Job("accumulator", "a b c y", "lw.Accumulator('y ~ .').update(d).fit().p_values", None, [polars_ds(ALL)]),
    Job(
        "scikit-learn",
        "a b c y",
        "lw.Regressor().fit(x, y).predict(x)",
        None,
        [("LinearRegression", "arrays", "LinearRegression().fit(x, y).predict(x)")],
        setups=["x, y = np.c_[columns['a'], columns['b'], columns['c']], columns['y']"],
    ),
    Job(
        "report",
        "a y",
        "lw.linear('y ~ a', d).report(folder + '/out.html')",
        'fit FILE "y ~ a" --report OUT.html',
        [statsmodels(FIGURES)],
        3001,
    ),
]
