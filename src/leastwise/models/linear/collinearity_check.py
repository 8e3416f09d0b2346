"""Can the terms' effects be told apart?"""

import numpy as np
import polars as pl

from leastwise.inference.checks.limits import HIGH_VIF, PRECISE_T
from leastwise.inference.checks.outcome import Outcome, Trial
from leastwise.inference.distributions import f_p_value, ratio
from leastwise.models.linear.collinearity import inflation_table
from leastwise.solve.elimination import Problem
from leastwise.solve.linear_model import LinearModel


def check_collinearity(model: LinearModel, problem: Problem) -> list[Outcome]:
    """No outcome where there is nothing to confuse."""
    if len(model.design.predictors) < 2:
        return []
    table = inflation_table(model, problem).drop_nulls()
    table = table.with_columns(each=pl.col("vif_between") ** (1 / pl.col("df"))).sort("each", descending=True)
    if table.is_empty():
        return []
    high = table.filter(pl.col("each") >= HIGH_VIF)
    worst = table.row(0, named=True)
    columns = [index for term in high["term"] for index in model.design.terms[term]]
    is_vague = (np.abs(ratio(model.solution.estimates, model.std_errors))[columns] < PRECISE_T).any()
    # Few rows give unrelated predictors a high VIF by chance, which the standard errors then show well enough.
    others = max(1, model.sums.rank - 2)
    df = max(1, model.sums.n - model.sums.rank + 1)
    by_chance = f_p_value((worst["each"] - 1) * df / others, others, df) * table.height > 0.005
    trial = Trial("VIF", worst["vif_between"], np.nan, worst["df"], worst["term"])
    details = {"terms": high["term"].to_list(), "vif": worst["each"]}
    return [
        Outcome("collinearity", [trial], matters=bool(is_vague and not by_chance), details=details, seen=len(high) > 0)
    ]
