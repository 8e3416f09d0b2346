"""Edits to each field of a saved model, and the verbs that must still work if it opens."""

import json
from contextlib import suppress
from copy import deepcopy

import numpy as np
from support import kinds

import leastwise as lw
from leastwise.fit.groups.showing import group_report
from leastwise.fit.saving.model_file import checksum
from leastwise.fit.showing import report_contents

VALUES = [None, True, "", "x", "f(", "nan", "inf", [], [[1]], {}]
VALUES += [-1, 0, 0.5, 3, 2000, 10**10, 10**30, 1e308, -1e308, 1e-320]
REMOVED = object()
DOUBLED = object()


def _places(value, place=()):
    """Every field, and of each list the first and last item."""
    keys = []
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list) and value:
        keys = sorted({0, len(value) - 1})
    for key in keys:
        yield (*place, key)
        yield from _places(value[key], (*place, key))


def edits(content):
    return [(place, value) for place in _places(content["model"]) for value in (*VALUES, REMOVED, DOUBLED)]


def write_edited(content, place, value, path):
    content = deepcopy(content)
    parent = content["model"]
    for key in place[:-1]:
        parent = parent[key]
    old = parent[place[-1]]
    if value is REMOVED:
        del parent[place[-1]]
    elif value is DOUBLED:
        parent[place[-1]] = old * 2 if isinstance(old, int | float | str | list) else old
    else:
        parent[place[-1]] = value
    content["checksum"] = checksum({part: content[part] for part in ("summary", "model")})
    path.write_text(json.dumps(content))


DATA = kinds.DATA | {"t": [1_700_000_000 + 30 * step for step in range(24)], "w": [1.0] * 24}
VERBS = {
    "print": lambda fit, _: str(fit),
    "to_dict": lambda fit, _: fit.to_dict(),
    "predict": lambda fit, _: fit.predict(DATA),
    "save": lambda fit, folder: fit.save(folder / "again.json"),
}
GROUP_VERBS = VERBS | {
    "report": lambda groups, _: group_report(groups),
    "items": lambda groups, _: [str(fit) for _, fit in groups.items()],
}
FIT_VERBS = VERBS | {
    "report": lambda fit, _: report_contents(fit, steps=True).blocks(),
    "covariance": lambda fit, _: fit.covariance,
    "test": lambda fit, _: fit.test(f"`{fit.terms[-1]}` = 1"),
    "derive": lambda fit, _: fit.derive(f"2*`{fit.terms[-1]}`"),
    "anova": lambda fit, _: [fit.anova(), fit.anova(3)],
    "invert": lambda fit, _: fit.invert([10.0]),
    "control": lambda fit, _: fit.control(5, 20),
    "check": lambda fit, _: fit.with_data(DATA).check(),
}


def failures(path):
    """What goes wrong with a saved file, beyond a refusal."""
    found = {}
    with np.errstate(all="ignore"):  # a coefficient of 1e308 is a possible one, but what follows from it overflows
        try:
            opened = lw.load(path)
        except lw.ModelFileError:
            return found
        except Exception as error:
            return {"load": error}
        if isinstance(opened, lw.Accumulator):
            verbs = {
                "save": VERBS["save"],
                "fit": lambda one, _: str(one.fit()),
                "update": lambda one, _: str(one.update(DATA).fit()),
            }
        else:
            verbs = GROUP_VERBS if isinstance(opened, lw.GroupFits) else FIT_VERBS
        for name, verb in verbs.items():
            try:
                with suppress(lw.LeastwiseError):
                    verb(opened, path.parent)
            except Exception as error:
                found[name] = error
    return found
