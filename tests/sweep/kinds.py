"""What the sweep knows: each kind of fit with its options, in Python and on the command line, as plain data.

A factor is a list of settings that exclude each other, and a setting gives one option or several that go together.
Settings of different factors must work together on ordinary data; where they cannot, there are two kinds.
"""

from dataclasses import dataclass
from typing import Any

from leastwise.models.curve.catalogue import CATALOGUE

type Setting = dict[str, Any]
type Factor = list[Setting]


@dataclass(frozen=True)
class Column:
    """Stands for a column's values, given as an array."""

    name: str


@dataclass(frozen=True)
class Kind:
    """`entry` is a function or a command. `undefined` names the results that the docs say it does not give.

    `strays` are settings that it takes, but that need not give a result.
    """

    entry: str
    factors: list[Factor]
    undefined: tuple[str, ...] = ()
    strays: tuple[Setting, ...] = ()


def one_of(name, *values):
    return [{name: value} for value in values]


def optional(name, *values):
    return [{}, *one_of(name, *values)]


def flags(*names):
    return [optional(name, True) for name in names]


# ---- Python

ARRAYS = {"x": Column("x"), "y": Column("y")}
LINES = one_of("formula", "y ~ x", "log(y) ~ log(x)")
MODELS = [*LINES, *one_of("formula", "y ~ x + z", "1/y ~ x*g", "y ~ poly(x, 2)")]
ROWS = [optional("where", "z < 8"), optional("exclude", [2]), optional("level", 0.8)]
WEIGHTS = [*optional("weights", "w", "1/x^2"), *one_of("sd", "s", 0.2)]
ARRAY_WEIGHTS = [*optional("weights", Column("w")), {"sd": Column("s")}]
ARRAY_ROWS = [[ARRAYS], optional("where", Column("keep")), *ROWS[1:]]
RELATIVE_WEIGHTS = WEIGHTS[:3]
COVARIANCES = [
    *optional("covariance", "HC0", "HC1", "HC2", "HC3", "newey-west", "pure-error"),
    {"covariance": "newey-west", "lags": 2},
    {"cluster": "id"},
]
FEW_COVARIANCES = [{}, {"covariance": "HC3"}, *COVARIANCES[-2:]]
INTERCEPT = optional("intercept", False)
RELATIVE = optional("errors", "relative")
CURVE_WEIGHTS = [*WEIGHTS, RELATIVE[1]]
POWER_LAW = [{"formula": "y ~ x", "shape": "power"}, {"formula": "y ~ a*x^b"}]
CONSTRAINTS = [
    optional("start", {"a": 2, "b": 1}, {"b": None}),
    [{}, {"fixed": {"a": 2}}, *one_of("bounds", {"b": (0, None)}, {"b": (1, 2)})],
]
SHAPES = one_of("shape", *CATALOGUE)
STRAIGHT_SHAPES = one_of("shape", *(name for name, shape in CATALOGUE.items() if shape.straight))
STRAIGHTENED = [[{"formula": "y ~ x", "linearise": True}], *ROWS]
RESAMPLING = [*optional("interval", "bootstrap"), {"interval": "bootstrap", "seed": 5}]
INTERVALS = [*RESAMPLING, {"interval": "analytic"}]
RATIOS = [
    *({"formula": "y ~ x"} | ratio for ratio in ({}, {"x_sd": 0.1, "y_sd": 0.2}, {"x_to_y_variance": 0.25})),
    {"formula": "y1 ~ x1", "specimen": "id"},
    {"x_replicates": ["x1", "x2"], "y_replicates": ["y1", "y2"]},
]
BY = one_of("by", "g", ["g", "half"])
NO_ERRORS = ("std_errors", "covariance")

FUNCTIONS = {
    "linear": Kind("linear", [[*MODELS, {"formula": "y ~ 1"}], WEIGHTS, *ROWS]),
    "robust linear": Kind("linear", [MODELS[::3], INTERCEPT, RELATIVE_WEIGHTS[:2], COVARIANCES, *ROWS]),
    "linear of arrays": Kind("linear", [*ARRAY_ROWS, INTERCEPT, [*ARRAY_WEIGHTS, {"cluster": Column("id")}]]),
    "huber": Kind("huber", [MODELS, INTERCEPT, RELATIVE_WEIGHTS, optional("tuning", 2.5), *ROWS], ("rss",)),
    "curve": Kind("curve", [POWER_LAW, *CONSTRAINTS, CURVE_WEIGHTS, *ROWS]),
    "robust curve": Kind("curve", [POWER_LAW, *CONSTRAINTS, [*WEIGHTS[:2], RELATIVE[1]], FEW_COVARIANCES[1:], *ROWS]),
    "curve held by its bounds": Kind("curve", [[{"formula": "y ~ a*x", "bounds": {"a": (0, 0.5)}}], CURVE_WEIGHTS]),
    "named curve": Kind("curve", [LINES[:1], SHAPES]),
    "straightened curve": Kind("curve", [*STRAIGHTENED, STRAIGHT_SHAPES]),
    "ranking": Kind("choose_curve", [LINES[:1]]),
    "short ranking": Kind(
        "choose_curve",
        [LINES[:1], one_of("shapes", ["logarithmic", "power"]), [*CURVE_WEIGHTS, {"linearise": True}], *ROWS],
    ),
    "deming": Kind("deming", [RATIOS, INTERVALS, *ROWS]),
    "weighted deming": Kind("deming", [RELATIVE[1:], RATIOS, RESAMPLING, *ROWS]),
    "orthogonal": Kind("orthogonal", [LINES, INTERVALS, *ROWS]),
    "geometric mean": Kind("geometric_mean", [LINES, INTERVALS, *ROWS]),
    "york": Kind(
        "york",
        [
            LINES,
            one_of("x_sd", 0.1, "0.02*x", 0),
            one_of("y_sd", "s", Column("s")),
            optional("correlation", 0.5),
            *flags("scale_errors"),
            *ROWS,
        ],
    ),
    "passing-bablok": Kind("passing_bablok", [LINES, *ROWS], NO_ERRORS),
    "theil-sen": Kind("theil_sen", [LINES, *ROWS], NO_ERRORS),
    "wald": Kind("wald_line", [LINES, optional("groups", 3), *ROWS]),
    "calibration": Kind(
        "calibrate",
        [
            [*LINES, MODELS[-1]],
            [*optional("weights", "none", "1/x", "1/x^2", "w"), {"sd": "s"}],
            optional("tolerance", 1),
            optional("alpha", 0.01),
            optional("k", 10),
            optional("readings", 3),
            *ROWS[::2],
            optional("exclude", [1, 2]),
        ],
    ),
    "calibration by replicates": Kind("calibrate", [[{"formula": "y ~ level", "weights": "replicates"}], *ROWS[1:]]),
    "linear groups": Kind("linear_by", [[*MODELS[:3], MODELS[-1]], BY, INTERCEPT, WEIGHTS, *ROWS]),
    "curve groups": Kind("curve_by", [POWER_LAW, BY, *CONSTRAINTS, CURVE_WEIGHTS, *ROWS]),
    "straightened groups": Kind("curve_by", [*STRAIGHTENED, STRAIGHT_SHAPES[:2], BY]),
    "compared lines": Kind("compare_lines", [MODELS[1:3], BY[:1], WEIGHTS[:2], FEW_COVARIANCES, *ROWS]),
    "compared lines, known scatter": Kind("compare_lines", [LINES[:1], BY[:1], WEIGHTS[3:4], *ROWS]),
    "accumulator": Kind("Accumulator", [MODELS, WEIGHTS, *ROWS[::2]]),
}
# Each of these takes x= and y= in place of a formula and data, with what else it needs.
FUNCTIONS |= {
    f"{entry} of arrays": Kind(entry, [*ARRAY_ROWS, [needed]], undefined)
    for entry, needed, undefined in [
        ("huber", {}, ("rss",)),
        ("curve", {"shape": "exponential_offset"}, ()),
        ("choose_curve", {"shapes": "hyperbola"}, ()),
        ("deming", {}, ()),
        ("geometric_mean", {}, ()),
        ("york", {"x_sd": 0.1, "y_sd": 0.2}, ()),
        ("passing_bablok", {}, NO_ERRORS),
        ("theil_sen", {}, NO_ERRORS),
        ("wald_line", {}, ()),
        ("calibrate", {}, ()),
        ("linear_by", {"by": Column("g")}, ()),
        ("curve_by", {"by": Column("g"), "shape": "logistic3"}, ()),
    ]
}

# ---- The command. An option is named as typed, less its hyphens; "{x}" and "{y}" stand for a value in the data.

READING = [
    [
        {"file": "foreign.csv", "separator": ";", "decimal": "comma", "encoding": "gbk", "header": 2},
        {"file": "data.xlsx", "sheet": "Data", "range": "A:O"},
        {"file": "sideways.csv", "sideways": True},
    ],
    [{}, {"missing": "n.d.", "date-order": "dmy"}],
]
OUTPUT = [*flags("json"), optional("lang", "zh"), optional("level", 0.8)]
SHARED = [*READING, *OUTPUT, optional("where", "z < 8"), optional("exclude", "1-2"), optional("save", "out.json")]
FILES = [{}, {"report": "out.md", "plot": "out.svg"}]
ANY_FIT = [*SHARED, FILES, *flags("residuals", "steps", "no-checks")]
ONE_PREDICTOR = [optional("at", "{x}"), optional("invert", "{y}"), *flags("wald"), optional("control", "{y}:", "0:1e3")]
OF_LINE = [optional("test", "Intercept = 0"), optional("derive", "2*Intercept")]
OF_CURVE = [optional("test", "b > 1"), optional("derive", "a/b")]
CHECKS = flags("diagnostics", "shapiro-wilk", "influence", "lack-of-fit")
REPLICATES = {"formula": "y1 ~ x", "replicates": "y1,y2"}
TYPED_WEIGHTS = [{}, {"weights": "w"}, {"sd": "s"}]
TYPED_COVARIANCES = [{}, *COVARIANCES[-2:]]
TYPED_CONSTRAINTS = [optional("start", "b=1"), optional("fixed", "a=2"), optional("bounds", "b=0:")]
EXTRAS = [optional("anova", 3), *flags("standardised", "collinearity", "box-cox")]
GROUPS = [
    one_of("by", "g"),
    optional("output", "out.csv", "out.xlsx"),
    optional("output-statistics", "statistics.parquet"),
    optional("at", "x={x},g=a"),
    *flags("no-checks"),
    *SHARED,
    FILES,
]
SELECTION = [
    {"select": "stepwise", "criterion": "f", "enter": 0.1, "remove": 0.2},
    {"select": "subsets", "criterion": "adj-r-squared"},
]
COMPARISON = [optional("decision-levels", "2,5"), *flags("relative"), *ANY_FIT, *ONE_PREDICTOR, OF_LINE[1]]
TYPED_RATIOS = [
    {"formula": "y ~ x", "x-to-y-variance": 0.25, "method": "weighted-deming"},
    {"formula": "y ~ x", "x-sd": 0.1, "y-sd": 0.2},
    {"formula": "y1 ~ x1", "specimen": "id"},
    {"x-replicates": "x1,x2", "y-replicates": "y1,y2"},
]
LEAST_SQUARES = [TYPED_WEIGHTS[:2], TYPED_COVARIANCES, *ANY_FIT, *CHECKS]
SAVED = ["linear.json", "curve.json", "deming.json", "calibration.json"]
NEW_ROWS = [[*READING[0], {"at": "{x}"}], *READING[1:], *OUTPUT, optional("output", "out.csv", "out.xlsx")]

COMMANDS = {
    "fit": Kind(
        "fit",
        [
            [LINES[0], REPLICATES],
            *LEAST_SQUARES,
            *ONE_PREDICTOR,
            *OF_LINE,
            *EXTRAS,
        ],
    ),
    "fit, choosing terms": Kind(
        "fit",
        [
            one_of("formula", "y ~ x + z + g"),
            SELECTION,
            optional("always", "x"),
            optional("against", "y ~ 1"),
            *LEAST_SQUARES,
            *OF_LINE,
            *EXTRAS,
        ],
    ),
    "fit, comparing lines": Kind("fit", [[{"formula": "y ~ x", "compare-lines": "g"}], *LEAST_SQUARES, *EXTRAS]),
    "fit, huber": Kind(
        "fit", [[{"formula": "y ~ x", "huber": True}], TYPED_WEIGHTS[:2], *ANY_FIT, *ONE_PREDICTOR, *OF_LINE]
    ),
    "fit, known scatter": Kind(
        "fit", [[{"formula": "y ~ x", "sd": "s"}], *ANY_FIT, *CHECKS, *ONE_PREDICTOR, *OF_LINE, *EXTRAS[:-1]]
    ),
    "fit, formats": Kind(
        "fit",
        [
            [{"file": "data.parquet", "formula": "y ~ x + g"}],
            [{"report": "out.html", "plot": "out.png"}, {"report": "out.docx", "plot": "out.pdf"}],
        ],
    ),
    "fit, groups": Kind("fit", [LINES, TYPED_WEIGHTS, *GROUPS]),
    "curve": Kind(
        "curve",
        [
            [REPLICATES | {"shape": "power"}, POWER_LAW[1]],
            [*TYPED_WEIGHTS[:2], RELATIVE[1]],
            [*TYPED_COVARIANCES, {"profile": True}],
            *LEAST_SQUARES[2:],
            *TYPED_CONSTRAINTS,
            *ONE_PREDICTOR,
            *OF_CURVE,
        ],
    ),
    "curve, ranking": Kind(
        "curve",
        [
            [{"formula": "y ~ x", "shapes": "exponential,power"}],
            [*TYPED_WEIGHTS, RELATIVE[1], {"linearise": True}],
            *ANY_FIT,
            *CHECKS,
            *ONE_PREDICTOR,
            *OF_CURVE,
        ],
    ),
    "curve, groups": Kind("curve", [POWER_LAW, [*TYPED_WEIGHTS, RELATIVE[1]], *TYPED_CONSTRAINTS, *GROUPS]),
    "curve, list": Kind("curve", [[{"list": True}], *OUTPUT[:2]]),
    "compare, deming": Kind("compare", [TYPED_RATIOS, RESAMPLING, *flags("true-points"), OF_LINE[0], *COMPARISON]),
    "compare, york": Kind(
        "compare",
        [
            [{"formula": "y ~ x", "x-sd": "0.02*x", "y-sd": "s"}],
            optional("correlation", 0.5),
            *flags("scale-errors", "true-points"),
            OF_LINE[0],
            *COMPARISON,
        ],
    ),
    "compare, other methods": Kind(
        "compare", [[{"file": "data.csv", "formula": "y ~ x"}], one_of("method", "orthogonal", "theil-sen", "wald")]
    ),
    "compare, defaults by name": Kind(
        "compare",
        [
            [{"file": "data.csv", "formula": "y ~ x"}],
            [*one_of("method", "deming", "passing-bablok"), {"method": "york", "x-sd": 0.1, "y-sd": 0.3}],
        ],
    ),
    "compare": Kind(
        "compare",
        [
            LINES[:1],
            optional("method", "geometric-mean", "bartlett"),
            *COMPARISON,
        ],
        strays=(REPLICATES, *TYPED_WEIGHTS[1:], *(factor[1] for factor in CHECKS)),
    ),
    "calibrate": Kind(
        "calibrate",
        [
            LINES[:1],
            [*TYPED_WEIGHTS, {"weights": "1/x"}],
            [
                {},
                {"unknowns": "unknowns.csv", "output": "out.csv"},
                {"unknowns": "data.xlsx", "unknowns-sheet": "Data", "specimen": "id"},
                {"standard-addition": True},
            ],
            optional("tolerance", 1),
            optional("alpha", 0.01),
            optional("k", 10),
            optional("readings", 3),
            *ANY_FIT,
            *CHECKS,
            *ONE_PREDICTOR,
            *OF_LINE,
        ],
        strays=(REPLICATES,),
    ),
    "predict": Kind(
        "predict",
        [
            [
                *one_of("model", *SAVED, "accumulator.json"),
                {"model": "weighted.json", "weights": 2},
                {"model": "known.json", "sd": 0.2},
            ],
            [{}, {"simultaneous": True, "readings": 3}, {"invert": True}],
            *NEW_ROWS,
        ],
        strays=({"replicates": "y1,y2"},),
    ),
    "predict, specimens": Kind(
        "predict", [one_of("model", *SAVED), [{"file": "data.csv", "invert": True, "specimen": "id"}], *OUTPUT]
    ),
    "predict, groups": Kind(
        "predict", [one_of("model", "groups.json"), one_of("file", "data.csv", "data.parquet"), *NEW_ROWS[2:]]
    ),
}
# A scheduler is a server, so the tests of clusters cover it.
NOT_SWEPT = {"scheduler"}
