"""What is used of Numba's insides, and working when its cache or its compiler is out of order."""

import json
import os
import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.extending import intrinsic

import leastwise
from leastwise.kernels import inversions, merging


def test_numbas_private_interfaces_are_as_they_were():
    try:
        from leastwise.kernels.numba_internals import item_pointer, llvm_type, on_compiling

        @intrinsic
        def item(typing_context, array, index):
            def generate(context, builder, signature, arguments):
                assert str(llvm_type(context, array.dtype)) == "double"
                return builder.load(item_pointer(context, builder, array, arguments[0], arguments[1:]))

            return array.dtype(array, numba.types.intp), generate

        told = []
        on_compiling(lambda: told.append(True))
        assert numba.njit(lambda values: item(values, 2))(np.array([1.0, 2.0, 4.0])) == 4.0
        assert told
    except Exception as error:
        pytest.fail(f"Numba {numba.__version__} has changed what kernels/numba_internals.py relies on: {error!r}")


def test_one_file_uses_them():
    private = re.compile(r"numba\.(core|np|cpython|misc)\b|\bcgutils\b|\bcontext\.(make_|get_)")
    sources = Path(leastwise.__file__).with_name("kernels").glob("*.py")
    assert [path.name for path in sources if private.search(path.read_text("utf-8"))] == ["numba_internals.py"]


def run(script, **environment):
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


COUNT = """
import numpy as np
from leastwise.base import waiting
from leastwise.kernels import routes
told = []
waiting.listeners.append(told.append)
print([routes.count_inversions(np.array([2, 0, 3, 1], np.int32)), len(told)])
"""


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_afresh(ending, tmp_path):
    assert run(COUNT, NUMBA_CACHE_DIR=str(tmp_path)) == [3, 1]
    [path] = tmp_path.rglob(f"*.{ending}")
    os.truncate(path, 100)
    assert [run(COUNT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == [[3, 1], [3, 0]]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_cache_on_a_full_disk(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert run(limit + COUNT, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") == [3, 1]


def test_large_jobs_without_the_compiler():
    script = """
import numpy as np, pytest, leastwise as lw
from scipy.stats import theilslopes
from leastwise.kernels import routes
routes._PATIENCE = -1
rng = np.random.default_rng(0)
x = rng.normal(size=(600_000, 3))
y = x @ [1, 2, 3] + rng.normal(size=len(x))
fit = lw.linear(x=x, y=y)
wanted = np.linalg.lstsq(np.c_[np.ones(len(x)), x], y)[0]
np.testing.assert_allclose(fit.estimates, wanted, atol=1e-12)
np.testing.assert_allclose(fit.fitted(), wanted[0] + x @ wanted[1:], atol=1e-11)
fit = lw.linear(x=x, y=y)
y[[5, 6]] = y[[6, 5]]
with pytest.raises(lw.LeastwiseError, match="changed"):
    fit.residuals()
u, v = x[:2000, 0], y[:2000]
np.testing.assert_allclose(lw.theil_sen(x=u, y=v).estimates[1], theilslopes(v, u).slope, rtol=1e-12)
groups = lw.linear_by(x=u, y=v, by=np.arange(2000) % 2 * 10**12)
np.testing.assert_allclose(groups[0].estimates[::-1], np.polyfit(u[::2], v[::2], 1))
print("true")
"""
    assert run(script, NUMBA_DISABLE_JIT="1")


@pytest.mark.parametrize("length", [1, 2, 7, 64, 100])
def test_inversions_under_numpy(length, rng):
    values = rng.integers(0, length + 1, length).astype(np.int32)
    inverted = sorted((a, b) for a, b in combinations(values.tolist(), 2) if a > b)
    assert merging.count_inversions(values) == len(inverted)
    found, twin = np.zeros((2, 2, len(inverted)), np.int32)
    merging.list_inversions(values, np.arange(len(inverted)), found)
    inversions.list_inversions(values, np.arange(len(inverted)), twin)
    assert sorted(zip(*found.tolist(), strict=True)) == inverted
    assert found.tolist() == twin.tolist()
