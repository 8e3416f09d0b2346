"""x found from y, as blocks of a document."""

from math import inf

import polars as pl

from leastwise.base.text import listed, say
from leastwise.document.blocks import Block, Grid, Heading, Paragraph
from leastwise.document.numbers import number, percent, with_uncertainty
from leastwise.document.tables import limit_names
from leastwise.inference.inversion.control import Control


def status_name(status: str) -> str:
    return {
        "ok": "",
        "missing": say("no reading"),
        "several_solutions": say("several solutions"),
        "no_solution": say("no solution"),
        "unbounded": say("unbounded interval"),
        "extrapolated": say("extrapolated"),
        "not_detected": say("not detected"),
        "below_quantification": say("below the quantification limit"),
        "below_range": say("below the range"),
        "above_range": say("above the range"),
    }[status]


def inversion_section(table: pl.DataFrame, name: str, level: float, signal: str = "") -> list[Block]:
    """Of any columns before the results, the first that is not the signal names the rows."""
    labels = [column for column in table.columns[: table.columns.index("estimate")] if column != signal][:1]
    rows = []
    for row in table.to_dicts():
        remark = status_name(row["status"])
        if row["status"] == "several_solutions":
            remark = say("{status}: {values}", status=remark, values=listed(map(number, row["solutions"])))
        elif row["gap_low"] is not None:
            remark = say(
                "{status}, but not {low} to {high}",
                status=remark,
                low=number(row["gap_low"], 4),
                high=number(row["gap_high"], 4),
            )
        figures = with_uncertainty(*(row[name] for name in ("estimate", "std_error", "conf_low", "conf_high")))
        rows.append(
            [
                *(str(row[label] or "") for label in labels),
                number(row["reading"]),
                str(row["replicates"]),
                *figures,
                remark,
            ]
        )
    header = [*labels, say("Reading"), "n", name, say("Std. uncertainty"), *limit_names(level), ""]
    blocks: list[Block] = [Heading(say("{name} from the readings", name=name)), Grid(header, rows, len(labels))]
    if (table["std_error"].is_null() & table["estimate"].is_not_null()).any():
        blocks.append(
            Paragraph(say("The uncertainty is empty where a reading's own weight or standard deviation is unknown."))
        )
    return blocks


def _span(low: float, high: float) -> str:
    if low == -inf:
        return say("of any value") if high == inf else say("up to {high}", high=number(high))
    if high == inf:
        return say("from {low} up", low=number(low))
    return say("from {low} to {high}", low=number(low), high=number(high))


def control_section(result: Control, name: str) -> list[Block]:
    spans = listed(_span(low, high) for low, high in result.ranges)
    values = {"name": name, "spans": spans, "level": percent(result.level)}
    text = {
        "ok": say("The {level} interval for a new reading is within the limits for {name} {spans}.", **values),
        "extrapolated": say(
            "The {level} interval for a new reading is within the limits for {name} {spans}, which goes beyond "
            "the data.",
            **values,
        ),
        "too_narrow": say(
            "No {name} will do: the {level} interval for a new reading is wider than the limits.", **values
        ),
        "never_reaches": say("No {name} will do: the fit never comes within the limits.", **values),
        "no_scatter": say("This cannot be said without the scatter of a new reading."),
    }[result.status]
    return [Heading(say("Control")), Paragraph(text)]
