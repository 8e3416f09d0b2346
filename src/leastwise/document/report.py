"""Putting a report together, and writing it."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from leastwise.base.advice import given_arguments
from leastwise.base.arrays import Array
from leastwise.base.errors import OptionError
from leastwise.base.language import LANGUAGES, speaking
from leastwise.base.names import one_of
from leastwise.base.records import Finding
from leastwise.base.text import listed, say
from leastwise.base.version import __version__
from leastwise.document.blocks import Aside, Block, Facts, Figure, Grid, Heading, Notice, Paragraph, Summary
from leastwise.document.tables import rounded_grid
from leastwise.tables.origin import Origin
from leastwise.tables.writing import PathLike, check_outputs
lazy from leastwise.document import html, markdown, word
lazy from leastwise.document.plotting import image

_MOST_ROWS = 500


@contextmanager
def language(name: str | None) -> Iterator[None]:
    """Within a `with` block, give all text and errors in "en" or "zh". LEASTWISE_LANG sets that for a whole program.

    >>> with language("zh"):
    ...     print(str(linear(x=[1, 2, 3], y=[2, 4, 7])).splitlines()[0])
    线性回归：y ~ x
    """
    with speaking(name and one_of("language", name, LANGUAGES)):
        yield


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a report is made from. `answers` are what was asked for beyond the fit itself."""

    summary: Summary
    coefficients: pl.DataFrame
    level: float
    figures: Sequence[Figure]
    verdict: Sequence[Block]
    findings: Sequence[Finding]
    notices: Sequence[Notice]  # the findings, worded
    answers: Sequence[Block]
    checks: Sequence[Block]
    steps: Sequence[Block]
    source: Sequence[tuple[str, str]]

    def blocks(self) -> list[Block]:
        """The answer first, then the evidence."""
        summary = self.summary
        rest = [*(summary.derived_from or [Heading(say("The fit in detail"))]), *summary.details]
        blocks = [
            Heading(summary.title),
            *([Paragraph(summary.rows)] if summary.rows else []),
            summary.equation,
            rounded_grid(self.coefficients, self.level),
            Aside(say("Full digits"), [summary.estimates]),
            *self.figures[:1],
            *(block for block in self.verdict if not (isinstance(block, Notice) and block.is_about_data)),
            *self.answers,
            *rest,
            *([Heading(say("Plots and checks"))] if self.figures[1:] else []),
            *self.figures[1:],
            *self.checks,
            *self.steps,
            *closing(self.notices, self.source),
        ]
        return [shown for block in blocks for shown in _shortened(block)]


def source_of(formula: str, path: str | None) -> list[tuple[str, str]]:
    """What a report needs for it to be made again."""
    source = [(say("Command"), shlex.join(["leastwise", *given]))] if (given := given_arguments.get()) else []
    source.append((say("Formula"), formula))
    if digest := isinstance(path, Origin) and path.sha256():
        source += [(say("Input"), Path(str(path)).name), (say("SHA-256 of the file"), digest)]
    return source


def closing(notices: Sequence[Notice], source: Sequence[tuple[str, str]]) -> list[Block]:
    return [
        Heading(say("The data, and how to reproduce this")),
        *(notice for notice in notices if notice.is_about_data),
        Facts([*source, (say("Made with"), f"leastwise {__version__}")]),
    ]


def _shortened(block: Block) -> list[Block]:
    if not isinstance(block, Grid) or len(block.rows) <= _MOST_ROWS:
        return [block]
    return [
        replace(block, rows=block.rows[:_MOST_ROWS]),
        Paragraph(say("The first {count} rows are shown.", count=_MOST_ROWS)),
    ]


def hash_of(columns: Sequence[Array]) -> str:
    digest = hashlib.sha256()
    for values in columns:
        digest.update(np.ascontiguousarray(values, np.float64).data)
    return digest.hexdigest()


def _ending(path: PathLike, endings: Sequence[str], inputs: Sequence[PathLike | None]) -> str:
    check_outputs([path], inputs)
    if (ending := Path(path).suffix.lower()[1:]) not in endings:
        raise OptionError(
            "The name {path} must end in one of {endings}.",
            path=str(path),
            endings=listed(f".{one}" for one in endings),
        )
    return ending


def rendered_report(path: PathLike, blocks: Sequence[Block], inputs: Sequence[PathLike | None]) -> bytes:
    ending = _ending(path, ("html", "htm", "md", "docx"), inputs)
    return (
        word.as_word(blocks)
        if ending == "docx"
        else (markdown.as_markdown if ending == "md" else html.as_page)(blocks).encode()
    )


def rendered_plot(path: PathLike, figure: Figure, inputs: Sequence[PathLike | None]) -> bytes:
    return image(figure, _ending(path, ("png", "svg", "pdf"), inputs))
