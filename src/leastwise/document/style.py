"""Loading matplotlib, and the settings under which it draws."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

lazy import matplotlib
lazy import matplotlib.style

from leastwise.base.quiet import ignoring_warnings

_INK = "#33383f"
_STYLE = frozendict(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "leastwise",
        # Labels are users' text, in which $ and _ mean themselves.
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "font.size": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#9aa0a8",
        "axes.axisbelow": True,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    }
)
_turn = threading.RLock()  # matplotlib has one set of settings and fonts for all threads


@contextmanager
def using_matplotlib() -> Iterator[None]:
    """Load it, and keep it for this thread."""
    with _turn:
        # Writing a file needs no backend, but the import fails if MPLBACKEND names one that is not installed.
        backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
        try:
            settings = matplotlib.rcParams
        finally:
            if backend is not None:
                os.environ["MPLBACKEND"] = backend
        if backend:
            with suppress(ValueError):
                settings["backend"] = backend
        yield


@contextmanager
def styled(families: Sequence[str], *, from_defaults: bool) -> Iterator[None]:
    """Our settings on top of the user's, or with `from_defaults`, in place of them."""
    settings: Any = {**_STYLE, "font.family": list(families)}
    with (
        ignoring_warnings("Glyph .* missing|constrained_layout"),
        matplotlib.style.context(settings, after_reset=from_defaults),
    ):
        yield
