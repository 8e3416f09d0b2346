"""Running a case in Python: the fit, and then what can be asked of it."""

import json
import pickle

from sweep.cases import WIDE_SEEDS
from sweep.data_sets import data_set, typical
from sweep.kinds import Column
from sweep.outcomes import Outcome, undefined_in

import leastwise as lw
from leastwise.fit import registry
from leastwise.fit.showing import worked_solution

# How often a verb is tried, by default and in the wide sweep. One that draws takes as long as a hundred others.
_SHARES = {"report": (0.002, 0.03), "plot": (0.01, 0.05), "_repr_html_": (0.004, 0.01)}
_USUAL_SHARES = (0.3, 1.0)
_ALWAYS = ("__str__", "check", "predict", "invert")


def fitted(case, table):
    options = {
        name: table[value.name].to_numpy() if isinstance(value, Column) else value
        for name, value in case.options.items()
    }
    function = registry.function(case.kind.entry)
    formula = options.pop("formula", None)
    if function is lw.Accumulator:
        return function(formula, **options).update(table[:2]).merge(function(formula, **options).update(table[2:]))
    if formula is None and "x" in options:
        return function(**options)
    return function(formula, table, **options)


def verbs(result, table, folder, random):
    """For each method, the arguments that it may be called with. A final dict holds keywords."""
    x = typical(table, "x")
    y = typical(table, "y")
    term = f"`{result.terms[-1]}`" if hasattr(result, "terms") else None
    return {
        "__str__": [()],
        "_repr_html_": [()],
        "check": [()],
        "to_dict": [()],
        "intervals": [(0.5,)],
        "predict": [
            (table, 0.99, {"readings": 3}),
            (table, {"simultaneous": True} if isinstance(result, lw.Fit) else {}),
            (table, {"weights": "w"}),
            (table, {"sd": 0.2}),
        ],
        "invert": [
            ([y, [y, 1.01 * y], None, 0.0, -y],),
            ([[y, 1.01 * y]], {"variance": "pooled", "weights": 2}),
            (y, 0.5, {"interval": "wald", "variance": "none"}),
            (y, {"sd": 0.2}),
        ],
        "control": [(y, None), (None, y), sorted([y / 2, 2 * y]), (0, 30, {"weights": 2})],
        "test": [(f"{term} = 1",), (f"{term} = 0", "less")],
        "derive": [(f"2*{term}", f"1/{term}", f"log({term})")],
        "fitted": [()],
        "residuals": [()],
        "row_numbers": [()],
        "anova": [(), (1,), (2,), (3,)],
        "lack_of_fit": [()],
        "influence": [()],
        "press": [()],
        "diagnostics": [({"shapiro_wilk": True},)],
        "figures": [()],
        "standardised": [()],
        "collinearity": [()],
        "condition_number": [(), (False,)],
        "box_cox": [()],
        "select": [(), ("forward", "f"), ("backward", "aic"), ("subsets", "cp")],
        "robust_weights": [()],
        "profile": [()],
        "agreement": [()],
        "bias": [([x, 0],)] if isinstance(x, float) else [(1,)],
        "bland_altman": [(), (True,)],
        "true_points": [()],
        "standards": [()],
        "quantify": [(table["id", "y"],), (table["id", "y"], "id")],
        "spread": [()],
        "standouts": [()],
        "plot": [()],
        "report": [
            (
                folder / f"report.{ending}",
                random.choice(["en", "zh"]),
                {"steps": True} if term is None or isinstance(result, lw.Fit) else {},
            )
            for ending in ("html", "md", "docx")
        ],
    }


def _ask(result, name, arguments):
    keywords = arguments[-1] if arguments and isinstance(arguments[-1], dict) else None
    answer = getattr(result, name)(*(arguments if keywords is None else arguments[:-1]), **(keywords or {}))
    if name == "to_dict":
        json.dumps(answer, allow_nan=False)
    if name in ("check", "select"):
        str(answer)


def _numbers(result, table):
    """Those that must be finite, unless a finding says why not."""
    coefficients = result.coefficients
    found = {
        "estimates": coefficients["estimate"],
        "std_errors": coefficients["std_error"],
        "limits": coefficients["conf_low", "conf_high"].to_numpy(),
    }
    if isinstance(result, lw.GroupFits):
        return found | {"rss": result.statistics["rss"]}
    return found | {"covariance": result.covariance, "rss": result.statistics.rss}


def _predictions(fit, table):
    """At the rows that were fitted. Transformed back, a limit may rightly be unbounded."""
    if fit.predicted != fit.response:
        return {"predictions": fit.fitted()}
    predicted = fit.predict(table[fit.row_numbers() - 1])
    return {"predictions": predicted["fit"], "prediction_limits": predicted["std_error"]}


def _parts(result):
    """The fits inside a result."""
    match result:
        case lw.Ranking():
            return [result.best]
        case lw.LineComparison():
            return [result.fit]
        case lw.Accumulator():
            return [result.fit()]
        case lw.GroupFits():
            return [fit for _, fit in result.items()][-1:]
    return []


def _reloaded(result, table, folder):
    result.save(folder / "model.json")
    try:
        loaded = lw.load(folder / "model.json")
    except lw.ModelFileError as error:
        raise AssertionError(f"What was saved does not open: {error}") from None
    assert type(loaded) is type(result)
    str(loaded)
    if hasattr(loaded, "predict"):
        loaded.predict(table)


def _exercise(result, case, table, folder, outcome):
    random = case.random()

    def is_tried(name):
        return name in _ALWAYS or random.random() < _SHARES.get(name, _USUAL_SHARES)[bool(WIDE_SEEDS)]

    for name in dir(type(result)):
        if not name.startswith("_"):
            with outcome.watching(name):
                getattr(result, name)
    if hasattr(result, "coefficients"):
        codes = {finding.code for finding in result.findings}
        with outcome.watching("numbers"):
            outcome.require_finite(_numbers(result, table), codes, undefined_in(case))
            if isinstance(result, lw.Fit):
                outcome.require_finite(_predictions(result, table), codes, undefined_in(case)[:0])
    for name, choices in verbs(result, table, folder, random).items():
        if hasattr(result, name) and is_tried(name):
            with outcome.watching(name):
                _ask(result, name, random.choice(choices))
    if isinstance(result, lw.Fit) and is_tried("steps"):
        with outcome.watching("steps"):
            worked_solution(result)
    if isinstance(result, lw.LinearFit) and is_tried("compare"):
        with outcome.watching("compare"):
            result.compare(lw.linear("y ~ 1", table))
        with outcome.watching("standard_addition"):
            lw.standard_addition(result)
    if hasattr(result, "save") and is_tried("save"):
        with outcome.watching("save"):
            _reloaded(result, table, folder)
    if hasattr(result, "with_data") and is_tried("with_data"):
        with outcome.watching("with_data"):
            result.with_data(table)
    if is_tried("pickle"):
        with outcome.watching("pickle"):
            assert str(pickle.loads(pickle.dumps(result))) == str(result)


def run_function(case, folder):
    table = data_set(case.data, case.seed)
    outcome = Outcome()
    results = []
    with outcome.watching("fit", is_fitting=True):
        result = fitted(case, table)
        results = [result, *_parts(result)]
    for result in results:
        _exercise(result, case, table, folder, outcome)
    return outcome
