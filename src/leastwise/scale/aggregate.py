"""Batches of rows as aggregates, which add up whatever their levels, centres and origins of time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import Finding
from leastwise.formula.design import Variable, build_design
from leastwise.formula.terms import Formula
from leastwise.formula.tree import Node, names
from leastwise.frame.building import time_findings
from leastwise.frame.levels import NO_LEVEL, distinct, with_levels
from leastwise.frame.row_options import RowOptions
from leastwise.frame.screening import dropping, no_rows_left
from leastwise.frame.specification import Specification
from leastwise.solve.basis import Basis, choose_basis, layout_of
from leastwise.solve.conversion import conversion, offsets_between, time_offset, variables_of, with_earlier_origins
from leastwise.solve.group_moments import GroupMoments, measure_groups
from leastwise.solve.least_squares import SufficientStatistics, measure_table, sufficient_statistics
from leastwise.tables.joining import joined_findings, joined_levels, mixed_kinds, require_same_scales
from leastwise.tables.keys import keyed
from leastwise.tables.table import Table


@dataclass(eq=False)
class Aggregate:
    """What is kept of `length` rows. There are no `sufficient` statistics if none of them could be used.

    `orders` has each category's levels, used or not. It `is_stale` if parts counted time from different origins in
    a way that cannot be converted.
    """

    length: int
    findings: tuple[Finding, ...]
    sufficient: SufficientStatistics | None = None
    centres: Floats = field(default_factory=lambda: np.zeros(0))
    orders: tuple[tuple[str, ...], ...] = ()
    groups: GroupMoments | None = None
    is_stale: bool = False


def within_batch(options: RowOptions, batch: Table) -> RowOptions:
    start = batch.start or 0
    return replace(
        options, exclude=tuple(row - start for row in options.exclude if start < row <= start + batch.length)
    )


def timed_as(specification: Specification, sufficient: SufficientStatistics) -> Specification:
    """The specification with the origins of time that these statistics were measured from."""
    formula = specification.formula
    pairs = zip((*formula.variables, formula.response), variables_of(sufficient.basis), strict=True)
    return replace(
        specification,
        options=replace(specification.options, weighting=sufficient.options.weighting),
        completed={node: variable.node for node, variable in pairs if not variable.levels},
    )


def aggregate_of(specification: Specification, batch: Table) -> Aggregate:
    keys = keyed(batch, specification.by, specification.text_columns) if specification.by else None
    options = within_batch(specification.options, batch)
    if keys and keys.has_gaps:
        options = replace(options, required=specification.by)
    frame, rows = measure_table(batch, replace(specification, options=options, assumptions=()))
    findings = tuple(one for one in frame.findings if one.code != "time_scale")
    if rows is None:
        return Aggregate(batch.length, findings, groups=GroupMoments.empty(keys.table) if keys else None)
    options = replace(specification.options, weighting=frame.options.weighting)
    return Aggregate(
        length=batch.length,
        findings=findings,
        sufficient=replace(sufficient_statistics(rows), options=options, findings=()),
        centres=np.median(np.array(frame.inputs(frame.probe), np.float64), axis=1),
        orders=tuple(distinct(one.node, frame.columns)[1] if one.levels else () for one in frame.variables),
        groups=measure_groups(frame, rows.basis, keys) if keys else None,
    )


def _common_node(first: Node, second: Node) -> Node:
    if (node := with_earlier_origins(first, second)) is None:
        raise mixed_kinds(names(first)[0])
    return node


def _common(first: Variable, second: Variable, order: Sequence[str]) -> Variable:
    node = _common_node(first.node, second.node)
    if bool(first.levels) != bool(second.levels):
        raise mixed_kinds(names(node)[0])
    present = {*(first.levels or ()), *(second.levels or ())}
    return Variable(first.label, node, first.levels and (NO_LEVEL, *(level for level in order if level in present)))


def _basis_for(formula: Formula, variables: Sequence[Variable], centres: Floats, ranges: Floats) -> Basis:
    return choose_basis(layout_of(build_design(formula, tuple(variables))), centres.tolist(), ranges)


def merged(formula: Formula, first: Aggregate, second: Aggregate) -> Aggregate:
    """The aggregate of these rows followed by those."""
    length = first.length + second.length
    findings = joined_findings(first.findings, second.findings, first.length)
    one = first.sufficient
    other = second.sufficient
    if one is None or other is None:
        groups = first.groups and second.groups and first.groups.merge(second.groups)
        return replace(first if one else second, length=length, findings=findings, groups=groups)
    require_same_scales(first.findings, second.findings)
    orders = tuple(map(joined_levels, zip(first.orders, second.orders, strict=True)))
    variables = list(map(_common, variables_of(one.basis), variables_of(other.basis), orders, strict=False))
    offsets = np.array([offsets_between(part.basis, variables) for part in (one, other)], np.float64)
    ends = np.vstack([one.moments.ranges + offsets[0], other.moments.ranges + offsets[1]])
    share = other.moments.count / (one.moments.count + other.moments.count)
    centres = (first.centres + offsets[0]) * (1 - share) + (second.centres + offsets[1]) * share
    ranges = np.array([ends.min(axis=0), ends.max(axis=0)])
    basis = _basis_for(formula, variables, centres.clip(*ranges), ranges)
    here = conversion(one.basis, basis)
    there = conversion(other.basis, basis)
    groups = first.groups and second.groups and first.groups.converted(here).merge(second.groups.converted(there))
    pairs = [pair for part in (one, other) for pair in zip(variables_of(part.basis), variables, strict=True)]
    is_stale = first.is_stale or second.is_stale or any(time_offset(old.node, new.node) is None for old, new in pairs)
    weighting = one.options.weighting
    if weighting and other.options.weighting and weighting != other.options.weighting:
        is_stale = True
        weighting = replace(weighting, node=_common_node(weighting.node, other.options.weighting.node))
    sufficient = SufficientStatistics(
        basis=basis,
        moments=here(one.moments).merge(there(other.moments)),
        roundings=np.maximum(one.roundings, other.roundings),
        options=replace(one.options, weighting=weighting),
        inverse=other.inverse and one.inverse,
        findings=(),
    )
    return Aggregate(length, findings, sufficient, centres, orders, groups, is_stale)


def closed(specification: Specification, total: Aggregate) -> tuple[SufficientStatistics, GroupMoments | None]:
    """The statistics with the levels, and their reference, that the rows would have had all at once."""
    formula = specification.formula
    if (sufficient := total.sufficient) is None:
        raise no_rows_left(total.findings)
    variables = [
        with_levels(node, variable.levels[1:]) if variable.levels else variable
        for node, variable in zip((*formula.variables, formula.response), variables_of(sufficient.basis), strict=True)
    ]
    basis = Basis(layout_of(build_design(formula, tuple(variables))), sufficient.basis.rescale)
    convert = conversion(sufficient.basis, basis)
    count = sufficient.moments.count
    findings = [dropping(one.details, count) if one.code == "rows_dropped" else one for one in total.findings]
    sufficient = replace(
        sufficient,
        basis=basis,
        moments=convert(sufficient.moments),
        findings=(*specification.assumptions, *findings, *time_findings(variables)),
    )
    return sufficient, total.groups and total.groups.converted(convert)
