"""A document as a Word file."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import Any

lazy import docx
lazy from docx.enum.text import WD_ALIGN_PARAGRAPH
lazy from docx.oxml import parse_xml
lazy from docx.oxml.ns import nsdecls
lazy from docx.shared import Mm, Pt

from leastwise.base.advice import runs
from leastwise.base.errors import needs_extra
from leastwise.base.text import printable, width
from leastwise.document.blocks import Aside, Block, Equation, Facts, Figure, Grid, Heading, Notice, Paragraph
from leastwise.document.plotting import image
from leastwise.document.terminal import notice_label

_TEXT_WIDTH = 166  # millimetres


def as_word(blocks: Sequence[Block]) -> bytes:
    with needs_extra("word", "python-docx"):
        document = docx.Document()
    out = io.BytesIO()
    page = document.sections[0]
    normal = document.styles["Normal"]
    page.page_width = Mm(210)
    page.page_height = Mm(297)
    page.left_margin = Mm(22)
    page.right_margin = Mm(22)
    normal.font.name = "Calibri"
    normal.font.size = Pt(10.5)
    normal.paragraph_format.space_after = Pt(5)
    document.core_properties.author = document.core_properties.comments = ""
    for is_small, group in groupby(blocks, lambda block: isinstance(block, Figure) and not block.is_main):
        if not is_small:
            for block in group:
                _add(document, block)
            continue
        figures: list[Any] = list(group)
        table = document.add_table((len(figures) + 1) // 2, 2)
        _mark_rows(document, "cantSplit", len(table.rows))
        for index, figure in enumerate(figures):
            _add_figure(table.cell(*divmod(index, 2)).paragraphs[0], figure, 78)
    document.save(out)
    return out.getvalue()


def _mark_rows(document: Any, setting: str, count: int) -> None:
    """Give the first rows of the latest table a setting that python-docx has no property for."""
    for row in document.element.xpath("w:body/w:tbl[last()]/w:tr")[:count]:
        row.insert(0, parse_xml(f"<w:trPr {nsdecls('w')}><w:{setting}/></w:trPr>"))


def _add_figure(paragraph: Any, figure: Figure, millimetres: int) -> None:
    paragraph.add_run(printable(figure.title) + "\n").bold = True
    paragraph.paragraph_format.keep_together = True
    paragraph.add_run().add_picture(io.BytesIO(image(figure, "png")), Mm(millimetres))


def _add_table(document: Any, rows: Sequence[Sequence[str]], labels: int, style: str | None) -> None:
    """Columns are as wide as their text, and shrink from the widest down if the page is too narrow."""
    table = document.add_table(0, len(rows[0]), style)
    widths = [5 + 2.2 * max(map(width, column)) for column in zip(*rows, strict=True)]
    while sum(widths) > _TEXT_WIDTH:
        widths[widths.index(max(widths))] -= 1
    table.autofit = False
    for column, room in zip(table.columns, widths, strict=True):
        column.width = Mm(room)
    for number, row in enumerate(rows, 1):
        for index, (cell, text) in enumerate(zip(table.add_row().cells, row, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(printable(text)).font.size = Pt(9)
            paragraph.paragraph_format.space_after = Pt(1)
            paragraph.paragraph_format.keep_with_next = number < len(rows) <= 20
            paragraph.alignment = WD_ALIGN_PARAGRAPH.LEFT if index < labels else WD_ALIGN_PARAGRAPH.RIGHT
    if style:
        _mark_rows(document, "tblHeader", 1)
    document.add_paragraph().paragraph_format.space_after = Pt(0)


def _add_prose(paragraph: Any, text: str) -> None:
    for part, is_typed in runs(printable(text)):
        paragraph.add_run(part).font.name = "Consolas" if is_typed else None


def _add(document: Any, block: Block) -> None:
    match block:
        case Heading(text):
            document.add_heading(printable(text), 2 if document.paragraphs else 1)
        case Paragraph(text):
            _add_prose(document.add_paragraph(), text)
        case Notice(severity, text):
            paragraph = document.add_paragraph(style="List Bullet")
            paragraph.add_run(notice_label(severity)).bold = True
            _add_prose(paragraph, text)
        case Equation(left, forms):
            for parts in forms:
                document.add_paragraph().add_run(printable(f"{left} = {' '.join(parts)}").replace("*", "·")).bold = True
        case Facts(pairs):
            _add_table(document, pairs, 2, None)
        case Grid(header, rows, labels):
            _add_table(document, [header, *rows], labels, "Light List Accent 1")
        case Aside(title, blocks):
            document.add_heading(printable(title), 3)
            for inner in blocks:
                _add(document, inner)
        case Figure():
            _add_figure(document.add_paragraph(), block, 150)
