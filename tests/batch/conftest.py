import numpy as np
import polars as pl
import pytest

from leastwise.tables import scanned
from leastwise.tables.files import several, table, text


@pytest.fixture
def small_batches(monkeypatch):
    """Make a few thousand rows count as large."""
    for module, name, value in [
        *((module, "BATCH_CELLS", 3000) for module in (scanned, table)),
        (scanned, "MOST_HELD_CELLS", 1000),
        (several, "MOST_HELD_BYTES", 0),
        (text, "LARGE_BYTES", 50_000),
        (text, "BLOCK_BYTES", 20_000),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def log(rng):
    """Readings against timestamps. The category "alpha", which sorts first, comes only at the end."""
    n = 4000
    seconds, z = np.sort(rng.uniform(0, 3e5, n)), rng.normal(size=n)
    kind = np.where(np.arange(n) >= n - 30, "alpha", rng.choice(["m", "z"], n))
    return pl.DataFrame(
        {
            "t": 1.7e9 + seconds,
            "when": np.datetime64("2026-03-01", "us") + rng.permutation(seconds * 1e6).astype("m8[us]"),
            "z": z,
            "w": rng.uniform(0.5, 2, n) * 1e-30,
            "kind": kind,
            "site": rng.integers(0, 40, n),
            "y": 20 + 1e-5 * seconds + z + (kind == "m") + rng.normal(size=n),
        }
    )
