"""A saved accumulator keeps its origin of time across a clock change."""

from datetime import datetime

import numpy as np
from support.reference import close

import leastwise as lw


def test_later_batches_do_not_move_a_typed_origin(tmp_path):
    winter = [datetime.fromisoformat(f"2026-03-{day} 00:00+01:00") for day in (27, 28)]
    summer = [datetime.fromisoformat(f"2026-03-{day} 00:00+02:00") for day in (30, 31)]
    lw.Accumulator("y ~ hours(t, '2026-03-27')").update({"t": winter, "y": [1, 2]}).save(tmp_path / "so_far.json")
    fit = lw.load(tmp_path / "so_far.json").update({"t": summer, "y": [4, 6]}).fit()
    close(fit.estimates, np.polyfit([0, 24, 71, 95], [1, 2, 4, 6], 1)[::-1])
