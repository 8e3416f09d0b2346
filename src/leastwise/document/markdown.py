"""A document as Markdown, with its figures inside it."""

import re
from base64 import b64encode
from collections.abc import Sequence

from leastwise.base.text import printable
from leastwise.document.blocks import Aside, Block, Equation, Facts, Figure, Grid, Heading, Notice, Paragraph
from leastwise.document.plotting import image
from leastwise.document.terminal import notice_label


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", printable(text))


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)).removeprefix("#") + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_text(text)}"
        case Paragraph(text):
            return _text(text)
        case Notice(severity, text):
            return f"> **{notice_label(severity).strip()}** {_text(text)}"
        case Equation(left, forms):
            return "\n\n".join(f"**{_text(left)} = {_text(' '.join(parts))}**" for parts in forms)
        case Facts(pairs):
            return "\n".join(f"- {_text(name)}: {_text(text)}" for name, text in pairs)
        case Grid(header, rows, labels):
            rule = ["---" if index < labels else "--:" for index in range(len(header))]
            lines = [[*map(_text, header)], rule, *([*map(_text, row)] for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Aside(title, blocks):
            return "\n\n".join([f"### {_text(title)}", *map(_block, blocks)])
        case Figure():
            return f"![{_text(block.title)}](data:image/svg+xml;base64,{b64encode(image(block, 'svg')).decode()})"
