"""The document for a fit in each of many groups."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from leastwise.base.advice import either
from leastwise.base.arrays import Floats
from leastwise.base.records import Details
from leastwise.base.text import listed, quoted, say
from leastwise.document.blocks import Block, Figure, Grid, Heading, Paragraph, Series
from leastwise.document.findings import by_code, row_count
from leastwise.document.numbers import number, percent, resolved, with_uncertainty
from leastwise.document.tables import term_name
from leastwise.fit.groups.results import STATUSES, GroupResults
from leastwise.fit.groups.spread import SCATTER
from leastwise.formula.design import INTERCEPT
from leastwise.inference.distributions import t_critical

_MOST_TERMS = 6
_MOST_NAMED = 25


def _status_name(status: str) -> str:
    return {
        "ok": "",
        "too_few_rows": say("too few rows"),
        "constant_predictor": say("a predictor is constant"),
        "aliased": say("a term is aliased"),
        "outside_domain": say("outside the curve's domain"),
        "no_convergence": say("no convergence"),
        "undetermined": say("a parameter is not determined"),
        "pole_in_data": say("a pole among the data"),
    }[status]


def key_texts(keys: pl.DataFrame) -> list[str]:
    return [" / ".join(map(str, key)) for key in keys.iter_rows()]


def opening(title: str, keys: pl.DataFrame, results: GroupResults) -> list[Block]:
    text = say(
        "Fitted to {rows} in {count:,} groups by {keys}.",
        rows=row_count(int(results.sums.n.sum())),
        count=keys.height,
        keys=quoted(keys.columns),
    )
    return [Heading(title), Paragraph(text)]


def estimates_section(keys: pl.DataFrame, results: GroupResults, most: int) -> Iterator[Block]:
    terms = results.terms[:_MOST_TERMS]
    rows = []
    for index, key in enumerate(keys.head(most).iter_rows()):
        pairs = zip(results.estimates[index, :_MOST_TERMS].tolist(), results.errors[index].tolist(), strict=False)
        cells = [" ± ".join(with_uncertainty(*pair)) if pair[1] >= 0 else number(pair[0]) for pair in pairs]
        rows.append([*map(str, key), str(results.sums.n[index]), *cells, _status_name(STATUSES[results.status[index]])])
    yield Heading(say("Estimates, with their standard uncertainties"))
    yield Grid([*keys.columns, "n", *map(term_name, terms), ""], rows, keys.width)
    if keys.height > most or len(terms) < len(results.terms):
        yield Paragraph(
            say(
                "This is only the start of the table. For all of it, use {how}.",
                how=either("--output FILE", ".coefficients"),
            )
        )


def spread_section(table: pl.DataFrame) -> list[Block]:
    header = [
        say("Term"),
        say("Least"),
        "25%",
        say("Median"),
        "75%",
        say("Greatest"),
        say("Typical error"),
        say("SD between"),
    ]
    rows = [
        [
            term_name(term),
            *(resolved(one, error and 10 * error, 4) for one in quantiles),
            number(error, 2),
            number(between, 2),
        ]
        for term, *quantiles, error, between in table.head(500).iter_rows()
    ]
    return [Heading(say("Spread of the estimates")), Grid(header, rows)]


def standouts_section(table: pl.DataFrame, width: int, most: int) -> list[Block]:
    """The table starts with so many columns of keys."""
    title = Heading(say("Groups that stand out"))
    if not table.height:
        return [title, Paragraph(say("None differs from the rest by more than chance would explain."))]
    rows = [
        [
            *map(str, key),
            say("Residual std. deviation") if term == SCATTER else term_name(term),
            *(resolved(one, abs((estimate - median) / score), 3) for one in (estimate, median)),
            f"{score:+.1f}",
        ]
        for *key, term, estimate, median, score, _ in table.head(most).iter_rows()
    ]
    header = [*table.columns[:width], say("Term"), say("Estimate"), say("Median"), say("SDs away")]
    blocks: list[Block] = [title, Grid(header, rows, width + 1)]
    if table.height > most:
        blocks.append(Paragraph(say("{count:,} more are not shown.", count=table.height - most)))
    return blocks


def _histogram(name: str, values: Floats, odd: Floats) -> Figure:
    """A few wild groups must not squeeze all the others into one bar."""
    low, high = np.quantile(values, [0.25, 0.75])
    ends = max(values.min(), low - 6 * (high - low)), min(values.max(), high + 6 * (high - low))
    edges = np.linspace(*ends, min(60, int(2 * len(values) ** 0.5)) + 1) if high > low else low + np.array([-0.5, 0.5])
    counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0].astype(np.float64)
    series = [Series("columns", edges, counts)]
    if len(odd):
        series.append(Series("marks", odd.clip(edges[0], edges[-1]), 0 * odd, say("Stands out"), 1))
    is_cut = values.min() < edges[0] or values.max() > edges[-1]
    label = say("{name}; values beyond are at the edge", name=name) if is_cut else name
    return Figure(say("{name} in each group", name=name), label, say("Groups"), series)


def spread_figures(keys: pl.DataFrame, results: GroupResults, odd: pl.DataFrame, level: float) -> dict[str, Figure]:
    figures = {}
    for term, values, errors in zip(results.terms[:12], results.estimates.T, results.errors.T, strict=False):
        name = term_name(term) if term == INTERCEPT else say("Coefficient {term}", term=term)
        known = np.flatnonzero(np.isfinite(values))
        if len(known) > _MOST_NAMED:
            figures[term] = _histogram(name, values[known], odd.filter(pl.col("term") == term)["estimate"].to_numpy())
        elif len(known):
            places = np.arange(len(known), dtype=np.float64)
            margins = (t_critical(level, results.df) * errors)[known]
            values = values[known]
            series = [Series("bars", places, values - margins, top=values + margins), Series("points", places, values)]
            label = say("{name}, with its {level} interval", name=name, level=percent(level))
            figures[term] = Figure(
                say("{name} in each group", name=name), "", label, series, categories=key_texts(keys[known])
            )
    return figures


def groups_not_fitted(details: Details) -> str:
    return say(
        "Not every coefficient could be found ({status}) in {count:,} of the groups: {keys}.",
        status=_status_name(details["status"]),
        count=details["count"],
        keys=listed(details["keys"], details["count"], 5),
    )


def own_origins(details: Details) -> str:
    return say(
        "In {count:,} of the groups '{name}' is far from 0, and is counted from its least value there. The column "
        "'origin' of the statistics has that value.",
        **details,
    )


WORDINGS = by_code(groups_not_fitted, own_origins)
