"""A typed time is on the clock of the column that it is compared with."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.reference import close

import leastwise as lw

NOONS = pd.date_range("2026-03-26 12:00", periods=6)
Y = [3.1, 4.9, 7.2, 8.8, 11.1, 13.0]
ZONES = ["+08:00", "-03:30", "+05:45", "UTC", "Asia/Shanghai", dateutil.tz.gettz("Asia/Tokyo"), dateutil.tz.tzutc()]


def as_objects(times):
    return list(times.to_pydatetime())


def in_arrow(times):
    return pa.array(times.tz_convert("UTC")).cast(pa.timestamp("us", f"{times[0].isoformat()[-6:]}"))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("make", [pd.Series, as_objects, in_arrow])
def test_typed_times_are_local(zone, make, tmp_path):
    times = NOONS.tz_localize(zone)
    data = {"t": make(times), "y": Y}
    for condition, count in {"t >= '2026-03-28 12:00'": 4, "t > '2026-03-28 12:00'": 3}.items():
        assert lw.linear("y ~ t", data, where=condition).statistics.n == count
    assert f"since {times[0].isoformat(' ')}" in str(lw.linear("y ~ t", data))
    fit = lw.linear("y ~ hours(t, '2026-03-26 10:00')", data)
    line = np.polyfit(2 + 24 * np.arange(6), Y, 1)
    close(fit.estimates, line[::-1])
    fit.save(tmp_path / "model.json")
    elsewhere = {"t": times.tz_convert("America/Lima")[:1]}
    close(lw.load(tmp_path / "model.json").predict(elsewhere)["fit"], [np.polyval(line, 2)])


def test_each_time_may_have_its_own_offset():
    times = [datetime.fromisoformat(time.isoformat()) for time in NOONS.tz_localize("Europe/Berlin")]
    data = {"t": times, "y": Y}
    assert lw.linear("y ~ 1", data, where="t == '2026-03-27 12:00' or t == '2026-03-30 12:00'").statistics.n == 2
    hours = np.array([0, 24, 48, 71, 95, 119])
    for origin, first in {"2026-03-01": -25.5 * 24, "2026-03-30 12:00": 95, "2026-04-01 12:00": 143}.items():
        close(lw.linear(f"y ~ hours(t, '{origin}')", data).estimates, np.polyfit(hours - first, Y, 1)[::-1])
    with pytest.raises(lw.DataError, match=r"Write 2026-03-29 00:00:00\+02:00 or 2026-03-29 00:00:00\+01:00"):
        lw.linear("y ~ hours(t, '2026-03-29')", data)


def test_times_with_and_without_a_zone_are_refused():
    with pytest.raises(lw.DataError, match="Only some of the times"):
        lw.linear("y ~ t", {"t": [datetime(2026, 1, 1, tzinfo=UTC), *as_objects(NOONS[1:])], "y": Y})


@pytest.mark.parametrize("zone", [timezone(timedelta(hours=8)), timezone(timedelta(hours=5.5)), ZoneInfo("Asia/Tokyo")])
def test_an_instant_is_one_key_and_one_level_in_any_zone(zone):
    times = NOONS[:2].repeat(3).tz_localize(zone)
    data = pd.DataFrame({"t": times, "y": Y})
    elsewhere = pd.DataFrame({"t": times[-1:].tz_convert("America/Lima")})
    fits = lw.linear_by("y ~ 1", data, by="t")
    assert fits.statistics["t"].to_list() == [times[0], times[-1]]
    for fit in (fits, lw.linear("y ~ C(t)", data)):
        close(fit.predict(elsewhere)["fit"], [np.mean(Y[3:])])


def test_keys_show_the_local_day():
    data = {"t": pd.DatetimeIndex(["2026-03-26", "2026-03-27"] * 3).tz_localize("+08:00"), "y": Y}
    assert lw.linear_by("y ~ 1", data, by="t").statistics["t"].dt.day().to_list() == [26, 27]


WITHOUT_A_DATABASE = """
import sys
sys.modules["tzdata"] = None
import polars as pl, leastwise as lw

def data(zone):
    return pl.DataFrame({"t": pl.Series([0, 0, 3_600_000, 3_600_000]).cast(pl.Datetime("ms", zone)), "y": [1, 2, 3, 5]})

print(lw.linear("y ~ t", {"t": ["2026-01-01T00:00Z", "2026-01-02T00:00Z", "2026-01-04T00:00Z"], "y": [1, 2, 5]}))
for zone in ("UTC", "+08:00"):
    print(lw.linear("y ~ t", data(zone), where="t < '1971-01-01'"))
    print(fits := lw.linear_by("y ~ 1", data(zone), by="t"), fits.to_dict(), fits.predict(data(zone)).height)
try:
    lw.linear("y ~ t", data("Asia/Tokyo"))
except lw.DataError as error:
    print(error)
"""


def test_only_named_zones_need_a_database():
    environment = os.environ | {"PYTHONTZPATH": "", "PYTHONUTF8": "1"}
    run = subprocess.run([sys.executable, "-c", WITHOUT_A_DATABASE], env=environment, capture_output=True, text=True)
    assert run.stderr == ""
    assert "since 2026-01-01 00:00:00+00:00" in run.stdout
    assert "since 1970-01-01 08:00:00+08:00" in run.stdout
    assert "'Asia/Tokyo' is not known on this computer" in run.stdout
