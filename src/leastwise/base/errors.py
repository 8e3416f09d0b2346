"""The exceptions that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from leastwise.base.language import translated
from leastwise.base.text import Said, say


class LeastwiseError(Exception):
    """Something was asked that cannot be done; the message says why."""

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
    """A formula, condition or hypothesis cannot be understood."""


class DataError(LeastwiseError, ValueError):
    """The data cannot be read, or hold values that the model cannot use."""


class GroupError(DataError, KeyError):
    """There is no group with this key."""

    __str__ = Exception.__str__


class OptionError(LeastwiseError, ValueError):
    """An argument has a value that makes no sense, alone or beside another."""


class ModelFileError(LeastwiseError):
    """A saved model cannot be written or opened."""


class UnavailableError(LeastwiseError):
    """This fit cannot give what was asked of it."""


class ConvergenceError(LeastwiseError):
    """No minimum of the sum of squares was found."""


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
