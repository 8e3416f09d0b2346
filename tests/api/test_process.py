"""What importing leastwise does to a process, and what a forked process gets."""

import os
import subprocess
import sys

import pytest

FORKED = """
import os, signal, sys, warnings
warnings.simplefilter("ignore", DeprecationWarning)
data = {{"x": [1, 2, 3, 4, 5, 6] * 2, "y": [3.1, 4.9, 7.2, 8.8, 11.1, 13.3, 3, 5, 7, 9, 11, 13], "g": list("ab") * 6}}
{before}
if os.fork() == 0:
    signal.alarm(30)
    import leastwise as lw
    for call in {calls!r}:
        try:
            print(call, "gave", eval(call) is not None, flush=True)
        except lw.UnavailableError as error:
            print(call, "refused" if "forked after polars" in str(error) else error, flush=True)
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def run(script, folder=None):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_importing_loads_no_large_library_and_changes_nothing():
    script = """
import gc, os, sys, warnings
def state():
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), dict(os.environ), list(warnings.filters)
gc.disable = gc.freeze = None
before = state()
import leastwise
print(state() == before, [name for name in ("numpy", "polars", "scipy") if name in sys.modules])
print(leastwise.linear(x=[1, 2, 3], y=[3, 5, 7]).equation)
"""
    assert run(script) == ["True []", "y = 1 + 2*x"]


def test_processes_as_python_starts_them():
    script = """
import multiprocessing, leastwise as lw
data = {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9], "g": list("abab")}
lw.linear_by("y ~ x", data, by="g").coefficients.sort("term")
with multiprocessing.Pool(1) as pool:
    print(pool.apply(lw.linear, ("y ~ x + g", data)).terms)
"""
    assert run(script) == ["('Intercept', 'x', 'g[b]')"]


@needs_fork
def test_a_child_forked_after_polars_has_run_is_refused_and_never_hangs(tmp_path):
    before = """
import leastwise as lw, polars as pl
pl.DataFrame(data).sort("x").write_csv("data.csv")
fit, groups, table = lw.calibrate("y ~ x", data), lw.linear_by("y ~ x", data, by="g"), lw.read("data.csv")
curve, ranking, line = lw.curve("y ~ x", data, shape="power"), lw.choose_curve("y ~ x", data), lw.deming("y ~ x", data)
selection, running = lw.linear("y ~ x + g", data).select(), lw.Accumulator("y ~ x + g").update(data)
groups.save("groups.json")
"""
    calls = [
        *("lw.linear('y ~ x + g', data)", "lw.read('data.csv')", "fit.predict([1])", "lw.load('groups.json')"),
        *(f"str({one})" for one in ("fit", "groups", "curve", "ranking", "line")),
        *(f"{one}.{verb}()" for one in ("fit", "curve", "line") for verb in ("check", "to_dict", "fitted")),
        *(f"fit.{verb}()" for verb in ("anova", "diagnostics", "lack_of_fit", "influence", "standards", "box_cox")),
        *("fit.invert([5])", "fit.control(3, 9)", "fit.report('out.md')", "fit.save('out.json')", "curve.profile()"),
        *("fit.coefficients", "fit.weightings"),
        *("groups['a']", "groups.coefficients", "groups.statistics", "groups.spread()", "groups.save('out.json')"),
        *("list(groups.items())", "table.to_polars()", "str(selection)", "running.fit()", "lw.shapes()"),
        *(f"lw.{name}(x=data['x'], y=data['y'])" for name in ("linear", "huber", "theil_sen", "choose_curve")),
        "lw.linear_by('y ~ x', data, by='g')",
        "lw.linear(x=data['g'], y=data['y'])",
    ]
    assert run(FORKED.format(before=before, calls=calls), tmp_path) == [f"{call} refused" for call in calls]


@needs_fork
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of a fork from before the import")
@pytest.mark.parametrize(
    ("before", "outcome"), [("import polars as pl; pl.DataFrame(data).sort('x')", "refused"), ("", "gave True")]
)
def test_a_child_that_imports_leastwise_itself(before, outcome):
    call = "lw.linear('y ~ x + g', data).coefficients"
    assert run(FORKED.format(before=before, calls=[call])) == [f"{call} {outcome}"]
