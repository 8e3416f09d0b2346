"""The `leastwise` command: it turns arguments into a request, and shows the result."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from itertools import pairwise

from leastwise.base import waiting
from leastwise.base.advice import audience, given_arguments
from leastwise.base.errors import LeastwiseError
from leastwise.base.language import speaking
from leastwise.cli.printing import complain, json_pieces, print_pieces
lazy from leastwise.analysis.request import Request
lazy from leastwise.analysis.running import analyse
lazy from leastwise.cli.arguments import request_from
lazy from leastwise.document.terminal import as_text
lazy from leastwise.tables.origin import stamps_read

BAD_INPUT = 2
INTERRUPTED = 130
# Loading makes 150,000 objects, or 400,000 with matplotlib and Numba, and next to no garbage. This keeps the collector
# paused until then; looking through them as they come would take a tenth of a second.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    with speaking(_language(arguments)), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain(str(message))
        try:
            if request := request_from(arguments):
                with audience.set("command"), given_arguments.set(arguments), stamps_read.set(set()):
                    _carry_out(request)
        except LeastwiseError as error:
            complain(str(error))
            return BAD_INPUT
    return 0


def _language(arguments: Sequence[str]) -> str | None:
    """The value of --lang, which is needed before parsing, for the parser's errors."""
    for before, text in pairwise(["", *arguments]):
        if before == "--lang" or text.startswith("--lang="):
            return text.removeprefix("--lang=")
    return None


def _carry_out(request: Request) -> None:
    """Nothing is printed until all has been worked out, and if printing fails, no file is left or changed."""
    result = analyse(request, "command")
    with result.writing_files():
        print_pieces(json_pieces(result.values) if result.values else [as_text(result.blocks)])


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    waiting.listeners.append(complain)
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    os._exit(status)  # all is closed or flushed by now, and taking Numba and polars apart would add a tenth of a second
