"""The `leastwise` command."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from itertools import pairwise

from cyclopts import App, CycloptsError, Parameter

from leastwise.base import waiting
from leastwise.base.advice import given_arguments, on_command_line
from leastwise.base.errors import LeastwiseError
from leastwise.base.language import current_language, speaking
from leastwise.base.text import say
from leastwise.base.version import __version__
from leastwise.cli.calibrate import calibrate
from leastwise.cli.compare import compare
from leastwise.cli.curve import curve
from leastwise.cli.fit import fit
from leastwise.cli.hyphens import shielded, unshielded
from leastwise.cli.predict import predict
from leastwise.cli.printing import complain, printing
from leastwise.tables.origin import stamps_read

BAD_INPUT = 2
_COMMANDS = (fit, curve, compare, calibrate, predict)

app = App(
    name="leastwise",
    help="Regression analysis that is exact, fast and clear.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=lambda value: str(value) if value else None),
    result_action="return_value",
)
for _command in _COMMANDS:
    app.command(_command)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    # The language is needed before parsing, for its errors.
    pairs = pairwise(["", *arguments])
    lang = next(
        (text.removeprefix("--lang=") for before, text in pairs if before == "--lang" or text.startswith("--lang=")),
        None,
    )

    def within_context() -> int:
        on_command_line.set(True)
        given_arguments.set(arguments)
        stamps_read.set(set())
        with speaking(lang), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(str(message))
            try:
                _carry_out(arguments)
            except (LeastwiseError, CycloptsError) as error:
                complain(str(error) if isinstance(error, LeastwiseError) else _misuse(error))
                return BAD_INPUT
        return 0

    return copy_context().run(within_context)


def _carry_out(arguments: Sequence[str]) -> None:
    command, bound, _ = app.parse_args(shielded(arguments), exit_on_error=False, print_error=False)
    if command not in _COMMANDS:  # --help or --version
        with printing(), suppress(SystemExit):  # which is how rich answers a closed pipe
            command(*bound.args, **bound.kwargs)
        return
    command(*unshielded(bound.args), **{name: unshielded(value) for name, value in bound.kwargs.items()})


def _misuse(error: CycloptsError) -> str:
    """The parser speaks only English."""
    if current_language() == "en":
        return unshielded(str(error))
    subject = getattr(getattr(error, "token", None), "keyword", None) or getattr(error.argument, "name", "")
    subject = subject or " ".join(error.unused_tokens or ())
    return say("The command is not right at {subject}. See --help.", subject=unshielded(subject))


def main() -> None:
    gc.freeze()  # what has been imported stays to the end, so there is no need to look through it again
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    waiting.listeners.append(complain)
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # all is closed or flushed by now, and taking Numba and polars apart would add a tenth of a second
