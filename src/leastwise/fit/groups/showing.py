"""What is shown of a fit in each of many groups."""

from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.base.errors import UnavailableError
from leastwise.base.names import one_of
from leastwise.document.blocks import Block, Figure
from leastwise.document.report import closing, source_of
from leastwise.fit.findings import is_about_data, notices, with_messages
from leastwise.fit.groups.presentation import estimates_section, opening, spread_section, standouts_section
lazy from leastwise.fit.groups.group_fits import GroupFits

_FEW_GROUPS = 25  # up to so many, each group is listed, and before the overview
_LEAST_FOR_SPREAD = 5


def group_blocks(groups: GroupFits, most: int = 12, figures: bool = False) -> list[Block]:
    """What `print` shows but for the findings, with at most so many groups in each table."""
    model = groups._model
    are_few = len(groups) <= _FEW_GROUPS
    each = estimates_section(model.keys, model.results, _FEW_GROUPS if are_few else most)
    spread = list[Block]()
    standouts = list[Block]()
    if np.isfinite(model.results.errors).any(axis=1).sum() >= _LEAST_FOR_SPREAD:
        spread = spread_section(groups.spread())
        standouts = standouts_section(groups.standouts(), len(groups.by), most)
    shown = list(groups.figures().values()) if figures else []
    parts = [*each, *shown, *spread, *standouts] if are_few else [*spread, *shown, *standouts, *each]
    return [*opening(model.title(), model.keys, model.results), *parts]


def group_report(groups: GroupFits) -> list[Block]:
    title, size, *rest = group_blocks(groups, 100, figures=True)
    remarks = notices(one for one in groups.findings if not is_about_data(one))
    return [title, size, *remarks, *rest, *closing(notices(groups.findings), source_of(groups.formula, groups._path))]


def group_figure(groups: GroupFits, term: str | None = None) -> Figure:
    """The figure of one term's estimates; by default, the last term's."""
    figures = groups.figures()
    if not figures:
        raise UnavailableError("No group could be fitted, so there is nothing to plot.")
    terms = list(figures)
    return replace(figures[terms[-1] if term is None else one_of("term", term, terms)], is_main=True)


def group_values(groups: GroupFits) -> dict[str, Any]:
    """What `to_dict` gives, with the tables still as tables."""
    return {
        "kind": groups.kind,
        "formula": groups.formula,
        "by": groups.by,
        "coefficients": groups.coefficients,
        "statistics": groups.statistics,
        "spread": groups.spread(),
        "standouts": groups.standouts(),
        "findings": with_messages(groups.findings),
    }
