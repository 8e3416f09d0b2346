"""What is shown of a fit in each of many groups."""

from typing import Any

from leastwise.document.blocks import Block, Figure
from leastwise.fit.groups.group_fits import GroupFits


def group_blocks(groups: GroupFits) -> list[Block]:
    return groups.document()


def group_report(groups: GroupFits) -> list[Block]:
    return groups.report_blocks()


def group_figure(groups: GroupFits, term: str | None = None) -> Figure:
    return groups.figure(term)


def group_values(groups: GroupFits) -> dict[str, Any]:
    return groups._parts()
