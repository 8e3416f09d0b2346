"""The registry names each kind once, and imports none until it is needed."""

import pkgutil
import subprocess
import sys
from collections import Counter

import pytest

import leastwise as lw
from leastwise import models
from leastwise.fit import registry


def test_every_folder_is_registered():
    folders = [module.name for module in pkgutil.iter_modules(models.__path__)]
    assert sorted(kind.folder for kind in registry.KINDS) == sorted(folders)


@pytest.mark.parametrize("kind", registry.KINDS, ids=lambda kind: kind.folder)
def test_a_kind_has_what_it_declares(kind):
    assert set(kind.codecs()) == set(kind.saved_as)
    assert {method.function for method in kind.methods.values()} <= set(kind.functions) <= set(lw.__all__)
    assert {registry.function(name).__module__.split(".")[2] for name in kind.functions} == {kind.folder}


def test_no_name_belongs_to_two_kinds():
    for names_of in (lambda kind: kind.functions, lambda kind: kind.saved_as, registry.Kind.wordings):
        assert set(Counter(name for kind in registry.KINDS for name in names_of(kind)).values()) == {1}


def test_opening_a_file_imports_only_its_own_kind(tmp_path):
    lw.huber(x=range(7), y=[0.1, 0.9, 2.1, 3.0, 3.9, 5.1, 5.9]).save(tmp_path / "fit.json")
    code = "import sys, leastwise; leastwise.load(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "fit.json"], capture_output=True, text=True, check=True
    )
    assert {name.split(".")[2] for name in run.stdout.split() if name.startswith("leastwise.models.")} == {"robust"}
