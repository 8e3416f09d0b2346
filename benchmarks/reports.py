"""The time and size of a report, for the whole process."""

from timing import process, within  # isort: skip

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

if __name__ == "__main__":
    for rows, limit in ((50, 2.5), (10**6, 6)):
        with tempfile.TemporaryDirectory() as folder:
            data, page = Path(folder, "data.csv"), Path(folder, "report.html")
            x, noise = np.random.default_rng(rows).normal(size=(2, rows))
            pl.DataFrame({"x": x, "y": 2 * x + noise}).write_csv(data)
            within(f"{rows:,} rows", process(sys.executable, "-m", "leastwise", "fit", data, "--report", page), limit)
            print(f"{page.stat().st_size / 1000:.0f} kB")
