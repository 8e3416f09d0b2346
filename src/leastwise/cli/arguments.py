"""From arguments to a request. Each field of a request is an option, and its docstring is the help."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import MISSING, Field, fields
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from leastwise.analysis.options import Options
from leastwise.analysis.request import REQUESTS, Request
from leastwise.base.errors import OptionError
from leastwise.base.language import current_language
from leastwise.base.text import Said, say
from leastwise.base.version import __version__
from leastwise.cli.hyphens import shielded, unshielded
from leastwise.cli.printing import printing

# The options that are not spelt just as their fields are.
_SPELLINGS = frozendict(list_shapes=Parameter(name="--list"), linearise=Parameter(alias="--linearize"))


def _parameter(field: Field[Any]) -> inspect.Parameter:
    if isinstance(field.default, Options):
        spelling = Parameter(name="*", group=field.default.title)
    else:
        spelling = _SPELLINGS.get(field.name, Parameter())
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY if field.kw_only else inspect.Parameter.POSITIONAL_ONLY,
        default=inspect.Parameter.empty if field.default is MISSING else field.default,
        annotation=Annotated[field.type, spelling],
    )


def _command(record: type[Request]) -> Callable[..., Request]:
    """A function that makes such a request, with a signature that tells the parser how each field is typed."""

    def command(*arguments: Any, **options: Any) -> Request:
        return unshielded(record(*arguments, **options))

    parameters = [_parameter(field) for field in fields(record)]
    command.__doc__ = record.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


_COMMANDS = frozendict({name: _command(record) for name, record in REQUESTS.items()})

app = App(
    name="leastwise",
    help="Regression analysis that is exact, fast and clear.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=lambda value: str(value) if value else None),
    result_action="return_value",
)
for _name, _function in _COMMANDS.items():
    app.command(_function, name=_name)


def request_from(arguments: Sequence[str]) -> Request | None:
    """The request that the arguments make. If they ask for help or the version, that is printed, and there is none."""
    try:
        command, bound, _ = app.parse_args(shielded(arguments), exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise OptionError(Said(_misuse(error))) from None
    if command in _COMMANDS.values():
        return command(*bound.args, **bound.kwargs)
    with printing(), suppress(SystemExit):  # which is how rich answers a closed pipe
        command(*bound.args, **bound.kwargs)
    return None


def _misuse(error: CycloptsError) -> str:
    """The parser's message, or, since it speaks only English, one that says where the fault is."""
    if current_language() == "en":
        return unshielded(str(error))
    subject = getattr(getattr(error, "token", None), "keyword", None) or getattr(error.argument, "name", "")
    subject = subject or " ".join(error.unused_tokens or ())
    return say("The command is not right at {subject}. See --help.", subject=unshielded(subject))
