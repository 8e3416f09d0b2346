"""Timing rivals in one run, turn about, so that a change in the machine's load hits them all alike."""

import compileall
import ctypes
import os
import statistics
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

# These can hold OpenBLAS back, and so flatter us. Import this module before NumPy.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)


def seconds(call, repeats=1):
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(job, ours, peers, target, rounds=7, repeats=1):
    """Print our median time beside the fastest peer's. The first round warms up, and is not counted."""
    rivals = {"leastwise": ours, **peers}
    times = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, call in rivals.items():
            time.sleep(0.15)  # a BLAS leaves its threads spinning for a while
            times[name].append(seconds(call, repeats))
    medians = {name: statistics.median(values[1:]) for name, values in times.items()}
    mine = medians.pop("leastwise")
    peer = min(medians, key=medians.get)
    ratio = medians[peer] / mine
    print(
        f"{job:44} {1e3 * mine:9.3f} ms   {peer:22} {1e3 * medians[peer]:9.3f} ms  {ratio:7.2f}x"
        f"  target {target}x{'' if ratio >= target else '  MISSED'}",
        flush=True,
    )


def within(job, call, limit, rounds=3):
    """Print our median time beside a limit in seconds."""
    mine = statistics.median([seconds(call) for _ in range(rounds + 1)][1:])
    print(f"{job:44} {1e3 * mine:9.3f} ms   limit {limit} s{'' if mine <= limit else '  MISSED'}", flush=True)


def process(*arguments):
    # pip has compiled the peers; an editable install of ours may not have been.
    compileall.compile_dir(Path(find_spec("leastwise").origin).parent, quiet=1)
    return lambda: subprocess.run([str(argument) for argument in arguments], check=True, capture_output=True)


def peak_megabytes(*arguments):
    """A process starts with the peak of the one that launched it, so a small one does that."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    return int(subprocess.check_output([sys.executable, "-c", launcher, *map(str, arguments)]))


def added_megabytes(call):
    """How far a call raises this process's memory above what it was. Linux only."""

    def megabytes(name):
        return int(Path("/proc/self/status").read_text().partition(name + ":")[2].split()[0]) // 1024

    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would be used unseen
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = megabytes("VmRSS")
    call()
    return max(0, megabytes("VmHWM") - before)
