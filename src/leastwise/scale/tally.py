"""Batches of rows as tallies, which add up whatever their levels, centres and origins of time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import Finding
from leastwise.formula.design import Variable, build_design
from leastwise.formula.terms import Formula
from leastwise.formula.tree import Node, names
from leastwise.frame.building import read_as_text, time_findings
from leastwise.frame.levels import NO_LEVEL, distinct, with_levels
from leastwise.frame.row_options import RowOptions
from leastwise.frame.screening import dropping, no_rows_left
from leastwise.solve.basis import Basis, choose_basis, layout_of
from leastwise.solve.conversion import conversion, offsets_between, time_offset, variables_of, with_earlier_origins
from leastwise.solve.group_moments import GroupMoments, measure_groups
from leastwise.solve.least_squares import Digest, digest_of, measure_table
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.joining import joined_findings, joined_levels, mixed_kinds, require_same_scales
from leastwise.tables.keys import keyed
from leastwise.tables.table import Table


@dataclass(frozen=True)
class Plan:
    """What is done to every batch. `categories` and `completed` are as for `draw`."""

    formula: Formula
    options: RowOptions
    categories: frozenset[str] = frozenset()
    by: tuple[str, ...] = ()
    completed: Mapping[Node, Node] = field(default_factory=dict)

    @property
    def wanted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.formula.columns + self.options.columns + self.by))

    @property
    def as_text(self) -> frozenset[str]:
        keys = set(self.by).difference(self.formula.columns, self.options.computed)
        return read_as_text(self.formula, self.options, self.categories) | keys

    def settled_by(self, head: Table) -> Plan:
        """In a file, a batch on its own might take a category for a number."""
        bare = self.formula.bare_predictors
        texts = [name for name in bare if isinstance(head, TextTable) and head.column(name).kind == "category"]
        return replace(self, categories=head.keys_among(bare).union(texts))

    def timed_as(self, digest: Digest) -> Plan:
        nodes = zip((*self.formula.variables, self.formula.response), variables_of(digest.basis), strict=True)
        options = replace(self.options, weighting=digest.options.weighting)
        return replace(self, options=options, completed={node: one.node for node, one in nodes if not one.levels})


@dataclass(eq=False)
class Tally:
    """Of `length` rows; there is no `digest` if none could be used.

    `orders` has each category's levels, used or not. It is `stale` if parts counted time from different origins in
    a way that cannot be converted.
    """

    length: int
    findings: tuple[Finding, ...]
    digest: Digest | None = None
    centres: Floats = field(default_factory=lambda: np.zeros(0))
    orders: tuple[tuple[str, ...], ...] = ()
    groups: GroupMoments | None = None
    is_stale: bool = False


def within_batch(options: RowOptions, batch: Table) -> RowOptions:
    start = batch.start or 0
    return replace(
        options, exclude=tuple(row - start for row in options.exclude if start < row <= start + batch.length)
    )


def tally_of(plan: Plan, batch: Table) -> Tally:
    keys = keyed(batch, plan.by, plan.as_text) if plan.by else None
    options = within_batch(plan.options, batch)
    options = replace(options, required=plan.by) if keys and keys.has_gaps else options
    sample, rows = measure_table(batch, plan.formula, options, {}, plan.categories, plan.completed)
    findings = tuple(one for one in sample.findings if one.code != "time_scale")
    if rows is None:
        return Tally(batch.length, findings, groups=GroupMoments.empty(keys.table) if keys else None)
    centres = np.median(np.array(sample.inputs(sample.probe), np.float64), axis=1)
    orders = tuple(distinct(one.node, sample.columns)[1] if one.levels else () for one in sample.variables)
    digest = replace(digest_of(rows), options=replace(plan.options, weighting=sample.options.weighting), findings=())
    return Tally(
        batch.length, findings, digest, centres, orders, measure_groups(sample, rows.basis, keys) if keys else None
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


def merged(formula: Formula, first: Tally, second: Tally) -> Tally:
    """Of these rows followed by those."""
    length = first.length + second.length
    findings = joined_findings(first.findings, second.findings, first.length)
    one = first.digest
    other = second.digest
    if one is None or other is None:
        groups = first.groups and second.groups and first.groups.merge(second.groups)
        return replace(first if one else second, length=length, findings=findings, groups=groups)
    require_same_scales(first.findings, second.findings)
    orders = tuple(map(joined_levels, zip(first.orders, second.orders, strict=True)))
    variables = list(map(_common, variables_of(one.basis), variables_of(other.basis), orders, strict=False))
    offsets = np.array([offsets_between(digest.basis, variables) for digest in (one, other)], np.float64)
    ends = np.vstack([one.moments.ranges + offsets[0], other.moments.ranges + offsets[1]])
    share = other.moments.count / (one.moments.count + other.moments.count)
    centres = (first.centres + offsets[0]) * (1 - share) + (second.centres + offsets[1]) * share
    ranges = np.array([ends.min(axis=0), ends.max(axis=0)])
    basis = _basis_for(formula, variables, centres.clip(*ranges), ranges)
    here = conversion(one.basis, basis)
    there = conversion(other.basis, basis)
    groups = first.groups and second.groups and first.groups.converted(here).merge(second.groups.converted(there))
    pairs = [pair for digest in (one, other) for pair in zip(variables_of(digest.basis), variables, strict=True)]
    is_stale = first.is_stale or second.is_stale or any(time_offset(old.node, new.node) is None for old, new in pairs)
    weighting: Any = one.options.weighting
    if weighting and other.options.weighting and weighting != other.options.weighting:
        is_stale = True
        weighting = replace(weighting, node=_common_node(weighting.node, other.options.weighting.node))
    digest = Digest(
        basis,
        here(one.moments).merge(there(other.moments)),
        np.maximum(one.roundings, other.roundings),
        replace(one.options, weighting=weighting),
        other.inverse and one.inverse,
        (),
    )
    return Tally(length, findings, digest, centres, orders, groups, is_stale)


def closed(formula: Formula, tally: Tally) -> tuple[Digest, GroupMoments | None]:
    """With the levels, and their reference, that the rows would have had all at once."""
    if (digest := tally.digest) is None:
        raise no_rows_left(tally.findings)
    variables = [
        with_levels(node, variable.levels[1:]) if variable.levels else variable
        for node, variable in zip((*formula.variables, formula.response), variables_of(digest.basis), strict=True)
    ]
    basis = Basis(layout_of(build_design(formula, tuple(variables))), digest.basis.rescale)
    convert = conversion(digest.basis, basis)
    count = digest.moments.count
    findings = [dropping(one.details, count) if one.code == "rows_dropped" else one for one in tally.findings]
    digest = replace(
        digest, basis=basis, moments=convert(digest.moments), findings=(*findings, *time_findings(variables))
    )
    return digest, tally.groups and tally.groups.converted(convert)
