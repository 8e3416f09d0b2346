"""Any record to plain values and back, by its type annotations. Bad values raise a built-in error.

A dataclass is saved field by field, unless it has a `Form`. Its field `rows` is never saved. The types to restore come
from the annotations alone: a file cannot name one.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from math import isfinite
from types import NoneType, get_original_bases
from typing import Annotated, Any, Literal, TypeAliasType, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask, Wide
from leastwise.fit.saving.form import Form, Mark, SavedFrom
from leastwise.fit.saving.linear_forms import LINEAR_FORMS
from leastwise.fit.saving.parts import PART_FORMS
from leastwise.fit.saving.ranges import MOST_ROWS, Within, require
from leastwise.fit.saving.values import CONVERSIONS, Conversion

_NOT_FINITE = ("nan", "inf", "-inf")  # JSON has no such numbers, so they are written as text
_EXACT = Within(-MOST_ROWS, MOST_ROWS)


class Codec[Record]:
    """Saves and opens one type of record, of which `load` returns the `result`.

    `forms` are the kind's own, beside those of the parts that kinds share.
    """

    def __init__(
        self, record: type[Record], result: Callable[[Record], object], forms: Iterable[type[Form[Any]]] = ()
    ) -> None:
        self.record = record
        self.result = result
        self._conversions = dict(CONVERSIONS)
        every_form: list[type[Form[Any]]] = [*PART_FORMS, *LINEAR_FORMS, *forms]
        for form in every_form:
            described = get_args(get_original_bases(form)[0])[0]  # the X of its base, Form[X]
            self._conversions[described] = Conversion(form, form.of, form.restored)

    def store(self, record: Record) -> dict[str, Any]:
        saved: dict[str, Any] = self._encoded(record)
        return saved

    def restore(self, saved: object) -> Record:
        record: Record = self._decoded(saved, self.record)
        return record

    def _encoded(self, value: Any) -> Any:
        match value:
            case None | str() | int():
                return value
            case float():
                return float(value) if isfinite(value) else str(value)
            case np.ndarray() | np.generic():
                return value.tolist() if np.isfinite(value).all() else self._encoded(value.tolist())
            case list() | tuple():
                return [self._encoded(item) for item in value]
            case _ if conversion := self._conversions.get(type(value)):
                return self._encoded(conversion.save(value))
            case frozenset():
                return self._encoded(sorted(value))
            case Mapping():
                return {str(key): self._encoded(item) for key, item in value.items()}
        saved: dict[str, Any] = {}
        record: type = type(value)
        for field in _saved_fields(record):
            item = self._encoded(getattr(value, field.attribute))
            saved |= item if field.is_inline else {field.name: item}
        return saved

    def _decoded(self, saved: Any, annotation: Any) -> Any:
        if read := _READERS.get(annotation):
            return read(saved)
        if conversion := self._conversions.get(annotation):
            return conversion.restore(self._decoded(saved, conversion.saved_type))
        if isinstance(annotation, TypeAliasType):
            return self._decoded(saved, annotation.__value__)
        if is_dataclass(annotation):
            return self._decoded_record(_of_type(saved, dict), annotation)
        return self._decoded_generic(saved, get_origin(annotation), get_args(annotation))

    def _decoded_record(self, saved: dict[str, Any], record: Any) -> Any:
        values = {
            field.name: self._decoded(saved if field.is_inline else saved[field.name], field.annotation)
            for field in _saved_fields(record)
            if field.name in saved or not field.may_be_absent
        }
        return record(**values)

    def _decoded_generic(self, saved: Any, origin: Any, arguments: tuple[Any, ...]) -> Any:
        if origin is Annotated:
            value = self._decoded(saved, arguments[0])
            for check in filter(callable, arguments[1:]):
                check(value)
            return value
        if origin is Literal:
            require(saved in arguments)
            return saved
        if origin is Union:
            return self._decoded_union(saved, arguments)
        if origin in (dict, frozendict):
            key_type, item_type = arguments
            items = _of_type(saved, dict).items()
            return origin({key_type(key): self._decoded(item, item_type) for key, item in items})
        if origin is tuple and arguments[-1] is not ...:
            return tuple(map(self._decoded, _of_type(saved, list), arguments, strict=True))
        if origin in (tuple, list, frozenset):
            return origin(self._decoded(item, arguments[0]) for item in _of_type(saved, list))
        raise NotImplementedError(f"A record that is saved cannot hold {origin or 'this type'}; give it a Form.")

    def _decoded_union(self, saved: Any, choices: tuple[Any, ...]) -> Any:
        """The value as the first of the choices that it fits."""
        if saved is None and NoneType in choices:
            return None
        *first, last = (choice for choice in choices if choice is not NoneType)
        for choice in first:
            with suppress(LookupError, ValueError):
                return self._decoded(saved, choice)
        return self._decoded(saved, last)


@dataclass(frozen=True)
class _Field:
    name: str
    annotation: Any
    attribute: str  # from which it is saved
    is_inline: bool
    may_be_absent: bool


@cache
def _saved_fields(record: Any) -> tuple[_Field, ...]:
    annotations = get_type_hints(record, include_extras=True)
    found = []
    for field in fields(record):
        annotation = annotations[field.name]
        marks = getattr(annotation, "__metadata__", ())
        if field.name == "rows" or Mark.UNSAVED in marks:
            continue
        if isinstance(annotation, TypeVar):
            annotation = _type_arguments(record)[annotation]
        attribute = next((mark.attribute for mark in marks if isinstance(mark, SavedFrom)), field.name)
        found.append(_Field(field.name, annotation, attribute, Mark.INLINE in marks, Mark.MAY_BE_ABSENT in marks))
    return tuple(found)


def _type_arguments(record: type) -> dict[TypeVar, Any]:
    """What the class, or an ancestor, has put for the type parameters of its bases."""
    return {
        parameter: argument
        for ancestor in reversed(record.__mro__)
        for base in get_original_bases(ancestor)
        for parameter, argument in zip(getattr(get_origin(base), "__type_params__", ()), get_args(base), strict=False)
    }


def _of_type[Value](saved: object, wanted: type[Value]) -> Value:
    if not isinstance(saved, wanted):
        raise ValueError
    return saved


def _number(saved: Any) -> float:
    require(type(saved) in (int, float) or saved in _NOT_FINITE)
    return float(saved)


def _whole_number(saved: Any) -> int:
    """Another program may have written 1 as 1.0."""
    require(type(saved) in (int, float) and abs(saved) <= MOST_ROWS and saved == int(saved))
    return int(saved)


def _floats(saved: object) -> Floats:
    return np.array(_of_type(saved, list), np.float64)


def _whole_numbers(saved: object) -> Array:
    values = _floats(saved)
    _EXACT(values)
    require((values == np.rint(values)).all())
    return values.astype(np.int64)


_READERS: frozendict[object, Callable[[Any], object]] = frozendict(
    {
        Any: lambda saved: saved,
        bool: lambda saved: _of_type(saved, bool),
        str: lambda saved: _of_type(saved, str),
        int: _whole_number,
        float: _number,
        Floats: _floats,
        Wide: _floats,
        Ints: _whole_numbers,
        Mask: lambda saved: _floats(saved).astype(np.bool_),
    }
)
