"""First guesses for the catalogue: small grids of the nonlinear parameters, placed by the data.

`x` and `y` have a row for each data set, sorted by x. Each result has a row for each set and a column for each guess.
"""

from functools import cache

import numpy as np

from leastwise.base.arrays import Floats

type Guesses = dict[str, Floats]


@cache
def _steps(count: int) -> Floats:
    return np.linspace(0, 1, count)


def geometric(low: Floats | float, high: Floats | float, count: int) -> Floats:
    """So many values from `low` to `high`, in equal ratios."""
    return low * (high / low) ** _steps(count)


def span(x: Floats) -> Floats:
    return x[:, -1:] - x[:, :1]


def _first_gap(x: Floats) -> Floats:
    return np.where(x > x[:, :1], x - x[:, :1], np.inf).min(axis=1, keepdims=True)


def _quantiles(x: Floats, count: int) -> Floats:
    """Evenly spaced quantiles."""
    return x[:, (_steps(count) * (x.shape[1] - 1) + 0.5).astype(int)]


def crossed(**grids: Floats) -> Guesses:
    """Every combination of the grids' values."""
    sets = max(len(np.atleast_2d(grid)) for grid in grids.values())
    spread = {}
    shape = (sets, *(grid.shape[-1] for grid in grids.values()))
    for axis, (name, grid) in enumerate(grids.items()):
        out = spread[name] = np.empty(shape)
        out[...] = grid.reshape(-1, *(size if index == axis else 1 for index, size in enumerate(shape[1:])))
    return {name: values.reshape(sets, -1) for name, values in spread.items()}


def decay_rates(x: Floats, count: int = 12) -> Floats:
    """Values of k for exp(-k*x): mostly decays, up to one that is over within the first gap, and some growths."""
    width = span(x)
    return np.hstack(
        [
            geometric(0.2 / width, np.maximum(20 / width, 2 / _first_gap(x)), count),
            geometric(-0.2, -30, count * 2 // 3) / width,
        ]
    )


def powers(x: Floats, y: Floats) -> Guesses:
    return {"b": -decay_rates(np.log(np.maximum(x, np.where(x > 0, x, np.inf).min(axis=1, keepdims=True))))}


def two_rates(x: Floats, y: Floats) -> Guesses:
    rates = decay_rates(x, 9)[:, :-2]
    first, second = np.triu_indices(rates.shape[1], 1)
    return {"k1": rates[:, first], "k2": rates[:, second]}


def half_points(x: Floats) -> Floats:
    """Values of K for which K + x has no zero among the data; some put it just below the least x."""
    size = np.abs(x).max(axis=1, keepdims=True)
    low = x[:, :1]
    high = x[:, -1:]
    near = np.minimum(_first_gap(x), 0.02 * span(x))
    return np.hstack([geometric(0.3 * near, 30 * size, 16) - low, -geometric(0.05 * span(x), 30 * size, 6) - high])


def reciprocal(x: Floats, y: Floats, numerator: Floats | float = 1.0) -> Guesses:
    """Guesses for numerator/(a*x + b), from the best height for each ratio b/a."""
    ratios = half_points(x)
    shapes = (numerator + 0 * x)[:, None] / (ratios[..., None] + x[:, None])
    a = np.vecdot(shapes, shapes) / np.vecdot(shapes, y[:, None])
    return {"a": a, "b": a * ratios}


def s_curve(x: Floats, y: Floats) -> Guesses:
    falling = np.exp(-x)[:, ::-1]
    found = reciprocal(falling, y[:, ::-1])
    return {"a": found["b"], "b": found["a"]}


def _middles(x: Floats) -> Floats:
    return np.hstack([x[:, :1] - 0.25 * span(x), _quantiles(x, 9), x[:, -1:] + 0.25 * span(x)])


def sigmoid(x: Floats, y: Floats) -> Guesses:
    steepness = geometric(2.0, 50.0, 4)
    return crossed(k=np.append(steepness, -steepness) / span(x), x0=_middles(x))


def dose_response(x: Floats, y: Floats, **more: Floats) -> Guesses:
    logs = np.log(np.maximum(x, np.where(x > 0, x, np.inf).min(axis=1, keepdims=True) / 3))
    steepness = geometric(2.5, 40.0, 4)
    return crossed(
        hill=(np.append(steepness, -steepness) if more else steepness) / span(logs), ec50=np.exp(_middles(logs)), **more
    )


def peak(x: Floats, y: Floats) -> Guesses:
    extremes = np.take_along_axis(x, np.stack([y.argmax(axis=1), y.argmin(axis=1)], axis=1), 1)
    return crossed(
        centre=np.hstack([extremes, _middles(x)]), width=geometric(max(0.002, 0.5 / x.shape[1]), 0.6, 6) * span(x)
    )


def wave(x: Floats, y: Floats) -> Guesses:
    """The strongest frequencies up to half the rate of sampling, and a few below two cycles."""
    distinct = 1 + np.count_nonzero(np.diff(x), axis=1)[:, None]
    cells = 1 << int(4 * distinct.max()).bit_length()
    padding = 4
    places = np.rint((x - x[:, :1]) / span(x) * cells).astype(int) + padding * cells * np.arange(len(x))[:, None]
    binned = np.bincount(places.ravel(), (y - y.mean(axis=1, keepdims=True)).ravel(), len(x) * padding * cells)
    cycles = np.arange(padding * distinct.max() // 2 + 1) / padding
    spectrum = np.abs(np.fft.rfft(binned.reshape(len(x), -1)))[:, : len(cycles)]
    power = np.where((cycles > 0) & (2 * cycles < distinct - 1), spectrum, 0.0)
    strongest = np.maximum(cycles[np.argsort(-power, axis=1)[:, :8]], 0.25)
    cycles = np.hstack([strongest, np.tile([0.15, 0.4, 0.7, 1.0, 1.3, 1.6], (len(x), 1))])
    found = crossed(period=span(x) / cycles, phase=np.arange(4) * np.pi / 4)
    found["phase"] -= 2 * np.pi * x.mean(axis=1, keepdims=True) / found["period"]
    return found
