"""What a fit, or a set of them, knows of the columns that it was made from."""

from leastwise.formula.design import Variable
from leastwise.formula.tree import Node, names
from leastwise.frame.row_options import RowOptions


class OfColumns:
    _variables: tuple[Variable, ...]  # the response is last
    _options: RowOptions
    _inverse: Node | None

    @property
    def response(self) -> str:
        """The left side of the formula."""
        return self._variables[-1].label

    @property
    def predicted(self) -> str:
        """What `predict` gives: `y` for `log(y) ~ x`, and the response itself if it cannot be undone."""
        return names(self._variables[-1].node)[0] if self._inverse else self.response

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return names(*(variable.node for variable in self._variables[:-1]))
