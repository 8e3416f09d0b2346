from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.reference import close

import leastwise as lw

DAYS, Y = [0, 1, 3, 4, 9], [1.0, 2.1, 3.9, 5.2, 10.0]
DATES = [date(2026, 3, 1) + timedelta(days) for days in DAYS]


@pytest.mark.parametrize(
    "times",
    [
        DATES,
        [str(day) for day in DATES],
        np.array(DATES, "datetime64[D]"),
        np.array(DATES, "datetime64[ns]"),
        pl.Series(DATES),
        pd.Series(pd.to_datetime(DATES)),
    ],
)
def test_times_are_days_since_the_first(times):
    fit = lw.linear("y ~ t", {"t": times, "y": Y})
    close(fit.estimates, np.polyfit(DAYS, Y, 1)[::-1])
    assert "'t' is in days since 2026-03-01" in str(fit)
    close(fit.predict({"t": [datetime(2026, 3, 3, 12)]})["fit"], [fit.estimates @ [1, 2.5]])


def test_unit_and_origin_can_be_chosen():
    fit = lw.linear("y ~ hours(t, origin='2026-02-28')", {"t": DATES, "y": Y}, where="t < '2026-03-09'")
    close(fit.estimates, np.polyfit((np.array(DAYS[:4]) + 1) * 24, Y[:4], 1)[::-1])


def test_nanoseconds_are_not_lost():
    times = np.datetime64("2026-03-01T00:00:00", "ns") + np.array(DAYS).astype("timedelta64[ns]")
    close(lw.linear("y ~ seconds(t)", {"t": times, "y": Y}).estimates[1], np.polyfit(DAYS, Y, 1)[0] * 1e9, 1e-13)


def test_durations_and_differences():
    slope = np.polyfit(DAYS, Y, 1)[0]
    data = {"d": [timedelta(days) for days in DAYS], "t": DATES, "start": [date(2026, 2, 1)] * 5, "y": Y}
    close(lw.linear("y ~ d", data).estimates[1], slope / 86400)
    close(lw.linear("y ~ I(t - start)", data).estimates, np.polyfit(np.array(DAYS) + 28, Y, 1)[::-1])


def test_zones():
    zoned = pd.Series(pd.to_datetime(DATES)).dt.tz_localize("Asia/Shanghai")
    fit = lw.linear("y ~ t", {"t": zoned, "y": Y})
    close(fit.predict({"t": [datetime(2026, 2, 28, 16, tzinfo=UTC)]})["fit"], fit.estimates[:1])
    with pytest.raises(lw.DataError, match="time zone"):
        fit.predict({"t": DATES})
    with pytest.raises(lw.DataError, match="needs a column of times"):
        fit.predict({"t": [1.5]})
