"""A document as one HTML page that needs nothing else."""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby
from pathlib import Path

from leastwise.base.advice import runs
from leastwise.base.language import current_language
from leastwise.base.text import printable
from leastwise.document.blocks import Aside, Block, Equation, Facts, Figure, Grid, Heading, Notice, Paragraph
from leastwise.document.plotting import image
from leastwise.document.terminal import notice_label

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _text(text: str) -> str:
    return escape(printable(text))


def _prose(text: str) -> str:
    parts = runs(printable(text))
    return "".join(f"<code>{escape(part)}</code>" if is_typed else escape(part) for part, is_typed in parts)


def as_fragment(blocks: Sequence[Block]) -> str:
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return f'<style>{style}</style>\n<div class="leastwise">\n{_body(blocks).replace("h2>", "h1>", 2)}\n</div>'


def as_page(blocks: Sequence[Block]) -> str:
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return (
        f'<!doctype html>\n<html lang="{current_language()}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n<link rel="icon" href="data:,">\n'
        f'<title>{_text(title)}</title>\n</head>\n<body style="margin: 0">\n{as_fragment(blocks)}\n</body>\n</html>\n'
    )


def _body(blocks: Sequence[Block]) -> str:
    parts = []
    for is_figure, group in groupby(blocks, lambda block: isinstance(block, Figure)):
        html = "\n".join(map(_block, group))
        parts.append(f'<div class="figures">{html}</div>' if is_figure else html)
    return "\n".join(parts)


def _row(tag: str, cells: Sequence[str], labels: int) -> str:
    opening = [f'<{tag} class="label">' if index < labels else f"<{tag}>" for index in range(len(cells))]
    return (
        "<tr>" + "".join(f"{start}{_text(cell)}</{tag}>" for start, cell in zip(opening, cells, strict=True)) + "</tr>"
    )


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{_text(text)}</h2>"
        case Paragraph(text):
            return f"<p>{_prose(text)}</p>"
        case Notice(severity, text):
            return f'<p class="{severity}"><strong>{notice_label(severity)}</strong>{_prose(text)}</p>'
        case Equation(left, forms):
            lines = (" ".join(f"<span>{_text(part).replace('*', '·')}</span>" for part in parts) for parts in forms)
            return '<div class="equation">' + "".join(f"<div>{_text(left)} = {line}</div>" for line in lines) + "</div>"
        case Facts(pairs):
            return "<dl>" + "".join(f"<dt>{_text(name)}</dt><dd>{_text(text)}</dd>" for name, text in pairs) + "</dl>"
        case Grid(header, rows, labels):
            body = "\n".join(_row("td", row, labels) for row in rows)
            head = _row("th", header, labels)
            return f'<div class="scroll"><table><thead>{head}</thead>\n<tbody>{body}</tbody></table></div>'
        case Aside(title, blocks):
            return f"<details><summary>{_text(title)}</summary>{_body(blocks)}</details>"
        case Figure():
            drawn = image(block, "svg").decode()
            drawn = re.sub(r"<style.*?</style>", "", drawn[drawn.index("<svg") :], count=1, flags=re.DOTALL)
            drawn = drawn.replace("'DejaVu Sans'", "system-ui, sans-serif").replace("<svg", '<svg role="img"', 1)
            caption = f"<figcaption>{_text(block.title)}</figcaption>"
            return f'<figure class="{"main" if block.is_main else ""}">{caption}{drawn}</figure>'
