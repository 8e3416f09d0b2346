"""The `leastwise` command."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextvars import copy_context
from itertools import pairwise

from cyclopts import App, CycloptsError, Parameter

from leastwise.base import waiting
from leastwise.base.advice import given_arguments, on_command_line
from leastwise.base.errors import LeastwiseError
from leastwise.base.language import current_language, speaking
from leastwise.base.text import printable, say
from leastwise.base.version import __version__
from leastwise.cli.calibrate import calibrate
from leastwise.cli.common import STDIN
from leastwise.cli.compare import compare
from leastwise.cli.curve import curve
from leastwise.cli.fit import fit
from leastwise.cli.predict import predict

BAD_INPUT = 2

app = App(
    name="leastwise",
    help="Regression analysis that is exact, fast and clear.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=lambda value: str(value) if value else None),
    result_action="return_value",
)
app.command(fit)
app.command(curve)
app.command(compare)
app.command(calibrate)
app.command(predict)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    # The language is needed before parsing, for its errors; and the parser would take a lone hyphen for an option.
    pairs = list(pairwise(["", *arguments]))
    lang = next(
        (text.removeprefix("--lang=") for before, text in pairs if before == "--lang" or text.startswith("--lang=")),
        None,
    )
    parsed = [STDIN if text == "-" and not before.startswith("--") else text for before, text in pairs]

    def within_context() -> int:
        on_command_line.set(True)
        given_arguments.set(arguments)
        with speaking(lang), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(str(message))
            try:
                app(parsed, exit_on_error=False, print_error=False)
            except (LeastwiseError, CycloptsError) as error:
                _complain(str(error) if isinstance(error, LeastwiseError) else _misuse(error))
                return BAD_INPUT
        return 0

    return copy_context().run(within_context)


def _complain(message: str) -> None:
    print("leastwise: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def _misuse(error: CycloptsError) -> str:
    """The parser speaks only English."""
    if current_language() == "en":
        return str(error)
    subject = getattr(getattr(error, "token", None), "keyword", None) or getattr(error.argument, "name", "")
    return say(
        "The command is not right at {subject}. See --help.", subject=subject or " ".join(error.unused_tokens or ())
    )


def main() -> None:
    gc.freeze()  # what has been imported stays to the end, so there is no need to look through it again
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    waiting.listeners.append(_complain)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    os._exit(status)  # every file is closed by now, and taking Numba and polars apart would add a tenth of a second
