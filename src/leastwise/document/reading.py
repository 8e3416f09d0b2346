"""What was decided in reading a file, as sentences."""

from leastwise.base.advice import reading
from leastwise.base.records import Details
from leastwise.base.text import listed, quoted, say
from leastwise.document.findings import by_code


def read_encoding(details: Details) -> str:
    return say("The file is read as {encoding}.", **details)


def read_separator(details: Details) -> str:
    names = {"semicolons": say("semicolons"), "tabs": say("tabs"), "spaces": say("spaces"), "bars": say("bars")}
    return say("The cells are separated by {name}.", name=names[details["name"]])


def read_sheet(details: Details) -> str:
    return say("Of {count} sheets, '{name}' is read. For another, give {how}.", **details, how=reading("sheet", "NAME"))


def read_titles(details: Details) -> str:
    return say("The table starts in line {line}; what stands above is left out.", **details)


def read_units(details: Details) -> str:
    return say("Line {line} is taken for units.", **details)


def units(details: Details) -> str:
    pairs = zip(details["columns"], details["units"], strict=True)
    return say("Units: {units}.", units=listed(say("{name} in {unit}", name=name, unit=unit) for name, unit in pairs))


def read_no_header(details: Details) -> str:
    return say("There is no header, so the columns are called {names}.", names=listed(details["names"]))


def read_sideways(details: Details) -> str:
    return say("The table lies on its side, so each of its columns is taken as a row.")


def read_replicates(details: Details) -> str:
    return say(
        "{columns} are taken as replicates of '{name}'.", columns=quoted(details["columns"]), name=details["name"]
    )


def read_skipped(details: Details) -> str:
    what = {
        "summary": say("totals or means"),
        "note": say("notes"),
        "header": say("a repeat of the header"),
        "settings": say("part of the header"),
        "below": say("standing below the table"),
    }[details["kind"]]
    if not details["lines"]:
        return say("Left out as {what}: {count}.", what=what, count=details["count"])
    return say("Left out as {what}: line {lines}.", what=what, lines=listed(details["lines"], details["count"]))


def read_hidden(details: Details) -> str:
    lines = listed(details["lines"], details["count"])
    return say("Rows that the workbook hides or filters out are used like the others: line {lines}.", lines=lines)


def read_merged(details: Details) -> str:
    lines = listed(details["lines"], details["count"])
    return say("A merged cell counts for each of its rows that has a reading of its own: line {lines}.", lines=lines)


def read_unended(details: Details) -> str:
    return say("The last line has no line break. It has all its cells, so it is used; check that none was cut short.")


def read_as_missing(details: Details) -> str:
    return say("As asked, {marks} counts as missing.", marks=quoted(details["marks"]))


def read_cells(details: Details) -> str:
    values = {"columns": quoted(details["columns"]), "value": details["value"]}
    return {
        "decimal": say("In {columns}, the comma is the decimal mark.", **values),
        "thousands": say("In {columns}, '{value}' sets off thousands.", **values),
        "percent": say("In {columns}, a percentage is read as a fraction: 50% is 0.5.", **values),
        "unit": say("In {columns}, '{value}' is taken for the unit.", **values),
        "keys": say("{columns} has leading zeros and repeats, so it is taken for categories.", **values),
        "date_order": say(
            "In {columns}, the day comes first."
            if details["value"] == "dmy"
            else "In {columns}, the month comes first.",
            **values,
        ),
    }[details["kind"]]


WORDINGS = by_code(
    read_encoding,
    read_separator,
    read_sheet,
    read_titles,
    read_units,
    units,
    read_no_header,
    read_sideways,
    read_replicates,
    read_skipped,
    read_hidden,
    read_merged,
    read_unended,
    read_as_missing,
    read_cells,
)
