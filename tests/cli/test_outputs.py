"""An output never replaces an input, and all the outputs are written whole or none is."""

import errno
import json
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import leastwise as lw
from leastwise.cli.printing import json_pieces

ROWS = "g,x,y\na,1,3.1\na,2,4.9\na,3,7.2\nb,4,8.8\nb,5,11.1\nb,6,13.0\n"
BY = ["fit", "d.csv", "y ~ x", "--by", "g"]
LEASTWISE = [sys.executable, "-m", "leastwise"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d.csv").write_text(ROWS)
    return tmp_path


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_standard_input_is_an_input():
    with open("d.csv") as given:
        run = subprocess.run([*LEASTWISE, "fit", "-", *BY[2:], "--output", "d.csv"], stdin=given, capture_output=True)
    assert (run.returncode, Path("d.csv").read_text()) == (2, ROWS)
    assert b"is an input" in run.stderr


@pytest.mark.parametrize(
    "make",
    [
        lambda: lw.linear("y ~ x", "d.csv"),
        lambda: lw.linear("y ~ x", "*.csv"),
        lambda: lw.curve("y ~ x", Path("d.csv"), shape="power"),
        lambda: lw.linear_by("y ~ x", "d.csv", by="g"),
        lambda: lw.Accumulator("y ~ x").update("d.csv"),
        lambda: lw.Accumulator("y ~ x").update("d.csv").fit(),
    ],
)
def test_an_input_is_known_from_another_folder(make):
    result = make()
    os.mkdir("inner")
    os.link("d.csv", "inner/linked.json")
    os.chdir("inner")
    for name in ("../d.csv", "linked.json"):
        with pytest.raises(lw.OptionError, match="is an input"):
            result.save(name)
    for _ in range(2):  # a namesake is not the input
        result.save("d.csv")
    assert Path("../d.csv").read_text() == ROWS


def test_an_input_that_has_grown_is_known_to_a_pickled_fit():
    fit = pickle.loads(pickle.dumps(lw.linear("y ~ x", "d.csv")))
    Path("d.csv").write_text(ROWS + "b,7,15\n")
    os.mkdir("inner")
    os.chdir("inner")
    with pytest.raises(lw.OptionError, match="is an input"):
        fit.save("../d.csv")


def test_new_rows_are_inputs_too():
    fit = lw.linear("y ~ x", {"x": [1, 2, 3], "y": [2, 4, 7]})
    fit.predict("d.csv")
    with pytest.raises(lw.OptionError, match="is an input"):
        fit.save("d.csv")


@posix
@pytest.mark.parametrize(
    "arguments",
    [
        ["calibrate", "d.csv", "y ~ x", "--unknowns", "u*.csv", "--output", "u1.csv"],
        ["calibrate", "d.csv", "y ~ x", "--unknowns", "~/u1.csv", "--save", "u1.csv"],
        ["predict", "~/model.csv", "d.csv", "--output", "model.csv"],
        ["fit", "link.csv", "y ~ x", "--save", "d.csv"],
        [*BY, "--output", "link.csv"],
    ],
)
def test_no_command_overwrites_an_input(arguments, command, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    Path("u1.csv").write_text("y\n5\n6\n")
    os.symlink("d.csv", "link.csv")
    lw.linear("y ~ x", "d.csv").save("model.csv")
    before = files()
    status, _, errors = command(*arguments)
    assert (status, files()) == (2, before)
    assert "is an input" in errors


@pytest.mark.parametrize("name", ["folder.csv", "absent/b.csv", "first.csv", "b.txt", "b" * 300 + ".csv"])
def test_every_path_is_checked_before_any_is_written(name, command):
    os.mkdir("folder.csv")
    assert command(*BY, "--output", "first.csv", "--output-statistics", name)[:2] == (2, "")
    assert list(files()) == ["d.csv"]


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_late_failure_leaves_every_file_as_it_was(step, command, monkeypatch):
    """As when the disk fills up, or on Windows when a spreadsheet opens the last file meanwhile."""
    Path("old.csv").write_text("old")
    before = files()
    real = getattr(os, step)
    calls = []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 3 if step == "fsync" else Path(arguments[1]).name == "m.json":
            raise OSError(errno.EACCES, "Refused")
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    status, _, errors = command(*BY, "--output", "old.csv", "--output-statistics", "new.xlsx", "--save", "m.json")
    assert (status, errors, files()) == (2, "leastwise: Cannot write m.json: Refused.\n", before)


def test_several_files_are_replaced_and_nothing_else_is_left(command):
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("old")
    assert command(*BY, "--output", "a.csv", "--output-statistics", "b.csv")[0] == 0
    assert {name: text[:2] for name, text in files().items()} == dict.fromkeys(["a.csv", "b.csv", "d.csv"], b"g,")


@posix
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk(name):
    script = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); import leastwise.__main__"
    run = subprocess.run([sys.executable, "-B", "-c", script, *BY, "--output", name], capture_output=True, text=True)
    assert (run.returncode, run.stdout, list(files())) == (2, "", ["d.csv"])
    assert run.stderr.startswith(f"leastwise: Cannot write {name}")


@pytest.mark.parametrize(
    ("platform", "number", "status"),
    [("linux", errno.ENOSPC, 2), ("linux", errno.EINVAL, 2), ("linux", errno.EPIPE, 0), ("win32", errno.EINVAL, 0)],
)
def test_standard_output_is_full_or_closed(platform, number, status, command, monkeypatch):
    def failing(_):
        raise OSError(number, os.strerror(number))

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", failing)
        patch.setattr(sys, "platform", platform)
        found, _, errors = command(*BY, "--output", "out.csv")
    assert (found, "Cannot write standard output" in errors, "out.csv" in files()) == (status, status == 2, status == 0)


@pytest.mark.parametrize("arguments", [BY, ["--help"]])
def test_a_pipe_that_nobody_reads(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*LEASTWISE, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (0, b"")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_being_stopped_leaves_no_draft(name):
    script = f"import os, signal; os.fsync = lambda _: signal.raise_signal(signal.{name}); import leastwise.__main__"
    run = subprocess.run([sys.executable, "-c", script, *BY, "--output", "out.csv"], capture_output=True)
    assert (run.returncode, run.stderr, list(files())) == (-getattr(signal, name), b"", ["d.csv"])


def test_signals_are_handled_as_before_afterwards():
    before = signal.getsignal(signal.SIGTERM)
    lw.linear("y ~ x", "d.csv").save("m.json")
    assert signal.getsignal(signal.SIGTERM) == before


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o666])
def test_a_replaced_file_keeps_its_mode(mode):
    Path("m.json").touch()
    os.chmod("m.json", mode)
    lw.linear("y ~ x", "d.csv").save("m.json")
    assert os.stat("m.json").st_mode & 0o777 == mode


@pytest.mark.parametrize("count", [0, 1, 2000, 4001])
def test_json_in_pieces_is_the_same_json(count):
    rows = [{"k": f"é\n{index}", "v": [index / 3]} for index in range(count)]
    values = {"kind": "a", "rows": rows, "more": {"by": []}}
    assert "".join(json_pieces(values | {"rows": pl.DataFrame(rows)})) == json.dumps(values, indent=2)


def test_json_of_many_groups_is_not_held_whole(command, monkeypatch, rng):
    monkeypatch.setattr("leastwise.cli.printing._ROWS_AT_ONCE", 20)
    monkeypatch.setattr("leastwise.kernels.routes._PATIENCE", float("inf"))  # loading Numba must not count as a peak
    rows = pl.DataFrame(rng.normal(size=(8000, 2)), ["x", "y"]).with_columns(g=np.arange(8000) // 4)
    rows.write_parquet("many.parquet")
    arguments = ["fit", "many.parquet", "y ~ x", "--by", "g", "--json"]
    printed = command(*arguments)[1]
    assert len(json.loads(printed)["coefficients"]) == 4000
    monkeypatch.setattr(sys.stdout, "write", len)

    def peak(*extra):
        tracemalloc.start()
        assert command(*arguments[:-1], *extra)[0] == 0
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak("--json") < peak() + len(printed) / 2
