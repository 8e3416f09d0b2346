"""Figures drawn with matplotlib, which is loaded only now."""

import io
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
lazy from matplotlib import font_manager
lazy from matplotlib.colors import LinearSegmentedColormap, LogNorm
lazy from matplotlib.figure import Figure as Canvas

from leastwise.base.errors import UnavailableError
from leastwise.base.text import printable, say
from leastwise.document.blocks import Figure, Series
from leastwise.document.style import styled, using_matplotlib

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "-", "--", "-.", ":", "--")
_MOST_POINTS = 3000
_LARGEST = 1e305  # beyond it, matplotlib overflows in placing its ticks
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "SimHei",
    "WenQuanYi Micro Hei",
    "Heiti TC",
)


@cache
def _fonts(text: str) -> tuple[list[str], set[str]]:
    """The families to draw a text with, and the characters that none of them has."""
    families = ["DejaVu Sans"]
    lacking = set(text)
    manager = font_manager.fontManager

    def take(path: str) -> bool:
        known = font_manager.get_font(path).get_charmap()
        found = {character for character in lacking if ord(character) in known}
        lacking.difference_update(found)
        return bool(found)

    take(manager.findfont("DejaVu Sans"))
    if lacking and not any(font.name in _CHINESE_FONTS for font in manager.ttflist):  # its list may predate the font
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with suppress(OSError, RuntimeError, ValueError):
                manager.addfont(path)
    for font in (
        sorted(manager.ttflist, key=lambda font: (*_CHINESE_FONTS, font.name).index(font.name)) if lacking else ()
    ):
        if lacking and "Last Resort" not in font.name and font.weight in (400, "normal") and take(font.fname):
            families.append(font.name)
    return families, lacking


def _lettering(figure: Figure, is_text_kept: bool) -> tuple[list[str], Callable[[str], str]]:
    """The fonts, and what makes a label safe to draw. In SVG the text stays text, and the viewer finds a font."""
    texts = [
        figure.title,
        figure.x_label,
        figure.y_label,
        *figure.categories,
        *(series.label for series in figure.series),
    ]
    families, lacking = (
        (["DejaVu Sans"], set()) if is_text_kept else _fonts("".join(sorted(set(printable("".join(texts))))))
    )
    if lacking:
        advice = say(
            "No font has some characters of the labels, so they are left out. Install one, such as Noto Sans CJK (on "
            "Debian or Ubuntu: apt install fonts-noto-cjk), or write SVG or HTML."
        )
        warnings.warn(advice, stacklevel=2)
    return families, lambda text: "".join(character for character in printable(text) if character not in lacking)


def _size(figure: Figure) -> tuple[float, float]:
    return (6.4, 3.9) if figure.is_main else (3.7, max(2.8, 0.9 + 0.2 * len(figure.categories)))


def plot(figure: Figure, ax: Any = None) -> Any:
    """A matplotlib figure, which `pyplot.show` knows of if pyplot is in use."""
    with using_matplotlib():
        families, safe = _lettering(figure, False)
        with styled(families, from_defaults=False):
            make = getattr(sys.modules.get("matplotlib.pyplot"), "figure", Canvas)
            ax = ax or make(figsize=_size(figure), layout="constrained").add_subplot()
            _draw(figure, ax, safe)
    return ax.figure


def image(figure: Figure, kind: str) -> bytes:
    """`kind` is "svg", "png" or "pdf". It is the same whatever the user's settings of matplotlib."""
    out = io.BytesIO()
    blank = dict.fromkeys(("Date", "Creator", "Format", "Type")) if kind == "svg" else None
    with using_matplotlib():
        families, safe = _lettering(figure, kind == "svg")
        with styled(families, from_defaults=True):
            canvas = Canvas(_size(figure), layout="constrained")
            _draw(figure, canvas.add_subplot(), safe)
            canvas.savefig(out, format=kind, dpi=90 if kind == "svg" else 200, metadata=blank)
    return out.getvalue()


def _is_too_large(values: Any) -> bool:
    sizes = np.abs(np.asarray(values, np.float64))
    return bool(((sizes > _LARGEST) & (sizes < np.inf)).any())


def _draw(figure: Figure, ax: Any, safe: Callable[[str], str]) -> None:
    if any(_is_too_large(values) for series in figure.series for values in (series.x, series.y)):
        raise UnavailableError("The values are too large to draw. Use other units.")
    if figure.is_logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
    handles = [(_add(ax, series, figure), safe(series.label)) for series in figure.series]
    if figure.categories:
        ax.set_yticks(range(len(figure.categories)), [safe(name)[:24] for name in figure.categories])
        ax.invert_yaxis()
    x_label, y_label = (figure.y_label, "") if figure.categories else (figure.x_label, figure.y_label)
    ax.set_xlabel(safe(x_label), parse_math=False, usetex=False)
    ax.set_ylabel(safe(y_label), parse_math=False, usetex=False)
    ax.grid(color="#eceef1", linewidth=0.8)
    _keep_data_in_view(figure, ax)
    if named := [(handle, label) for handle, label in handles if label and handle]:
        ax.legend(
            *zip(*named, strict=True),
            frameon=False,
            fontsize=8.5,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=2 if len(named) == 4 or not figure.is_main else 3,
            borderaxespad=0.1,
        )


def _keep_data_in_view(figure: Figure, ax: Any) -> None:
    """A band that runs off must not flatten the data."""
    values = np.concatenate(
        [[], *([one.y.min(), one.y.max()] for one in figure.series if one.kind in ("points", "marks") and len(one.y))]
    )
    if figure.is_main and len(values) and (span := np.ptp(values)):
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, values.min() - span / 2), min(high, values.max() + span / 2))


def _add(ax: Any, series: Series, figure: Figure) -> Any:
    colour = _COLOURS[series.colour % len(_COLOURS)]
    (x, y) = (series.y, series.x) if figure.categories else (series.x, series.y)
    match series.kind:
        case "points" if len(x) > _MOST_POINTS:
            return _density(ax, x, y, figure.is_logarithmic)
        case "points":
            return ax.plot(
                x, y, "o", color=colour, markersize=4.5 if len(x) < 200 else 2.5, alpha=0.8, markeredgewidth=0, zorder=4
            )[0]
        case "marks":
            return ax.plot(
                x[:_MOST_POINTS],
                y[:_MOST_POINTS],
                "D",
                color=colour,
                markersize=6,
                fillstyle="none",
                markeredgewidth=1.4,
                zorder=5,
                clip_on=figure.is_main,
            )[0]
        case "line":
            return ax.plot(x, y, _DASHES[series.colour % len(_DASHES)], color=colour, linewidth=1.5, zorder=3)[0]
        case "guide":
            return ax.plot(x, y, "--", color="#6b727c", linewidth=1, zorder=3)[0]
        case "band":
            return ax.fill_between(
                x, y, series.top, color=_COLOURS[1], alpha=(0.3, 0.11)[series.colour], linewidth=0, zorder=2
            )
        case "columns":
            return ax.stairs(y, x, fill=True, color=colour, alpha=0.75)
        case "bars":
            return ax.hlines(series.x, series.y, series.top, color=colour, linewidth=1.6)
    for text, *place in zip(series.texts, x, y, strict=True):
        ax.annotate(printable(text), place, xytext=(-4, 3), textcoords="offset points", ha="right", fontsize=8.5)
    return None


def _density(ax: Any, x: Any, y: Any, is_logarithmic: bool) -> None:
    x = np.log(x) if is_logarithmic else x
    cells = 0
    edges = []
    for values, count in ((y, 80), (x, 120)):
        edges.append(np.linspace(values.min(), values.max() + (1e-9 * np.ptp(values) or 1.0), count + 1))
        cells = cells * count + np.minimum((values - edges[-1][0]) * (count / np.ptp(edges[-1])), count - 1).astype(int)
    counts = np.ma.masked_equal(np.bincount(cells, minlength=80 * 120).reshape(80, 120), 0)
    shades = LinearSegmentedColormap.from_list("density", ["#a9d1ea", "#003a5d"])
    ax.pcolormesh(
        np.exp(edges[1]) if is_logarithmic else edges[1],
        edges[0],
        counts,
        cmap=shades,
        norm=LogNorm(),
        rasterized=True,
        zorder=1,
    )
    ax.use_sticky_edges = False
