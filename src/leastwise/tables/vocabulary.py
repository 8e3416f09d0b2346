"""What cells look like. The patterns are written so that both Python and polars can use them."""

import re
from collections.abc import Sequence
from functools import cache

MISSING_MARKS = [
    *("", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV", "#WERT!"),
]
DASHES = ["-", "--", "---", "—", "——", "–", "－", ".", "/"]
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"

_PREFIXED = (
    r"[pnµμumcdhkMG]?(?:m|g|s|[lL]|V|A|W|J|N|Pa|Hz|Ω|Ω|[oO]hms?|F|H|T|C|M|mol|eV|bar|Wh|Ah|S|Bq|Gy|Sv|rad|cal|U|IU)"
)
_PLAIN_UNIT = (
    r"°[CFK]?|℃|℉|K|%|‰|pp[mbt]|min|h|hrs?|d|secs?|deg ?[CF]?|[aA]\.?[uU]\.?|rpm|psi|atm|Torr|mmHg"
    r"|dB|Å|in|ft|lbs?|cps|cpm"
    r"|counts|OD|Abs|lux|t|yr|wt ?%"
    r"|(?i:second|minute|hour|day|week|month|year|volt|amp|ampere|gram|meter|metre|degree|percent)s?"
    r"|[毫微千厘]?[米克升秒伏安]|分钟|小时|天|周|年|摄氏度|度|牛|欧姆?|帕|元|个|次"
)
_FACTOR = rf"(?:{_PREFIXED}|{_PLAIN_UNIT})(?:\^?-?\d|[⁻²³¹]+)?"
UNIT = rf"(?:1/)?{_FACTOR}(?:[/·*. ]{_FACTOR})*"

_SIGN = r"[-+−–－＋]?"
_DIGITS = r"(?:\d{1,3}(?:[,.'’ \xa0  ，]\d{2,3})+|\d+)?"
NUMBER = (
    rf"\(?{_SIGN}[$€¥£￥]?\s?{_SIGN}(?:{_DIGITS}[.,．，]?\d+|\d+\.)"
    rf"(?:[eEdDｅＥ]{_SIGN}\d+|\s*[×x*]\s*10(?:\^{_SIGN}\d+|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+))?\s?[%％$€¥£]?[-)]?"
)
_MONTH = rf"(?i:{MONTHS.replace(' ', '|')})[a-z]*\.?"
ISO_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:([ T])[0-9]{2}:[0-9]{2}(?:(:[0-9]{2})(?:\.([0-9]{1,6}))?)?(Z)?)?"
CLOCK = r"\d+[:：]\d\d(?:[:：]\d\d)?(?:[.,]\d+)?(?:\s?[aApP]\.?[mM]\.?)?"
_DAY = (
    rf"\d{{1,4}}[-/.年]\s?\d{{1,2}}[-/.月]\s?\d{{1,4}}日?|\d{{4}}[-/年]\d\d?月?|\d\d?(?:st|nd|rd|th"
    rf"|\.)?[- /]?{_MONTH}[-, /]*\d{{2,4}}"
    rf"|{_MONTH}[- ]\d\d?(?:st|nd|rd|th)?[-, ]+\d{{4}}|{_MONTH}[- ]\d{{4}}"
)
_WEEKDAY = r"(?:[A-Z][a-z]+day|Mon|Tue|Wed|Thu|Fri|Sat|Sun),? "
TIME = rf"(?:{_WEEKDAY})?(?:{_DAY})(?:,?[T ]+{CLOCK}\s?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?)?|-?{CLOCK}"
# A cell that is surely meant as data, whether or not it can be used.
VALUE = rf"^(?:(?:[<>≤≥≈~＜＞]=?\s*)?{NUMBER}(?:\s?{UNIT})?|{TIME})$"

_TOTALS = (
    "grand "
    "total|sub-?total|totals?|sums?|means?|averages?|avg|ave|overall|summe|gesamt|mittelwert|moyenne|promedio|∑|(?-i:Σ)"
    "|合计|总计|小计|总和|求和|平均值?|平均数|均值"
)
_OTHER_SUMMARIES = (
    r"s\.?d|std\.?(?: ?dev)?|st\.?dev(?:\.[sp])?|standard (?:deviation|error)|sem?|[%]?rsd|cv|var"
    r"|variance|median|min(?:imum)?"
    r"|max(?:imum)?|count|n|range|slope|intercept|r\^?[2²]|斜率|截距|标准偏?差|方差|最[大小]值|中位数"
)
_LABEL = r"(?i)^(?:{})\.?\s*(?:[(（].*[)）]|%|\(?n ?= ?\d+\)?|values?|of .*)?\s*[:：=]?$"
TOTAL = _LABEL.format(_TOTALS)
SUMMARY = _LABEL.format(f"{_TOTALS}|{_OTHER_SUMMARIES}")
RULE = r"^[-=_+|:*`─━\s]{3,}$"
COMMENT = r"^\s*(?:#|//)"
NAMES_FOLLOW = r"(?i)^(?:[#%;! ]*(?:data|columns?|fields|names|variables|数据)\s*[:：]|[%;!]+\s)"
PROSE = r"\S\s+\S+\s+\S|[:：=]|^\*|[\u4e00-\u9fff]{5}"
# What stands in a row of data for a reading that is lacking, or for an amount of none.
NO_RESULT = (
    r"(?i)^(?:n\.?d\.?|bdl|[<>]=?\s*[a-z]{1,4}|err(?:or)?|inf(?:inity)?|ovf|over(?:flow|load)|missing|none|未检出"
    r"|not? \w+|blank|control|空白|对照)$"
)
SETTING = (
    r"(?i)^(?:gain|range|offset|scale|units?|rate|interval|wavelength|channel|sensitivity|resolution|coupling|probe"
    r"|filter|mode|serial|samples|增益|量程|单位|通道|波长)\s*(?:[(\[（].*)?[:：]?$"
)
RESULTS = (
    r"(?i)^\W*(?:(?:fit|test|calculated|regression) |计算|拟合|统计)?(?:results?|summary|statistics|结果|汇总|统计)\W*$"
)
UNCALCULATED = "=?"  # stands for a workbook's formula that has no stored result
_MARKS = frozenset(MISSING_MARKS + DASHES)
_RULE_SIGNS = frozenset("-=_+|:*`─━ ")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def matches(pattern: str, cell: str) -> bool:
    return len(cell) < 80 and _compiled(pattern).search(cell) is not None


def is_value(cell: str) -> bool:
    if _PLAIN.fullmatch(cell):
        return True
    could_be = not cell[:1].isalpha() or (cell[-1].isdigit() and len(cell) > 7) or ":" in cell
    return could_be and any(map(str.isdigit, cell)) and matches(VALUE, cell)


def is_text(cell: str) -> bool:
    return cell not in _MARKS and not is_value(cell)


def is_word(cell: str) -> bool:
    """Whether a cell is text that could be a name or a remark, rather than a spoilt value."""
    return is_text(cell) and any(map(str.isalpha, cell)) and not matches(NO_RESULT, cell)


def is_comment(row: Sequence[str]) -> bool:
    """A lone # heads a column of row numbers, #7 may be a specimen, and #N/A is a missing value."""
    first = next(filter(None, row), "")
    is_cell = first in _MARKS or (matches(r"^#(?:\d+\w?)?$", first) and sum(map(bool, row)) > 1)
    return first.startswith(("#", "//")) and not is_cell


def is_rule(row: Sequence[str]) -> bool:
    return all(set(cell) <= _RULE_SIGNS for cell in row) and any(matches(RULE, cell) for cell in row)


def is_label(cell: str) -> bool:
    """Whether a cell is surely the name of a category, and needs no tidying."""
    is_tidy = cell[:1].isalpha() and not cell[-1].isspace() and "\ufffd" not in cell
    return is_tidy and is_text(cell) and cell.lower() not in ("true", "false", "inf", "infinity", "nan")


def is_unit(cell: str) -> bool:
    return matches(rf"^(?:[(\[（【].*[)\]）】]|(?:/|in )?{UNIT}|1|-|—)$", cell)
