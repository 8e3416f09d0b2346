"""What an analysis gives: what to show, and the files to write."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from leastwise.base.advice import Advice
from leastwise.base.records import Finding
from leastwise.base.text import advice_in, say
from leastwise.document.blocks import Block, Paragraph
from leastwise.document.findings import row_count
from leastwise.fit.findings import sentence
from leastwise.tables.writing import all_or_none, check_outputs, write_bytes
lazy from leastwise.fit.fit import Fit
lazy from leastwise.fit.groups.group_fits import GroupFits
lazy from leastwise.tables.export.table import table_ending, write_table

type Content = bytes | pl.DataFrame | Fit | GroupFits


@dataclass(frozen=True)
class OutputFile:
    """A file that was asked for: a finished report or plot, a table, or a fit to save."""

    path: str
    content: Content

    def write(self) -> None:
        match self.content:
            case bytes():
                write_bytes(self.path, self.content)
            case pl.DataFrame():
                write_table(self.path, self.content)
            case fit:
                fit.save(self.path)


@dataclass(frozen=True)
class Result:
    """A request for JSON gives `values`, in which tables are still tables. Any other gives `blocks`."""

    blocks: tuple[Block, ...]
    values: Mapping[str, Any]
    findings: tuple[Finding, ...]
    files: tuple[OutputFile, ...]
    inputs: tuple[str, ...]  # the files that were read, which no output may replace

    @property
    def advice(self) -> tuple[Advice, ...]:
        """The next steps that the findings name, each once."""
        return tuple(dict.fromkeys(step for finding in self.findings for step in advice_in(sentence(finding))))

    @contextmanager
    def writing_files(self) -> Iterator[None]:
        """The files appear at the end of this block. If one cannot be written, or the block fails, none does."""
        check_outputs([file.path for file in self.files], self.inputs)
        with all_or_none() if self.files else nullcontext():
            for file in self.files:
                file.write()
            yield


@dataclass
class Answers:
    """The parts of a result, gathered as they are worked out."""

    as_json: bool
    blocks: list[Block] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    files: list[OutputFile] = field(default_factory=list)
    inputs: list[str | None] = field(default_factory=list)

    def add(self, blocks: Iterable[Block] = (), /, **values: Any) -> None:
        """One answer, both as it is shown and under its names in JSON."""
        self.blocks.extend(blocks)
        self.values.update(values)

    def add_table_file(self, path: str, table: pl.DataFrame, key: str = "output") -> None:
        table_ending(path)  # refuses a name that is of no known format
        self.files.append(OutputFile(path, table))
        self.add([Paragraph(say("Wrote {rows} to {path}.", rows=row_count(table.height), path=path))], **{key: path})

    def result(self) -> Result:
        return Result(
            blocks=() if self.as_json else tuple(self.blocks),
            values=frozendict(self.values if self.as_json else {}),
            findings=tuple(self.findings),
            files=tuple(self.files),
            inputs=tuple(filter(None, self.inputs)),
        )
