"""Every feature through every interface, at three sizes, beside the fastest peer. Arguments narrow it down:

python benchmarks/everything.py polynomial HC3 --interfaces polars,file --sizes small,large
"""

from timing import added_megabytes, peak_megabytes, process, seconds  # isort: skip

import argparse
import shlex
import statistics
import sys
import tempfile
import time
from functools import partial

import pandas as pd
import polars as pl
from jobs import IMPORTS, JOBS, made_up

import leastwise as lw

INTERFACES = ("arrays", "pandas", "polars", "file", "command")
# From each form to each other. A peer reads a file with polars, which is the fastest way.
CONVERSIONS = {
    ("arrays", "pandas"): "d = pd.DataFrame(d, copy=False)",
    ("arrays", "polars"): "d = pl.DataFrame(d, nan_to_null=True)",
    ("pandas", "arrays"): "d = {name: d[name].to_numpy() for name in d}",
    ("pandas", "polars"): "d = pl.from_pandas(d)",
    ("polars", "arrays"): "d = {column.name: column.to_numpy() for column in d}",
    ("polars", "pandas"): "d = d.to_pandas()",
}


def peer_code(interface, form, code):
    if interface in ("file", "command"):
        return "d = pl.read_csv(d)\n" + peer_code("polars", form, code)
    return CONVERSIONS.get((interface, form), "") + "\n" + code


def imports_for(code):
    return "".join(f"{line}\n" for sign, line in IMPORTS.items() if sign in code)


def medians(calls):
    """Turn about, after a round to warm up. A quick call is repeated, and a slow one is timed less often."""
    first = [once if (once := seconds(call)) > 3 and index else seconds(call) for index, call in enumerate(calls)]
    times = [[one] * (one > 0.3) for one in first]
    for _ in range(2 if min(first[1:]) > 0.3 else 5):
        for index, (call, once) in enumerate(zip(calls, first, strict=True)):
            if index and times[index] and (once > 3 or once > 3 * min(first[1:])):
                continue  # a peer that is far behind
            time.sleep(0.1)  # a BLAS leaves its threads spinning for a while
            times[index].append(seconds(call, max(1, int(0.03 / once))))
    return [*map(statistics.median, times)]


def show(name, rows, interface, names, calls, memory):
    mine, *others = medians(calls)
    best = others.index(min(others))
    ratio, sizes = others[best] / mine, f"{memory(0):5} MB {memory(best + 1):5} MB"
    line = f"{name:25} {rows:>10,} {interface:8} {1e3 * mine:9.2f} ms {sizes}  {ratio:7.2f}x {names[best]}"
    print(line + "  MISSED" * (ratio < 2), flush=True)


def run(job, rows, interfaces, folder):
    columns, path = made_up(job.columns, rows), f"{folder}/data.csv"
    frame = pl.DataFrame({k: v.tolist() if v.dtype == object else v for k, v in columns.items()}, nan_to_null=True)
    if {"file", "command"} & set(interfaces):
        frame.write_csv(path, float_precision=6)
    forms = {"arrays": columns, "pandas": frame.to_pandas(), "polars": frame, "file": path}
    scope, names = {"lw": lw, "pd": pd, "columns": columns, "folder": folder}, [peer[0] for peer in job.peers]
    exec("\n".join([*IMPORTS.values(), *job.setups]), scope)
    for interface in interfaces:
        codes = [peer_code(interface, *peer[1:]) for peer in job.peers]
        if interface == "command" and job.command:
            arguments = shlex.split(job.command.replace("FILE", path).replace("OUT", f"{folder}/out"))
            scripts = [("-c", f"d = {path!r}\n{imports_for(code)}{code}") for code in codes]
            lines = [(sys.executable, *line) for line in [("-m", "leastwise", *arguments), *scripts]]
            show(
                job.name,
                rows,
                interface,
                names,
                [process(*line) for line in lines],
                lambda i, all=lines: peak_megabytes(*all[i]),
            )
        elif interface == "arrays" or (interface in forms and ("(d" in job.ours or ", d" in job.ours)):
            calls = [
                partial(execute, compile(code, "job", "exec"), scope, forms[interface]) for code in (job.ours, *codes)
            ]
            show(job.name, rows, interface, names, calls, lambda i, all=calls: added_megabytes(all[i]))


def execute(code, scope, data):
    exec(code, {**scope, "d": data})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names have one of these")
    parser.add_argument("--interfaces", default=",".join(INTERFACES))
    parser.add_argument("--sizes", default="small,large,tenfold")
    asked = parser.parse_args()
    print(f"{'job':25} {'rows':>10} {'through':8} {'time':>12} {'memory':>8} {'peer':>8}    ratio")
    for job in (job for job in JOBS if not asked.words or any(word in job.name for word in asked.words)):
        sizes = {"small": 101, "large": job.large, "tenfold": job.large and 10 * job.large + 1}
        for rows in filter(None, map(sizes.get, asked.sizes.split(","))):
            with tempfile.TemporaryDirectory() as folder:
                run(job, rows, asked.interfaces.split(","), folder)
    if not asked.words or "import" in asked.words:
        scripts = ("from leastwise import linear; linear", "import statsmodels.api")  # the name loads on first use
        lines = [(sys.executable, "-c", script) for script in scripts]
        show(
            "import",
            0,
            "command",
            ["statsmodels"],
            [process(*line) for line in lines],
            lambda i: peak_megabytes(*lines[i]),
        )


if __name__ == "__main__":
    main()
