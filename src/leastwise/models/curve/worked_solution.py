"""The worked solution of a straightened curve, around that of its line."""

from collections.abc import Iterator, Sequence

from leastwise.base.arrays import Floats
from leastwise.base.text import say
from leastwise.document.blocks import Block, Facts, Heading, Paragraph
from leastwise.models.curve.catalogue import Shape
from leastwise.models.curve.straightened import is_logged
from leastwise.models.linear.worked_solution import worked_number


def straightening_steps(
    shape: Shape, line: Sequence[Block], coefficients: Floats, estimates: Floats
) -> Iterator[Block]:
    assert shape.straight
    yield Heading(say("Worked solution: straightening the curve"))
    y, x = (text.replace("log", "ln") for text in shape.straight)
    start = "ln(a)" if is_logged(shape) else "a"
    yield Paragraph(
        say("The curve y = {curve} becomes the line {line}.", curve=shape.equation, line=f"{y} = {start} + b*({x})")
    )
    yield from line
    yield Heading(say("Worked solution: transforming back"))
    back = f"exp({worked_number(coefficients[0])}) = " if is_logged(shape) else ""
    yield Facts([("a", back + worked_number(estimates[0])), ("b", worked_number(estimates[1]))])
