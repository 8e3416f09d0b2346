"""Values that begin with a hyphen, such as "-log(y) ~ x", which the parser would take for short options.

They pass through it behind a character that no argument can hold.
"""

import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from typing import Any

_SHIELD = "\0"
_NUMBER = r"-[\d.]+([eE][-+]?\d+)?"  # which the parser knows for a value


def shielded(arguments: Sequence[str]) -> list[str]:
    return [_SHIELD + text if _is_value(text, before) else text for before, text in pairwise(["", *arguments])]


def _is_value(text: str, before: str) -> bool:
    if not text.startswith("-") or text.startswith("--") or text == "-h" or re.fullmatch(_NUMBER, text):
        return False
    # Letters alone are more likely a mistyped option than a file or a formula.
    return before.startswith("--") or not re.fullmatch("-[A-Za-z]+", text)


def unshielded(value: Any) -> Any:
    """A request, or any part of one, as it was typed."""
    if isinstance(value, str):
        return value.replace(_SHIELD, "")
    if isinstance(value, tuple):
        return tuple(map(unshielded, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{one.name: unshielded(getattr(value, one.name)) for one in fields(value)})
    return value
