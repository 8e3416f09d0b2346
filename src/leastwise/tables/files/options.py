"""The options that settle how a file is read."""

import builtins
import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from leastwise.base.errors import OptionError
from leastwise.base.names import one_of

_SEPARATORS = frozendict({"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"})
_CORNER = re.compile(r"\$?([A-Z]{0,3})\$?(\d{0,9})")


@dataclass(frozen=True)
class ReadOptions:
    """See `leastwise.read`."""

    sheet: str | int | None = None
    range: str | None = None
    header: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    sideways: bool = False
    replicates: Sequence[str] = ()
    is_part: bool = False  # one of several files

    def __post_init__(self) -> None:
        put = partial(object.__setattr__, self)
        for name in ("missing", "replicates"):
            given = getattr(self, name) or ()
            values = [given] if isinstance(given, str | int | float) else given
            put(name, tuple(str(value).strip() for value in values))
        if self.decimal not in (None, ".", ","):
            put("decimal", "," if one_of("decimal mark", self.decimal, ("point", "comma")) == "comma" else ".")
        if self.date_order is not None:
            put("date_order", one_of("date order", self.date_order, ("dmy", "mdy")))
        if self.separator is not None:
            put("separator", _SEPARATORS.get(self.separator, self.separator))
            if len(str(self.separator).encode()) != 1 or self.separator in '"\r\n':
                raise OptionError("The separator must be one character, or tab or space.")
        if self.header is not None and not (isinstance(self.header, int) and self.header >= 0):
            raise OptionError("header is the number of the header's line, or 0 if there is none.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError, ValueError:
                raise OptionError(
                    "There is no encoding '{name}'. Try utf-8, gbk or cp1252.", name=self.encoding
                ) from None
        self.window()

    def window(self) -> tuple[slice, builtins.range]:
        """The columns, counted from 0, and the lines, counted from 1, that `range` takes in."""
        corners = [_CORNER.fullmatch(part.strip()) for part in (self.range or "").upper().partition(":")[::2]]
        if not corners[0] or not corners[1]:
            raise OptionError("A range is written like B3:D40, B:D or B3, not '{text}'.", text=str(self.range))
        columns = slice(column_position(corners[0][1] or "A"), column_position(corners[1][1] or "ZZZZ") + 1)
        return columns, range(max(1, int(corners[0][2] or 1)), int(corners[1][2] or 2**62) + 1)


def column_position(letters: str) -> int:
    """A is 0, and AA is 26."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def column_letters(position: int) -> str:
    return "" if position < 0 else column_letters(position // 26 - 1) + chr(65 + position % 26)


NO_READ_OPTIONS = ReadOptions()
