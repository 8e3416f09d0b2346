"""Rows in batches must give what the same rows give at once, which other tests hold to exact arithmetic."""

import gzip
import os
import pickle
import pty
import signal
import subprocess
import sys
from datetime import datetime
from functools import reduce

import numpy as np
import polars as pl
import pytest
from support.agreement import assert_same_fit
from support.exact import Exact, rational

import leastwise as lw
from leastwise.fit.rows import StreamedRows
from leastwise.scale import stream

pytestmark = pytest.mark.usefixtures("small_batches")
MODELS = [
    ("y ~ t", {}),
    ("y ~ poly(t, 3) + z", {"weights": "w"}),
    ("y ~ t*kind + z", {}),
    ("y ~ 0 + kind + kind:z", {"sd": 2}),
    ('log(y) ~ t^2 + C(kind, ref="z") + C(site)', {"where": 'kind != "alpha" and z > -1'}),
    ("y ~ when + z", {}),
    ("y ~ sin(2*pi*when) + z", {}),
]


def cut(frame, rng, count=7):
    edges = [0, 1, *np.sort(rng.integers(1, frame.height, count)), frame.height]
    return [frame[int(start) : int(stop)] for start, stop in zip(edges, edges[1:], strict=False)]  # noqa: RUF007


@pytest.fixture(params=["csv", "gzip", "lazy", "csv parts", "parquet parts"])
def source(request, log, tmp_path, rng):
    if request.param == "lazy":
        return log.lazy()
    if request.param.endswith("parts"):
        for number, part in enumerate(cut(log, rng, 12)):
            getattr(part, f"write_{request.param.split()[0]}")(tmp_path / f"part-{number}")
        return str(tmp_path / "part-*")
    content = log.write_csv().encode()
    (tmp_path / "log").write_bytes(gzip.compress(content) if request.param == "gzip" else content)
    return tmp_path / "log"


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_streams_agree_with_memory(formula, options, source, log):
    fit, whole = lw.linear(formula, source, **options), lw.linear(formula, log, **options)
    assert isinstance(fit._model.rows, StreamedRows)
    assert_same_fit(fit, whole)
    assert [one.code for one in fit.findings] == [one.code for one in whole.findings]


def test_a_stream_agrees_with_exact_arithmetic(log):
    fit, t = lw.linear("y ~ poly(t, 2)", log.lazy()), rational(log["t"])
    exact = Exact([1, t, t * t], rational(log["y"]))
    np.testing.assert_allclose([fit.estimates, fit.std_errors], [exact.estimates, exact.std_errors], 1e-14)


@pytest.mark.parametrize(("formula", "options"), MODELS[:-1])
def test_accumulators_agree_however_they_are_cut_merged_and_saved(formula, options, log, rng, tmp_path):
    parts = []
    for number, part in enumerate(cut(log, rng)):
        lw.Accumulator(formula, **options).update(part[:5]).save(path := tmp_path / f"{number}.json")
        parts.append(lw.load(path).update(part[5:]))
    total = reduce(lw.Accumulator.merge, [parts[index] for index in rng.permutation(len(parts))])
    assert_same_fit(total.fit(), lw.linear(formula, log, **options))


def test_an_accumulator_keeps_one_origin_for_a_function_of_time(log):
    log = log.sort("when")
    first, second = (lw.Accumulator("y ~ sqrt(when)").update(part) for part in (log[:100], log[100:]))
    with pytest.raises(lw.DataError, match="different origins"):
        first.merge(second)
    assert_same_fit(first.update(log[100:]).fit(), lw.linear("y ~ sqrt(when)", log))


def test_a_bad_batch_changes_nothing(log):
    running = lw.Accumulator("y ~ z").update(log)
    for bad, cause in [
        ({"z": [1.0], "y": [np.inf]}, "infinite"),
        ({"y": [1]}, "no column 'z'"),
        ({"z": ["a"], "y": [1]}, "one kind"),
    ]:
        with pytest.raises(lw.DataError, match=cause):
            running.update(bad)
    with pytest.raises(lw.OptionError, match="differ"):
        running.merge(lw.Accumulator("y ~ t").update(log))
    assert_same_fit(running.fit(), lw.linear("y ~ z", log))


def test_declared_order_of_levels_survives(log):
    log = log.with_columns(pl.col("kind").cast(pl.Enum(["z", "unused", "m", "alpha"])))
    assert_same_fit(lw.linear("y ~ kind", log.lazy()), lw.linear("y ~ kind", log))


@pytest.mark.parametrize(
    "options", [{"covariance": "HC3"}, {"lags": 5}, {"cluster": "site"}, {"covariance": "pure-error"}]
)
def test_robust_covariances_take_a_second_pass(options, source, log):
    assert_same_fit(*(lw.linear("y ~ site + kind", data, **options) for data in (source, log)), digits=12)


def test_rows_keep_their_numbers_and_lines(log, tmp_path):
    log = log.with_columns(log["y"].scatter([7, 3000], None).scatter(3500, 1e3))
    log.write_csv(path := tmp_path / "log.csv")
    fit, whole = (lw.linear("y ~ t + z + kind", data, exclude=[2, 2500]) for data in (path, log))
    found = {one.code: (one.details.get("rows"), one.details.get("lines")) for one in fit.check()}
    assert found["rows_dropped"] == ((8, 3001), (9, 3002))
    assert found["rows_excluded"] == ((2, 2500), (3, 2501))
    assert found["outlier"] == ((3501,), (3502,))
    np.testing.assert_allclose(fit.diagnostics()["p_value"], whole.diagnostics()["p_value"], 1e-6)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fit)).residuals(), whole.residuals(), 1e-12)
    assert fit.select().best.terms == whole.select().best.terms


def test_checks_on_a_sample_say_so_and_still_see_every_outlier(log, monkeypatch, tmp_path):
    monkeypatch.setattr(stream, "SAMPLE_CELLS", 4000)
    log = log.with_columns(log["y"].scatter(1234, 90.0))
    fit = lw.linear("y ~ t + z + kind", log.lazy())
    found = {one.code: one.details for one in fit.check()}
    assert found["checked_on_sample"]["count"] < 500
    assert found["outlier"]["rows"] == (1235,)
    fit.report(tmp_path / "out.html")
    assert "figures show a sample" in (tmp_path / "out.html").read_text("utf-8")


def test_a_file_that_has_changed_is_refused(log, tmp_path):
    log.write_csv(path := tmp_path / "log.csv")
    fit = lw.linear("y ~ t", path)
    log.with_columns(log["y"].scatter(5, 0.0)).write_csv(path)
    for method in (fit.check, fit.residuals):
        with pytest.raises(lw.DataError, match="have changed"):
            method()


DAMAGE = {
    "cut in a line": lambda content: content[: len(content) // 2].rpartition(b",")[0] or content[:-9],
    "cut in the last cell": lambda content: content[:-5],
    "zeroed": lambda content: content[:9000] + bytes(3000) + content[12000:],
    "garbled": lambda content: content[:9000] + bytes(range(256)) * 12 + content[12072:],
    "empty": lambda content: b"",
}


@pytest.mark.parametrize("is_streamed", [True, False])
@pytest.mark.parametrize("kind", ["csv", "parquet", "csv.gz"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_part_is_an_error_that_names_it(damage, kind, is_streamed, log, tmp_path, monkeypatch):
    monkeypatch.setattr("leastwise.tables.files.several.MOST_HELD_BYTES", 0 if is_streamed else 10**9)
    for number, part in enumerate(log.select("t", "z", "y").iter_slices(800)):
        path = tmp_path / f"part-{number}.{kind}"
        part.write_parquet(path) if kind == "parquet" else path.write_text(part.write_csv())
        content = gzip.compress(path.read_bytes()) if kind == "csv.gz" else path.read_bytes()
        path.write_bytes(DAMAGE[damage](content) if number == 3 else content)
    if kind == "parquet" and damage in ("zeroed", "garbled"):
        path = tmp_path / "part-3.parquet"  # its pages have no checksums, so it is their headers that are hit
        path.write_bytes(b"PAR1" + DAMAGE[damage](path.read_bytes())[9000:9100] + path.read_bytes()[104:])
    with pytest.raises(lw.DataError, match=r"part-3\."):
        lw.linear("y ~ t + z", str(tmp_path / "part-*"))


def test_a_large_file_that_is_cut_short_or_has_a_bad_cell(log, tmp_path):
    text, path = log.write_csv(), tmp_path / "log.csv"
    path.write_text(text[:-1])
    fit = lw.linear("y ~ t", path)
    assert_same_fit(fit, lw.linear("y ~ t", log))
    assert "The last line has no line break" in str(fit)
    path.write_text(text.rpartition(",")[0])
    with pytest.raises(lw.DataError, match=r"log\.csv.*cut short"):
        lw.linear("y ~ t", path)
    path.write_text(text.replace(str(log["y"][3000]), "n.d."))
    with pytest.raises(lw.DataError, match=r"row 3001 \(line 3002\).*n\.d\."):
        lw.linear("y ~ t", path)
    assert lw.linear("z ~ t", path).statistics.n == 4000
    path.write_text(text.replace(str(log["y"][3000]), "1,2"))
    with pytest.raises(lw.DataError, match="Line 3002 has more cells"):
        lw.linear("z ~ t", path)


def test_whole_numbers_keep_all_their_digits(tmp_path, rng):
    steps = rng.integers(0, 10**5, 5000)
    frame = pl.DataFrame({"ns": 1_700_000_000_000_000_000 + steps, "y": steps + rng.normal(size=5000)})
    frame.write_csv(tmp_path / "ns.csv")
    assert_same_fit(lw.linear("y ~ ns", tmp_path / "ns.csv"), lw.linear("y ~ ns", frame))


def test_a_date_order_once_shown_holds_for_later_batches(tmp_path, rng):
    times = pl.datetime_range(datetime(2026, 1, 30), datetime(2026, 2, 5), "2m", eager=True)
    frame = pl.DataFrame({"t": times, "y": rng.normal(size=len(times))})
    frame.write_csv(tmp_path / "dmy.csv", datetime_format="%d/%m/%Y %H:%M")
    assert_same_fit(lw.linear("y ~ t", tmp_path / "dmy.csv"), lw.linear("y ~ t", frame))


@pytest.mark.parametrize("pattern", ["p*.csv", "../data [2026]/p*.csv"])
def test_brackets_in_a_folder_are_no_pattern(log, tmp_path, monkeypatch, pattern):
    (folder := tmp_path / "data [2026]").mkdir()
    for number, part in enumerate(log.iter_slices(2000)):
        (folder / f"p{number}.csv").write_text("Logger\n" * number + "a,b\n1,2\n3,4\n\n" + part.write_csv())
    monkeypatch.chdir(folder)
    assert_same_fit(lw.linear("y ~ t", pattern, covariance="HC3"), lw.linear("y ~ t", log, covariance="HC3"), digits=12)


def test_a_pattern_serves_every_analysis_and_is_never_overwritten(csv, tmp_path, command):
    csv("x,y\n1,2\n2,4\n", "run2.csv"), csv("y,x\n16,4\n8,3\n", "run10.csv")
    fit = lw.curve("y ~ x", pattern := str(tmp_path / "run*.csv"), shape="exponential")
    np.testing.assert_allclose(fit.fitted(), [2, 4, 16, 8])
    assert "is an input" in command("fit", pattern, "y ~ x", "--save", tmp_path / "run2.csv")[2]
    assert "No file matches" in command("fit", tmp_path / "walk*.csv")[2]


@pytest.mark.parametrize(
    ("first", "second"), [("x,y\ns,V\n1,2\n2,5\n", "x,y\ns,mV\n3,2\n4,5\n"), ("x,y\n1,2%\n2,5%\n", "x,y\n3,2\n4,5\n")]
)
def test_parts_in_different_units_are_refused(first, second, csv, tmp_path):
    csv(first, "a1.csv"), csv(second, "a2.csv")
    for method in (lw.linear, lw.theil_sen):
        with pytest.raises(lw.DataError, match="same unit"):
            method("y ~ x", str(tmp_path / "a?.csv"))


SLOW = """
import sys, time
from leastwise.cli.main import main
from leastwise.scale import opening
from leastwise.tables.files import several
several.MOST_HELD_BYTES, measure = 0, opening.aggregate_of
opening.aggregate_of = lambda *arguments: time.sleep(0.3) or measure(*arguments)
main()
"""


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(log, tmp_path):
    for number, part in enumerate(log.iter_slices(100)):
        part.write_csv(tmp_path / f"part-{number}.csv")
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-c", SLOW, "fit", "part-*.csv", "y ~ t", "--save", "model.json"]
    options = {"cwd": tmp_path, "stderr": terminal, "stdout": subprocess.PIPE, "env": {**os.environ, "TERM": "xterm"}}
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options
    ) as process:
        os.close(terminal)
        shown = b""
        while b"rows read" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    assert b"Traceback" not in os.read(screen, 100_000)
    assert not (tmp_path / "model.json").exists()
