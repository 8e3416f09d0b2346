"""The messages that the source has, found in its syntax trees."""

import ast
from pathlib import Path

import leastwise

# Values in results, which are translated when they are shown.
WORDS = [
    *("Intercept", "Regression", "Residual", "Total", "Lack of fit", "Pure error"),
    *("Same slope", "Same intercept", "Same intercept, if parallel", "Same line", "two-sided", "less", "greater"),
    *("pure error", "reset", "next power", "polynomial", "absolute residuals", "chi-squared"),
    *("passed", "note", "warning", "explained", "not checked", "stepwise", "forward", "backward", "subsets"),
    *("seconds", "minutes", "hours", "days", "weeks", "years", "none", "replicates", "start", "add", "drop"),
    *("row", "fitted", "residual", "leverage", "studentised", "cooks_distance", "term", "terms", "action", "estimate"),
    *("conf_low", "conf_high", "coefficients", "adj_r_squared", "p_value", "vif_between", "true_x", "true_y"),
    *("shape", "equation", "domain", "straight_form"),
]


def _literals(node):
    if isinstance(node, ast.IfExp):
        return _literals(node.body) + _literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def messages():
    """Each with the package that it first appears in."""
    root, found = Path(leastwise.__file__).parent, dict.fromkeys(WORDS, "report")
    for path in sorted(root.glob("*/**/*.py")):
        for call in (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)):
            name = getattr(call.func, "id", "")
            is_ours = name in ("say", "later", "one_of", "pointing") or (
                name.endswith("Error") and hasattr(leastwise, name)
            )
            for text in _literals(call.args[2 if name == "pointing" else 0]) if is_ours and call.args else ():
                found.setdefault(text, path.relative_to(root).parts[0])
    return found
