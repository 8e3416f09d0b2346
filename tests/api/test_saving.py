import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import edits, kinds
from support.reference import close

import leastwise as lw
from leastwise.fit.saving.model_file import checksum

DATA = {
    "t": [1_700_000_000 + 60 * step for step in range(12)],
    "g": list("abc") * 4,
    "y": [2.1, 3.4, 1.9, 2.8, None, 2.6, 3.9, 5.8, 3.1, 4.4, 7.7, 4.9],
    "w": [1, 2, 1, 0.5, 1, 1, 3, 1, 1, 2, 1, 1],
}
VERSION_1 = Path(__file__).with_name("version_1")


@pytest.fixture
def fit():
    return lw.linear("log(y) ~ poly(t, 2) + g", DATA, weights="w", exclude=[1])


@pytest.fixture
def saved(fit, tmp_path):
    fit.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_loaded_fit_is_the_same_to_the_last_bit(fit, saved):
    for copy in (lw.load(saved), pickle.loads(pickle.dumps(fit))):
        assert copy.predict(DATA).equals(fit.predict(DATA))
        assert (copy.to_dict(), str(copy), copy.findings) == (fit.to_dict(), str(fit), fit.findings)
        assert copy.test("t = 0, g[b] = 1").f == fit.test("t = 0, g[b] = 1").f
        assert copy.anova(3).equals(fit.anova(3))


def test_version_1_still_opens(fit):
    old = lw.load(VERSION_1 / "linear_with_categories.json")
    close(old.predict(DATA).to_numpy(), fit.predict(DATA).to_numpy(), 1e-14)
    close(old.residuals(DATA), fit.residuals(), 1e-13)
    assert str(old) == str(fit)


@pytest.mark.parametrize("name", [*kinds.FITS, *kinds.GROUPS, "accumulator"])
def test_every_kind_of_version_1_opens_whole(name):
    path = VERSION_1 / f"{name}.json"
    assert json.loads(path.read_text())["format_version"] == 1
    old, new = lw.load(path), (kinds.FITS | kinds.GROUPS | kinds.OTHERS)[name](kinds.DATA)
    if name == "accumulator":
        old, new = old.update(kinds.DATA).fit(), new.update(kinds.DATA).fit()
    assert (type(old), old.formula, old.terms) == (type(new), new.formula, new.terms)
    assert [one.code for one in old.findings] == [one.code for one in new.findings]
    close(old.predict(kinds.DATA).to_numpy(), new.predict(kinds.DATA).to_numpy(), 1e-8)
    limits = ["estimate", "conf_low", "conf_high"]
    close(old.coefficients[limits].to_numpy(), new.coefficients[limits].to_numpy(), 1e-8)


@pytest.mark.parametrize("path", sorted(VERSION_1.iterdir()), ids=lambda path: path.stem)
def test_saving_again_changes_no_value(path, tmp_path):
    def assert_kept(old, new):
        """Keys have been added since these files were written."""
        if not isinstance(old, dict):
            assert new == old
            return
        for key, value in old.items():
            assert_kept(value, new[key])

    lw.load(path).save(tmp_path / "again.json")
    old, new = (json.loads(file.read_text())["model"] for file in (path, tmp_path / "again.json"))
    assert_kept(old, new)


def test_rows_must_be_given_again(fit, saved):
    loaded = lw.load(saved)
    assert loaded.residuals(data=DATA).tolist() == fit.residuals().tolist()
    with pytest.raises(lw.UnavailableError, match="data="):
        loaded.residuals()
    with pytest.raises(lw.DataError, match="not the data"):
        loaded.residuals(data=DATA | {"w": [1] * 12})


def test_array_options_must_be_given_again(tmp_path):
    fit = lw.linear("y ~ t", DATA, weights=DATA["w"])
    fit.save(tmp_path / "model.json")
    loaded = lw.load(tmp_path / "model.json")
    assert loaded.with_data(DATA, weights=DATA["w"]).fitted().tolist() == fit.fitted().tolist()
    with pytest.raises(lw.OptionError, match="arrays: weights"):
        loaded.fitted(DATA)


def test_undefined_values_survive(tmp_path):
    fit = lw.linear(x=[[1, 2], [2, 4]], y=[1, 3])
    fit.save(tmp_path / "model.json")
    assert lw.load(tmp_path / "model.json").to_dict() == fit.to_dict()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "[]", "not a saved model"),
        (lambda text: text.replace('"level": 0.95', '"level": 0.96'), "checksum"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "newer leastwise"),
    ],
)
def test_damage_is_named(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(lw.ModelFileError, match=message):
        lw.load(saved)


def test_parts_that_do_not_fit_are_refused_despite_a_checksum(saved):
    original = saved.read_text()
    for key in json.loads(original)["model"].keys() - {"formula"}:
        content = json.loads(original)
        content["model"][key] = [[1]]
        content["checksum"] = checksum({part: content[part] for part in ("summary", "model")})
        saved.write_text(json.dumps(content))
        with pytest.raises(lw.ModelFileError, match="do not fit"):
            lw.load(saved)


@pytest.mark.parametrize("path", sorted(VERSION_1.iterdir()), ids=lambda path: path.stem)
def test_an_edited_file_is_refused_on_opening_or_works(path, tmp_path, rng):
    """A sample of the edits; with LEASTWISE_ALL_EDITS set, all of them, which takes a quarter of an hour."""
    content = json.loads(path.read_text())
    possible = edits.edits(content)
    count = len(possible) if os.environ.get("LEASTWISE_ALL_EDITS") else 30
    for index in rng.permutation(len(possible))[:count]:
        edits.write_edited(content, *possible[index], tmp_path / "edited.json")
        assert edits.failures(tmp_path / "edited.json") == {}, possible[index]


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("linear", ("solution", "response_exponent"), 10**10),
        ("linear", ("solution", "response_exponent"), 2000),
        ("linear", ("solution", "squares", 2), 0),
        ("linear", ("solution", "remainders", 0, 0, 0), 3),
        ("linear", ("sums", "n"), 1),
        ("linear", ("spread", "sigma"), -1),
        ("linear", ("spread", "root"), []),
        ("linear", ("rescale", 0, 0), 0),
        ("linear", ("moments", "gram", 0, 0, 1), 1e10),
        ("huber", ("inverse",), "x"),
        ("curve", ("theta", 0), "nan"),
        ("curve", ("influences", 0, 0), 2000),
        ("linearised", ("variables", 1, "expression"), "x"),
        ("deming", ("ranges", 0, 0), 2000),
        ("theil_sen", ("line", "draws"), None),
        ("linear_groups", ("groups", "counts", 0), 0),
        ("linear_groups", ("keys", 0, "values", 0), "b"),
        ("curve_groups", ("variables",), []),
        ("accumulator", ("orders",), []),
    ],
)
def test_values_out_of_range_are_refused_despite_a_checksum(name, place, value, tmp_path):
    edits.write_edited(json.loads((VERSION_1 / f"{name}.json").read_text()), place, value, tmp_path / "edited.json")
    with pytest.raises(lw.ModelFileError, match="do not fit"):
        lw.load(tmp_path / "edited.json")


def test_a_failed_save_leaves_the_old_file(fit, saved, monkeypatch):
    before = saved.read_bytes()

    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(lw.LeastwiseError, match="No space"):
        fit.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_the_input_is_never_overwritten(csv):
    path = csv("x,y\n1,2\n2,3\n3,5\n")
    with pytest.raises(lw.OptionError, match="is an input"):
        lw.linear("y ~ x", path).save(path.parent / "." / path.name)


def test_a_fit_cannot_be_changed(fit):
    with pytest.raises(AttributeError):
        fit.terms = ()
    for array in (fit.estimates, fit.std_errors, fit.p_values, fit.covariance):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = np.pi
