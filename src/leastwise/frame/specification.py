"""A formula and row options, resolved against the columns of a table: all that is needed to build a model frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from leastwise.base.columns import Column
from leastwise.base.records import Finding
from leastwise.formula.curve_formula import CurveFormula, parse_curve
from leastwise.formula.terms import Formula
from leastwise.formula.tree import Node
from leastwise.frame.arguments import RowArguments
from leastwise.frame.inputs import Source, formula_for, one_predictor
from leastwise.frame.row_options import NO_OPTIONS, RowOptions, row_options
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.table import Table

_NOTHING: frozenset[str] = frozenset()


@dataclass(slots=True)
class Specification:
    """How to make a model frame of a table, or of each of its batches.

    Attributes:
        arrays: The options that were given as arrays, as columns.
        assumptions: Findings that say what had to be assumed, such as the formula itself.
        categories: The predictors to be read as text. None stands for those with codes such as 007.
        by: The columns by which each batch is split into groups.
        completed: Variables whose times already have an origin, which every batch must then share.
    """

    formula: Formula
    options: RowOptions = NO_OPTIONS
    arrays: Mapping[str, Column] = frozendict()
    assumptions: tuple[Finding, ...] = ()
    categories: frozenset[str] | None = None
    by: tuple[str, ...] = ()
    completed: Mapping[Node, Node] = frozendict()

    @property
    def columns(self) -> tuple[str, ...]:
        """All that are read."""
        return tuple(dict.fromkeys(self.formula.columns + self.options.columns + self.by))

    @property
    def text_columns(self) -> frozenset[str]:
        """Those that are read as text, whatever they look like."""
        keys = set(self.by).difference(self.formula.columns, self.options.computed)
        return read_as_text(self.formula, self.options, self.categories or _NOTHING) | keys

    def with_categories_of(self, head: Table) -> Specification:
        """With the categories decided by the first rows, since a batch on its own might take one for a number."""
        bare = self.formula.bare_predictors
        texts = [name for name in bare if isinstance(head, TextTable) and head.column(name).kind == "category"]
        return replace(self, categories=head.keys_among(bare).union(texts))


def read_as_text(formula: Formula, options: RowOptions, categories: frozenset[str]) -> frozenset[str]:
    as_text = formula.declared_categories | categories
    if options is NO_OPTIONS:
        return as_text
    return as_text.union(set(options.labels).difference(formula.columns)).difference(options.computed)


def specify(source: Source, arguments: RowArguments, intercept: bool = True) -> Specification:
    """The specification of a model whose formula is a sum of terms."""
    options, arrays = row_options(source.table, arguments)
    formula, assumptions = formula_for(source, options, bool(intercept))
    return Specification(formula, options, arrays, assumptions)


def specify_curve(
    source: Source, arguments: RowArguments, parameters: frozenset[str] = _NOTHING
) -> tuple[CurveFormula, Specification]:
    """A formula that is an expression, and the specification of the numbers that it reads.

    The names in `parameters` are parameters even if the table has such columns.
    """
    options, arrays = row_options(source.table, arguments)
    text, assumptions = one_predictor(source, options)
    formula = parse_curve(text, source.table.names, parameters)
    return formula, Specification(formula.data, options, arrays, assumptions, categories=_NOTHING)
