"""Reading a large CSV file, clean and untidy, beside plain polars on the clean one."""

from timing import race  # isort: skip

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import leastwise as lw


def write(folder, rows):
    rng = np.random.default_rng(6)
    frame = pl.DataFrame({name: rng.normal(50, 20, rows).round(6) for name in "abcde"})
    frame = frame.with_columns(site=pl.Series(["北京", "上海", "广州"]).gather(rng.integers(0, 3, rows)))
    frame.write_csv(clean := Path(folder, "clean.csv"))
    text = frame.write_csv(separator=";", decimal_comma=True)
    (untidy := Path(folder, "untidy.csv")).write_bytes(f"测量记录\n\n{text}合计;1;2;3;4;5\n".encode("gbk"))
    return clean, untidy


def numbers(path):
    return lw.read(path).columns("abcde")


if __name__ == "__main__":
    for rows in (900_000, 9_000_000):
        with tempfile.TemporaryDirectory() as folder:
            clean, untidy = write(folder, rows)
            size, peers = clean.stat().st_size // 10**6, {"polars": lambda clean=clean: pl.read_csv(clean)}
            race(f"clean, {size} MB", lambda clean=clean: numbers(clean), peers, 0.83, 3)
            race(f"untidy, {size} MB", lambda untidy=untidy: numbers(untidy), peers, 0.33, 3)
