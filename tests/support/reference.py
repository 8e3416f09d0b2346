"""The data with known answers, which lie beside the checkout."""

import json
import os
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("LEASTWISE_REFERENCE", ROOT.parent / "shared" / "reference"))


def path(*parts):
    if not FOLDER.is_dir():
        reason = "the reference data are absent: put them in ../shared/reference, or set LEASTWISE_REFERENCE"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return FOLDER.joinpath(*parts)


@cache
def read(*parts):
    return json.loads(path(*parts).read_text("utf-8"))


def data(case):
    return path("cases", case, "data.csv")


def model(case):
    return read("cases", case, "expected.json")["model"]


def block(case, name):
    return read("cases", case, "expected.json")["blocks"][name]["values"]


def pitfall(name):
    content = read("pitfalls.json")
    cases = content if isinstance(content, list) else next(part for part in content.values() if isinstance(part, list))
    return next(case for case in cases if case["id"] == name)


def r_name(term):
    return "(Intercept)" if term == "Intercept" else re.sub(r"[\[\]]", "", term).replace("C(", "factor(")


def close(actual, expected, rel=1e-9, floor=1e-12):
    actual, expected = (np.array(values, dtype=float) for values in (actual, expected))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=rel, atol=floor)


def close_p(actual, expected, rel=1e-8):
    close(actual, expected, rel, 0)


def check_coefficients(table, expected):
    rows = {r_name(row["term"]): row for row in table.to_dicts()}
    assert list(rows) == list(expected)
    for name, wanted in expected.items():
        wanted, row = wanted or {}, rows[name]
        ours = [row[key] for key in ("estimate", "std_error", "statistic", "conf_low", "conf_high")]
        close(ours, [wanted.get(key) for key in ("estimate", "se", "t", "lower", "upper")])
        close_p(row["p_value"], wanted.get("p"))
