"""A model with fewer terms, for the same rows, from the same moments."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from leastwise.formula.design import Design, Monomial
from leastwise.formula.tree import names
from leastwise.solve.basis import Basis, layout_of
from leastwise.solve.least_squares import fit_rows
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import Rows


def restrict(model: LinearModel, rows: Rows, terms: Collection[str]) -> tuple[LinearModel, Rows]:
    old = model.design
    frame = rows.frame
    columns = [column for column in old.columns if column.term in terms]
    used = [*sorted({variable for column in columns for variable, _ in column.monomial}), len(old.variables)]

    def renumbered(monomial: Monomial) -> Monomial:
        return tuple((used.index(variable), power) for variable, power in monomial)

    design = Design(
        old.spelt(term for term in old.terms if term in terms),
        old.response,
        tuple(old.variables[variable] for variable in used[:-1]),
        tuple(
            replace(column, monomial=renumbered(column.monomial), contrasts=tuple(map(used.index, column.contrasts)))
            for column in columns
        ),
    )
    layout = layout_of(design)
    inputs = [*used, *([-1] if rows.basis.weighted else [])]
    index = [rows.basis.layout.index[tuple((used[v], power) for v, power in monomial)] for monomial in layout.index]
    moments = replace(
        rows.moments,
        gram=np.ascontiguousarray(rows.moments.gram[:, index][:, :, index]),
        ranges=np.ascontiguousarray(rows.moments.ranges[:, inputs]),
        checksums=rows.moments.checksums[inputs],
    )
    variables = (*design.variables, design.response)
    # Rows that were dropped for a gap in a term that has gone must stay out when the data are given again.
    gaps = {name for finding in frame.findings if finding.code == "rows_dropped" for name in finding.details["columns"]}
    required = tuple(sorted(gaps.intersection(old.predictors).difference(design.predictors)))
    read = names(*(variable.node for variable in variables))
    findings = [one for one in frame.findings if one.code != "formula_assumed"]  # the formula is now the selected one
    narrowed = replace(
        frame,
        sources=frame.columns,
        variables=variables,
        readers=[frame.readers[position] for position in inputs],
        options=replace(frame.options, required=frame.options.required + required),
        findings=tuple(one for one in findings if one.code != "time_scale" or one.details["column"] in read),
    )
    narrowed_rows = Rows(narrowed, Basis(layout, np.ascontiguousarray(rows.basis.rescale[:, inputs])), moments)
    return fit_rows(narrowed_rows, model.level), narrowed_rows
