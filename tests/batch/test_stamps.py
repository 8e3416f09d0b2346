"""A file's stamps keep their offsets from UTC, however the file is read."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from support.reference import close

import leastwise as lw

HOURS = np.arange(3000)
START = datetime(2026, 1, 1, tzinfo=UTC)
CHANGE = 2089  # 2026-03-29 01:00 UTC, when Europe's clocks go forward


@pytest.fixture(params=["held", "streamed", "several", "several streamed"])
def written(request, tmp_path):
    if "streamed" in request.param:
        request.getfixturevalue("small_batches")

    def write(winter, summer, y):
        zones = [timezone(timedelta(hours=winter if hour < CHANGE else summer)) for hour in HOURS]
        stamps = [(START + timedelta(hours=hour)).astimezone(zone).isoformat() for hour, zone in enumerate(zones)]
        lines = [f"{stamp.replace('+00:00', 'Z')},{value}\n" for stamp, value in zip(stamps, y, strict=True)]
        parts = [lines[:CHANGE], lines[CHANGE:]] if "several" in request.param else [lines]
        for number, part in enumerate(parts):
            (tmp_path / f"{number}.csv").write_text("".join(["t,y\n", *part]))
        return str(tmp_path / ("*.csv" if len(parts) > 1 else "0.csv"))

    return write


@pytest.mark.parametrize(("winter", "summer"), [(8, 8), (5.5, 5.5), (1, 2), (0, 1), (-3.5, -2.5)])
def test_typed_times_are_on_the_clock_of_the_stamps(winter, summer, written, rng, tmp_path):
    y = HOURS / 100 + rng.normal(size=len(HOURS))
    path = written(winter, summer, y)
    for origin, hour in {"2026-01-02": 24 - winter, "2026-04-11": 2400 - summer}.items():
        fit = lw.linear(f"y ~ hours(t, '{origin}')", path)
        close(fit.estimates, np.polyfit(HOURS - hour, y, 1)[::-1])
        close(np.sum(fit.residuals() ** 2), np.polyfit(HOURS, y, 1, full=True)[1][0])
    fit.save(tmp_path / "model.json")
    close(lw.load(tmp_path / "model.json").predict({"t": [START]})["fit"], np.polyfit(HOURS, y, 1)[1:])
    count = np.sum((24 - winter <= HOURS) & (2400 - summer > HOURS))
    for where in ("'2026-01-02' <= t < '2026-04-11'", "days(t, '2026-01-02') >= 0 and days(t, '2026-04-11') < 0"):
        assert lw.linear("y ~ t", path, where=where).statistics.n == count
    assert f"since {START.astimezone(timezone(timedelta(hours=winter)))}" in str(lw.linear("y ~ t", path))


def test_an_origin_in_the_hour_that_repeats_is_refused(written, rng):
    with pytest.raises(lw.DataError, match="changes its offset"):
        lw.linear("y ~ hours(t, '2026-03-29 02:30')", written(2, 1, rng.normal(size=len(HOURS))))
