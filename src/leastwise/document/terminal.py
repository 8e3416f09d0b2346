"""A document as plain text."""

import re
from collections.abc import Iterable, Sequence

from leastwise.base.advice import TYPED
from leastwise.base.text import printable, say, width
from leastwise.document.blocks import Aside, Block, Equation, Facts, Figure, Grid, Heading, Notice, Paragraph
from leastwise.document.text_plot import text_plot

LINE_WIDTH = 100


def as_text(blocks: Sequence[Block]) -> str:
    lines: list[str] = []
    previous: Block | None = None
    for block in blocks:
        follows_on = isinstance(previous, Heading) or (isinstance(previous, Notice) and isinstance(block, Notice))
        if previous and not follows_on:
            lines.append("")
        lines.extend(_lines(block))
        previous = block
    return "\n".join(line.rstrip() for line in lines)


def _lines(block: Block) -> list[str]:
    match block:
        case Heading(text):
            return _wrapped(_words(text), "", "  ")
        case Paragraph(text):
            return _wrapped(_words(text), "  ", "  ")
        case Notice(severity, text):
            return _wrapped(_words(text), f"  {notice_label(severity)}", "    ")
        case Equation(left, forms):
            blank = " " * width(printable(left))
            starts = [printable(left), *[blank] * (len(forms) - 1)]
            return [
                line
                for start, parts in zip(starts, forms, strict=True)
                for line in _wrapped((f" {printable(part)}" for part in parts), f"  {start} = ", f"  {blank}   ")
            ]
        case Figure():
            return text_plot(block)
        case Aside(title, blocks):
            return as_text([Heading(title), *blocks]).split("\n")
        case Facts(pairs):
            room = max(width(name) for name, _ in pairs) + 2
            return [
                line
                for name, text in pairs
                for line in _wrapped(_words(text), f"  {_padded(name, room, True)}", " " * (room + 2))
            ]
        case Grid(header, rows, labels):
            cells = [[printable(cell) for cell in row] for row in (header, *rows)]
            widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
            cells.insert(1, ["-" * room for room in widths])
            return [
                "  " + "  ".join(_padded(cell, widths[i], i < labels) for i, cell in enumerate(row)) for row in cells
            ]


def notice_label(severity: str) -> str:
    return say("Warning: ") if severity == "warning" else say("Note: ")


def _words(text: str) -> list[str]:
    """Each with the space before it. A command in backticks stays whole, and Chinese may break between characters."""
    return re.findall(rf" *(?:[\u4e00-\u9fff][，。；：、？）”]*|(?:{TYPED}|[^ \u4e00-\u9fff])+)", printable(text))


def _padded(text: str, room: int, to_left: bool) -> str:
    gap = " " * (room - width(text))
    return text + gap if to_left else gap + text


def _wrapped(words: Iterable[str], first: str, indent: str) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and width(lines[-1]) + width(word) <= LINE_WIDTH:
            lines[-1] += word
        else:
            lines.append((indent if lines else first) + word.lstrip())
    return lines
