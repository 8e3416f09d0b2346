"""Requests as values that JSON can hold, and back."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, fields, is_dataclass
from typing import Any, Literal, Union, get_args, get_origin

from leastwise.analysis.request import REQUESTS, Request
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.base.names import one_of


def to_plain(request: Request) -> dict[str, Any]:
    return {"analysis": request.analysis, **asdict(request)}


def from_plain(values: Mapping[str, Any]) -> Request:
    """The request that `to_plain` describes. What is left out has its default, and a wrong name or type is refused."""
    options = dict(values)
    record = REQUESTS[one_of("analysis", options.pop("analysis", ""), list(REQUESTS))]
    return _record(record, options)


def _record(record: Any, values: Mapping[str, Any]) -> Any:
    known = {field.name: field for field in fields(record)}
    options = {}
    for key, value in values.items():
        name = one_of("option", key, list(known))
        wanted = known[name].type
        if is_dataclass(wanted) and isinstance(value, Mapping):
            options[name] = _record(wanted, value)
        elif _is_of_type(value, wanted):
            options[name] = tuple(value) if isinstance(value, list) else value
        else:
            raise OptionError("{option} cannot be {value}.", option=option_name(name), value=repr(value))
    for name, field in known.items():
        if field.default is MISSING and name not in options:
            raise OptionError("The request needs {option}.", option=option_name(name))
    return record(**options)


def _is_of_type(value: object, wanted: Any) -> bool:
    origin = get_origin(wanted)
    choices = get_args(wanted)
    if origin is Union:
        return any(_is_of_type(value, choice) for choice in choices)
    if origin is Literal:
        return any(type(value) is type(choice) and value == choice for choice in choices)
    if origin is tuple:
        return isinstance(value, list | tuple) and all(_is_of_type(item, choices[0]) for item in value)
    return type(value) is wanted or (wanted is float and type(value) is int)  # JSON has one kind of number
