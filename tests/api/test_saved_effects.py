"""A saved fit remembers how its formula grouped and ordered the rows of an ANOVA."""

import json

import leastwise as lw


def test_effects_are_saved(rng, tmp_path):
    data = dict(zip("xzwy", rng.normal(size=(4, 30)), strict=True))
    lw.linear("y ~ z*w + poly(x, 2)", data).save(path := tmp_path / "model.json")
    lw.load(path).save(again := tmp_path / "again.json")
    effects = json.loads(again.read_text())["model"]["effects"]
    assert [effect["terms"] for effect in effects] == [["z"], ["w"], ["x", "x^2"], ["z:w"]]
