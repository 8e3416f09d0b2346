"""How a record says what it looks like in a file, if that is not simply its fields.

The marks are for `Annotated`. Any callable there is a check, which raises a built-in error at a bad value.
"""

from dataclasses import dataclass, fields
from enum import Enum, auto
from typing import Any, Self, dataclass_transform


class Mark(Enum):
    INLINE = auto()  # the keys of this record stand among those of the one that holds it
    UNSAVED = auto()  # it has its default when the file is opened
    MAY_BE_ABSENT = auto()  # older files lack it, and it then has its default


@dataclass(frozen=True)
class SavedFrom:
    """Marks a field in whose place another attribute is saved, such as a property that needs the rows."""

    attribute: str


@dataclass_transform(eq_default=False, kw_only_default=True)
class Form[Record]:
    """The keys under which a `Record` is saved, declared as the fields of a dataclass."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(eq=False, repr=False, kw_only=True)(cls)

    @classmethod
    def of(cls, record: Record) -> Self:
        return copied(cls, record)

    def restored(self) -> Record:
        """The record. Raises a built-in error if the values contradict each other."""
        raise NotImplementedError


def copied[Target](target: type[Target], source: object, /, **given: object) -> Target:
    """A dataclass with the `given` fields, and for the rest the attributes of `source` that have their names."""
    declared: Any = target
    rest = [field.name for field in fields(declared) if field.name not in given and hasattr(source, field.name)]
    return target(**{name: getattr(source, name) for name in rest}, **given)
