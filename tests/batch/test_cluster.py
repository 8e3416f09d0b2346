import json
import os
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from support.agreement import assert_same_fit, assert_same_tables

import leastwise as lw
from leastwise.scale import passes


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "protocol": "tcp://"}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture
def spread(log, client):
    return dd.from_pandas(log.to_pandas(), npartitions=11)


@pytest.fixture
def parts(log, tmp_path):
    for number, part in enumerate(log.iter_slices(700)):
        part.write_parquet(tmp_path / f"part-{number}.parquet")
    return str(tmp_path / "part-*.parquet")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ poly(t, 2)*kind", {"weights": "w"}),
        ("y ~ when + z", {"where": "t > 1.7001e9"}),
        ("y ~ t", {"covariance": "HC3"}),
        ("y ~ t", {"cluster": "site"}),
    ],
)
def test_a_cluster_agrees_with_memory(formula, options, spread, log):
    assert_same_fit(lw.linear(formula, spread, **options), lw.linear(formula, log, **options))


def test_groups_on_a_cluster(spread, log):
    for formula in ("y ~ t", "t ~ I(t + z/1e5)"):
        assert_same_tables(
            *(
                lw.linear_by(formula, data, by="site").coefficients["site", "estimate", "std_error"]
                for data in (spread, log)
            ),
            1e-13,
        )


def test_rows_never_come_to_the_client(spread, log, tmp_path, monkeypatch):
    expected = lw.linear("y ~ t + z", log).diagnostics()["p_value"]
    monkeypatch.setattr(passes.Passes, "_map", None)  # here only; the workers have their own
    monkeypatch.setattr("leastwise.frame.model_frame.ModelFrame.only", None)
    fit = lw.linear("y ~ t + z", spread)
    np.testing.assert_allclose(fit.diagnostics()["p_value"], expected, 1e-6)
    fit.report(tmp_path / "out.html")
    with pytest.raises(lw.UnavailableError, match="stay on the cluster"):
        fit.residuals()


def test_the_command_sends_files_to_the_workers(client, parts, log, command):
    address = client.scheduler.address
    status, printed, errors = command("fit", parts, "y ~ t + kind", "--scheduler", address, "--json")
    assert (status, errors) == (0, "")
    estimates = [row["estimate"] for row in json.loads(printed)["coefficients"]]
    np.testing.assert_allclose(estimates, lw.linear("y ~ t + kind", log).estimates, 1e-14)
    for extra in ([], ["--by", "site"]):
        assert "4,000 rows" in command("fit", parts, "y ~ t", "--scheduler", address, *extra)[1]


def test_a_damaged_part_is_named(client, parts, command):
    frame, path = dd.read_parquet(parts), Path(parts.replace("*", "3"))
    path.write_bytes(path.read_bytes()[:-100])
    status, printed, errors = command("fit", parts, "y ~ t", "--scheduler", client.scheduler.address)
    assert (status, printed, "part-3.parquet" in errors) == (2, "", True)
    with pytest.raises(lw.DataError, match=r"part-3\.parquet"):
        lw.linear("y ~ t", frame)


def test_a_worker_that_dies_changes_nothing(spread, tmp_path):
    marker, me = tmp_path / "died", os.getpid()

    def die_once(part, partition_info=None):
        if partition_info["number"] == 6 and os.getpid() != me and not marker.exists():
            marker.touch()
            os._exit(1)
        return part

    fit = lw.linear("y ~ t*kind", spread.map_partitions(die_once, meta=dd.utils.make_meta(spread)))
    assert marker.exists()
    assert fit.coefficients.equals(lw.linear("y ~ t*kind", spread).coefficients)
