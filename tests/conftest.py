import numpy as np
import pytest
from hypothesis import settings

from leastwise.cli.main import run
from leastwise.kernels import routes

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20270104)


@pytest.fixture(params=["numpy", "compiled"])
def route(request, monkeypatch):
    monkeypatch.setattr(routes, "_PATIENCE", float("inf") if request.param == "numpy" else -1.0)
    return request.param


@pytest.fixture
def command(capsys):
    """Run the command line in this process, and give its status, output and errors."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return call


@pytest.fixture
def csv(tmp_path):
    def write(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write
