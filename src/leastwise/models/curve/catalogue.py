"""The named curves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf, pi
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Mask
from leastwise.base.names import one_of
from leastwise.formula.calculus import substitute
from leastwise.formula.curve_formula import input_name
from leastwise.formula.parser import parse
from leastwise.formula.tree import Name, Node, Number, apply
from leastwise.models.curve import guesses
from leastwise.models.curve.guesses import Guesses, decay_rates
from leastwise.solve.nonlinear.expression import Curve, curve_of

DOMAINS: Mapping[str, Callable[[Floats], Mask]] = frozendict(
    {"x > 0": lambda x: x > 0, "x >= 0": lambda x: x >= 0, "x != 0": lambda x: x != 0}
)


@dataclass(frozen=True, eq=False)
class Shape:
    """A curve of the catalogue.

    `guess` gives values to try for the nonlinear parameters, of which the best `tries` are refined.
    `tidy` chooses among parameter values that draw the same curve. If x is over `most_offset` times its range from 0,
    it is counted from an origin of its own. `straight` has the transforms of y and of x that make the curve a line.
    The parameters in `logged` are positive, and are stepped in their logarithms, in which their valleys are straight.
    """

    name: str
    equation: str
    parameters: str
    guess: Callable[[Floats, Floats], Guesses] = lambda x, y: {}
    tries: int = 1
    domain: str | None = None
    tidy: Callable[..., Guesses] | None = None
    most_offset: float = inf
    straight: tuple[str, str] | None = None
    same_as: str | None = None
    logged: tuple[int, ...] = ()

    def __reduce__(self) -> tuple[Callable[[str], Shape], tuple[str]]:
        """It is pickled by name, since its functions have none."""
        return find_shape, (self.name,)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.parameters.split())

    @cached_property
    def curve(self) -> Curve:
        return self.curve_from(0.0)

    @cached_property
    def logged_curve(self) -> Curve:
        powers = {self.names[index]: apply("exp", Name(self.names[index])) for index in self.logged}
        return curve_of(substitute(self.curve.node, **powers), self.names, 1)

    def needs_origin(self, low: Any, high: Any) -> Any:
        """Whether x with this range, or with each of these, is to be counted from an origin of its own."""
        return self.most_offset < inf and np.minimum(abs(low), abs(high)) > self.most_offset * (high - low)

    def curve_from(self, origin: float) -> Curve:
        x: Node = Name(input_name(0))
        x = apply("-" if origin > 0 else "+", x, Number(abs(origin))) if origin else x
        return curve_of(substitute(parse(self.equation), x=x), self.names, 1)


def _faster_first(a1: Floats, k1: Floats, a2: Floats, k2: Floats) -> Guesses:
    return dict(zip(("a1", "k1", "a2", "k2"), np.where(k1 >= k2, [a1, k1, a2, k2], [a2, k2, a1, k1]), strict=True))


def _rising(slope: str) -> Callable[..., Guesses]:
    """A `tidy` that makes a sigmoid's slope positive, which draws the same curve if its ends are swapped."""

    def tidy(bottom: Floats, top: Floats, **rest: Floats) -> Guesses:
        ends = np.where(rest[slope] > 0, [bottom, top], [top, bottom])
        return {"bottom": ends[0], "top": ends[1], slope: np.abs(rest[slope])}

    return tidy


def _positive_wave(amplitude: Floats, period: Floats, phase: Floats, offset: Floats) -> Guesses:
    phase = phase * np.sign(period) + np.where(amplitude * period < 0, pi, 0.0)
    return {"amplitude": np.abs(amplitude), "period": np.abs(period), "phase": (phase + pi) % (2 * pi) - pi}


def _positive_width(width: Floats, **_: Floats) -> Guesses:
    return {"width": np.abs(width)}


def _growth(x: Floats, y: Floats) -> Guesses:
    return {"b": -decay_rates(x)}


def _skewed(x: Floats, y: Floats) -> Guesses:
    return guesses.dose_response(x, y, asymmetry=np.array([0.3, 1.0, 4.0]))


_PEAK = "height*exp(-((x - centre)/width)^2/2)"
_SHAPES = [
    Shape("line", "a + b*x", "a b", most_offset=1e5),
    Shape("quadratic", "a + b*x + c*x^2", "a b c", most_offset=1e3),
    Shape("cubic", "a + b*x + c*x^2 + d*x^3", "a b c d", most_offset=120),
    Shape("inverse", "a + b/x", "a b", domain="x != 0"),
    Shape("logarithmic", "a + b*log(x)", "a b", domain="x > 0", straight=("y", "log(x)")),
    Shape("exponential", "a*exp(b*x)", "a b", _growth, most_offset=120, straight=("log(y)", "x")),
    Shape("power", "a*x^b", "a b", guesses.powers, domain="x >= 0", straight=("log(y)", "log(x)")),
    Shape("hyperbola", "x/(a*x + b)", "a b", lambda x, y: guesses.reciprocal(x, y, x), straight=("1/y", "1/x")),
    Shape("s_curve", "1/(a + b*exp(-x))", "a b", guesses.s_curve, straight=("1/y", "exp(-x)")),
    Shape("michaelis_menten", "Vm*x/(K + x)", "Vm K", lambda x, y: {"K": guesses.half_points(x)}, same_as="hyperbola"),
    Shape("exponential_offset", "a*exp(b*x) + c", "a b c", _growth, most_offset=120),
    Shape(
        "plateau", "a*(1 - exp(-k*x))", "a k", lambda x, y: {"k": decay_rates(np.sort(np.hstack([x, 0 * x[:, :1]])))}
    ),
    Shape(
        "two_exponentials",
        "a1*exp(-k1*x) + a2*exp(-k2*x)",
        "a1 k1 a2 k2",
        guesses.two_rates,
        tries=4,
        tidy=_faster_first,
        most_offset=10,
    ),
    Shape("logistic3", "top/(1 + exp(-k*(x - x0)))", "top k x0", guesses.sigmoid, tries=3),
    Shape(
        "boltzmann",
        "bottom + (top - bottom)/(1 + exp(-k*(x - x0)))",
        "bottom top k x0",
        guesses.sigmoid,
        tries=4,
        tidy=_rising("k"),
    ),
    Shape(
        "logistic4",
        "top + (bottom - top)/(1 + (x/ec50)^hill)",
        "bottom top ec50 hill",
        guesses.dose_response,
        tries=3,
        domain="x >= 0",
        tidy=_rising("hill"),
    ),
    Shape(
        "logistic5",
        "top + (bottom - top)/(1 + (x/ec50)^hill)^asymmetry",
        "bottom top ec50 hill asymmetry",
        _skewed,
        tries=8,
        domain="x >= 0",
        logged=(2, 4),
    ),
    Shape("gompertz", "top*exp(-exp(-k*(x - x0)))", "top k x0", guesses.sigmoid, tries=3),
    Shape("gaussian", _PEAK, "height centre width", guesses.peak, tries=3, tidy=_positive_width),
    Shape(
        "gaussian_offset",
        f"{_PEAK} + offset",
        "height centre width offset",
        guesses.peak,
        tries=4,
        tidy=_positive_width,
    ),
    Shape(
        "sine",
        "amplitude*sin(2*pi*x/period + phase) + offset",
        "amplitude period phase offset",
        guesses.wave,
        tries=3,
        tidy=_positive_wave,
        most_offset=10,
    ),
]
CATALOGUE = frozendict({shape.name: shape for shape in _SHAPES})
_ALIASES = frozendict({"linear": "line", "logistic": "logistic3", "4pl": "logistic4", "5pl": "logistic5"})


def find_shape(name: object) -> Shape:
    return CATALOGUE[one_of("shape", _ALIASES.get(str(name).lower(), name), list(CATALOGUE))]
