"""Findings as sentences."""

from collections.abc import Callable

from leastwise.base.language import later, translated
from leastwise.base.records import Details
from leastwise.base.text import listed, quoted, say
from leastwise.document.equations import signed_parts
from leastwise.document.numbers import number
from leastwise.formula.design import INTERCEPT

type Wording = Callable[[Details], str]


def by_code(*wordings: Wording) -> frozendict[str, Wording]:
    """Declares the codes of some findings: each function words the one that it is named after."""
    return frozendict({wording.__name__: wording for wording in wordings})


def rows_named(details: Details) -> str:
    count = details.get("count", len(details["rows"]))
    rows = listed(details["rows"], count)
    places = list(dict.fromkeys(details.get("lines", ())))  # replicates share one
    if places:
        lines = listed(places, count - len(details["lines"]) + len(places))
        return say("row {rows} (line {lines})" if count == 1 else "rows {rows} (lines {lines})", rows=rows, lines=lines)
    return say("row {rows}" if count == 1 else "rows {rows}", rows=rows)


def row_count(count: int) -> str:
    return say("1 row") if count == 1 else say("{count:,} rows", count=count)


def rows_dropped(details: Details) -> str:
    return say(
        "Left out {count} with no value for {columns}: {rows}.",
        count=row_count(details["count"]),
        columns=quoted(details["columns"]),
        rows=rows_named(details),
    )


def rows_excluded(details: Details) -> str:
    return say("Excluded as asked: {rows}.", rows=rows_named(details))


def rows_filtered(details: Details) -> str:
    return say(
        "Only rows where {where} are used, which leaves out {count}.",
        where=details["where"],
        count=row_count(details["count"]),
    )


def zero_weight(details: Details) -> str:
    return say("Not counted, since the weight is 0: {rows}.", rows=rows_named(details))


def time_scale(details: Details) -> str:
    template = (
        later("'{column}' is in {unit} since {origin}.") if details["origin"] else later("'{column}' is in {unit}.")
    )
    return say(template, column=details["column"], unit=translated(details["unit"]), origin=details["origin"])


def aliased(details: Details) -> str:
    pairs = zip(details["multiples"], details["terms"], strict=True)
    parts = signed_parts([(number(multiple, 10), "" if term == INTERCEPT else term) for multiple, term in pairs])
    return say(
        "'{term}' cannot be estimated, because {term} = {sum} in every row. The other terms are fitted without it.",
        term=details["term"],
        sum=" ".join(parts),
    )


def no_residual_df(details: Details) -> str:
    if details["known_sd"]:
        return say("The fit passes through every row, so it cannot be tested. Add rows or drop terms.")
    return say(
        "With {count} the fit passes through every point, and nothing is left to estimate its uncertainty from. "
        "Add rows or drop terms.",
        count=row_count(details["n"]),
    )


def perfect_fit(details: Details) -> str:
    if details["known_sd"]:
        return say("The fit is exact, which readings with the stated uncertainty would not be.")
    if details["constant_response"]:
        return say("The response is the same in every row, so R-squared and the tests are undefined.")
    return say("The fit is exact to within rounding, so the standard errors are 0 and the tests are undefined.")


def digits_lost(details: Details) -> str:
    return say("The terms are so nearly dependent that only {digits} digits are sure.", digits=details["digits_left"])


def squares_out_of_range(details: Details) -> str:
    return say(
        "At this scale, sums of squares and covariances may be beyond floating-point numbers, and show as infinite or "
        "0. Estimates and intervals are not affected."
    )


def groups_without_df(details: Details) -> str:
    return say(
        "These groups have no rows to spare, so they have no standard errors: {keys}.",
        keys=listed(details["keys"], details["count"]),
    )


def groups_at_bound(details: Details) -> str:
    return say(
        "In these groups a parameter ended on its bound, so it has no standard error: {keys}.",
        keys=listed(details["keys"], details["count"]),
    )


def through_origin(details: Details) -> str:
    label = say("With no intercept, R-squared is uncentred: do not compare it with that of a model that has one.")
    if details["worse_than_mean"]:
        return say("This model fits worse than the plain mean does; add an intercept. {label}", label=label)
    return label


def prediction_needs_weight(details: Details) -> str:
    return say(
        "The interval for a new reading needs that reading's {kind} ('{source}'), and is left empty without it.",
        kind=say("weight") if details["kind"] == "weights" else say("standard deviation"),
        source=details["source"],
    )


def formula_assumed(details: Details) -> str:
    return say("With no formula given, '{response}' is fitted on '{predictor}', the two numeric columns.", **details)


WORDINGS = by_code(
    rows_dropped,
    rows_excluded,
    rows_filtered,
    zero_weight,
    time_scale,
    aliased,
    no_residual_df,
    perfect_fit,
    digits_lost,
    squares_out_of_range,
    groups_without_df,
    groups_at_bound,
    through_origin,
    prediction_needs_weight,
    formula_assumed,
)
