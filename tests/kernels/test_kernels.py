import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from support.exact import rational

import leastwise as lw
from leastwise.kernels import routes
from leastwise.kernels.blocks import LOAD, MULTIPLY
from leastwise.kernels.matrices import MOMENT_ERROR, WORST_MOMENT_ERROR


@pytest.mark.parametrize("length", [1, 15, 16, 511, 512, 1100, 8200])
@pytest.mark.parametrize("compiled", [False, True])
def test_cross_products_have_thirty_digits(length, compiled, rng):
    inputs = [rng.normal(size=length), rng.integers(2**60, 2**61, length), rng.normal(size=2 * length)[::-2]]
    steps = np.array([(LOAD, 1, 0, 0), (LOAD, 2, 1, 0), (LOAD, 3, 2, 0), (MULTIPLY, 4, 1, 3)])
    recipe = routes.Recipe(steps, np.array([[1, 2.0**-60, 1], [0.1, 0, 0]]), 5, 5)
    gram, surveys = routes.cross_products(inputs, recipe, routes.NO_TRANSFORM, compiled)
    a, b, c = rational(inputs[0]) - Fraction(0.1), rational(inputs[1]) / 2**60, rational(inputs[2])
    columns = np.array([a**0, a, b, c, a * c])
    errors = (rational(gram[0].ravel()) + rational(gram[1].ravel()) - (columns @ columns.T).ravel()).astype(float)
    norms = np.sqrt(gram[0].diagonal())
    assert (np.abs(errors) <= MOMENT_ERROR / 2 * np.outer(norms, norms).ravel()).all()
    assert surveys[:2].tolist() == [[float(x.min()) for x in inputs], [float(x.max()) for x in inputs]]


@pytest.mark.parametrize("compiled", [False, True])
def test_cross_products_of_awkward_columns(compiled, rng):
    """Rounding that is all one way, one value that dwarfs the rest, and values of every size."""
    length = 8192
    lone = np.append(rng.uniform(size=length - 1) * 1e-9, 3.0)
    inputs = [np.full(length, 1 / 3), np.full(length, 1 - 2.0**-53), lone, 10 ** rng.uniform(-30, 30, length)]
    steps = np.array([(LOAD, row + 1, row, 0) for row in range(4)])
    recipe = routes.Recipe(steps, np.array([[1.0] * 4, [0.0] * 4]), 5, 5)
    gram = routes.cross_products(inputs, recipe, routes.NO_TRANSFORM, compiled)[0][:, 1:, 1:]
    columns, norms = np.array([*map(rational, inputs)]), np.sqrt(gram[0].diagonal())
    errors = (rational(gram[0].ravel()) + rational(gram[1].ravel()) - (columns @ columns.T).ravel()).astype(float)
    assert (np.abs(errors) <= WORST_MOMENT_ERROR / 2 * np.outer(norms, norms).ravel()).all()


def test_a_repeated_value_in_two_units_is_aliased(route, rng):
    is_on, y = np.arange(4096) > 0, rng.normal(size=4096)
    for first, second in rng.uniform(0.1, 10, (400, 2)):
        fit = lw.linear("y ~ 0 + u + v", {"u": is_on * first, "v": is_on * second, "y": y})
        assert fit.estimates[0] == pytest.approx(y[1:].mean() / first, rel=1e-12) and np.isnan(fit.estimates[1])


def test_threads_do_not_change_a_bit(rng, monkeypatch):
    x, y = rng.normal(size=(200_003, 6)) + 1e4, rng.normal(size=200_003)
    results = []
    for threads in "125":
        monkeypatch.setenv("LEASTWISE_THREADS", threads)
        fit = lw.linear(x=x, y=y)
        results.append(
            (fit._model.predictor.moments.gram.tobytes(), fit.covariance.tobytes(), fit.residuals().tobytes())
        )
    assert results[0] == results[1] == results[2]


def test_routes_print_the_same(rng, monkeypatch):
    data = {"x": rng.normal(size=700) + 1e9, "g": list("abcdefg") * 100, "y": rng.normal(size=700)}
    results = []
    for patience in (float("inf"), -1):
        monkeypatch.setattr(routes, "_PATIENCE", patience)
        fit = lw.linear("y ~ poly(x, 2) + g", data, weights="1 + y^2")
        results.append((fit.to_dict(), fit.predict(data).rows()))
    assert results[0] == results[1]


def test_a_cpu_without_vectors_or_fused_multiplication(tmp_path):
    script = """
import numpy as np, leastwise as lw
x, y = np.random.default_rng(1).normal(size=(2, 600_001))
fit = lw.linear("y ~ x + x^2", {"x": x + 1e6, "y": y})
print(fit.estimates.tolist(), fit.std_errors.tolist())
"""
    generic = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE) for env in (None, generic)
    ]
    native, plain = (run.communicate()[0] for run in runs)
    assert native == plain != b""
