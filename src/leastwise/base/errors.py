"""The exceptions that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from leastwise.base.language import translated
from leastwise.base.text import Said, say


class LeastwiseError(Exception):
    """Something was asked that cannot be done; the message says why.

    >>> issubclass(DataError, LeastwiseError)
    True
    """

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(
            say(template, **values)
            if values
            else template
            if isinstance(template, Said)
            else Said(translated(template))
        )

    @property
    def message(self) -> Said:
        return self.args[0]


class FormulaError(LeastwiseError, ValueError):
    """A formula, condition or hypothesis cannot be understood.

    >>> linear("length ~ (load + 1", "examples/spring.csv")
    Traceback (most recent call last):
    leastwise.base.errors.FormulaError: Expected ')'...
    """


class DataError(LeastwiseError, ValueError):
    """The data cannot be read, or hold values that the model cannot use.

    >>> linear(x=[1, 2, 3], y=[1, 2])
    Traceback (most recent call last):
    leastwise.base.errors.DataError: 'y' has 2 values, but the data have 3...
    """


class GroupError(DataError, KeyError):
    """There is no group with this key.

    >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
    >>> groups["S99"]
    Traceback (most recent call last):
    leastwise.base.errors.GroupError: There is no group...
    """

    __str__ = Exception.__str__


class OptionError(LeastwiseError, ValueError):
    """An argument has a value that makes no sense, alone or beside another.

    >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8], level=95)
    Traceback (most recent call last):
    leastwise.base.errors.OptionError: The level must lie between 0 and 1, such as 0.95, not...
    """


class ModelFileError(LeastwiseError):
    """A saved model cannot be written or opened.

    >>> load("examples/spring.csv")
    Traceback (most recent call last):
    leastwise.base.errors.ModelFileError: examples/spring.csv is not a saved model, or is damaged: it...
    """


class UnavailableError(LeastwiseError):
    """This fit cannot give what was asked of it.

    >>> theil_sen(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).anova()
    Traceback (most recent call last):
    leastwise.base.errors.UnavailableError: anova is defined for least squares, not for a theil-sen...
    """


class ConvergenceError(LeastwiseError):
    """No minimum of the sum of squares was found.

    >>> issubclass(ConvergenceError, LeastwiseError)
    True
    """


@contextmanager
def needs_extra(name: str, packages: str) -> Iterator[None]:
    """Around the import of a library that is optional."""
    try:
        yield
    except ImportError:
        raise UnavailableError(
            'This needs an extra. Run: pip install {packages} (or, in a clone: pip install ".[{name}]")',
            packages=packages,
            name=name,
        ) from None
