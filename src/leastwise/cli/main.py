"""The `leastwise` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise

from cyclopts import App, CycloptsError, Parameter

from leastwise.base.advice import on_command_line
from leastwise.base.errors import LeastwiseError
from leastwise.base.text import printable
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
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(fit)
app.command(curve)
app.command(compare)
app.command(calibrate)
app.command(predict)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    # The parser would take a lone hyphen for an option.
    arguments = [
        STDIN if text == "-" and not before.startswith("--") else text for before, text in pairwise(["", *arguments])
    ]
    token = on_command_line.set(True)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (LeastwiseError, CycloptsError) as error:
        print("leastwise: " + "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return BAD_INPUT
    finally:
        on_command_line.reset(token)
    return 0


def main() -> None:
    gc.freeze()  # what has been imported stays to the end, so there is no need to look through it again
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
