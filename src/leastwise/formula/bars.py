"""The bar of mixed models, `(x | g)`, and of absorbed effects, `y ~ x | g`. Neither must be fitted as a logical or."""

from leastwise.base.advice import either
from leastwise.base.errors import FormulaError
from leastwise.formula.tokens import pointing
from leastwise.formula.tree import BINDING, COMPARISONS, PREFIX_BINDING, Apply, Node, is_call, names, quote


def is_bar(text: str, at: int) -> bool:
    return text[at] in "|｜"


def refuse_bars(text: str, node: Node) -> None:
    """A bar can only mean `or` between two conditions, or inside a function such as `I()`."""
    if not (isinstance(node, Apply) and is_call(node, *BINDING, *PREFIX_BINDING)):
        return
    joins_conditions = all(is_call(side, *COMPARISONS, "=", "and", "or", "not") for side in node.operands)
    if node.head == "or" and is_bar(text, node.at) and not joins_conditions:
        raise no_mixed_models(text, node.at, node.operands[1])
    for operand in node.operands:
        refuse_bars(text, operand)


def no_mixed_models(text: str, at: int, groups: Node) -> FormulaError:
    group = next(iter(names(groups)), "group")
    return pointing(
        text,
        at,
        "A bar marks a random effect, and leastwise has no mixed models; R's lme4 and statsmodels' mixedlm do. The "
        "nearest here: {category} for an intercept in each group, {cluster} for errors that allow for the groups, or "
        "{by} for a fit to each. For a logical or, write 'or'.",
        category=f"+ C({quote(group)})",
        cluster=either(f"--cluster {group}", f'cluster="{group}"'),
        by=either(f"--by {group}", f'by="{group}"'),
    )


def no_absorbed_effects(text: str, at: int, groups: Node) -> FormulaError:
    categories = " ".join(f"+ C({quote(name)})" for name in names(groups)) or "+ C(group)"
    return pointing(
        text,
        at,
        "A bar marks absorbed or random effects, which leastwise does not have. For the same slopes as with absorbed "
        "effects, write {categories} in its place. For a logical or, write (a or b).",
        categories=categories,
    )
