import os
import re
import time

import pytest

from advisor import locations
from advisor.store import records
from scripts import privacy_page
from scripts.environment import ROOT


def sources():
    paths = [path for folder in ("advisor", "rules", "widgets") for path in (ROOT / folder).rglob("*.py")]
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def test_the_privacy_page_is_current():
    assert privacy_page.PAGE.read_text(encoding="utf-8") == privacy_page.text(), "Run python -m scripts.privacy_page"
    assert "`waiting-moves/`" in privacy_page.text()


def test_each_kind_has_its_own_place_and_is_used():
    assert len({kind.folder_name or kind.suffix for kind in records.KINDS}) == len(records.KINDS)
    code = "".join(sources().values())
    declared = {name for name, value in vars(records).items() if isinstance(value, records.Kind)}
    assert declared - set(re.findall(r"records\.([A-Z_]+)", code)) == set()


def test_nothing_else_names_a_part_of_the_state_folder():
    assert [name for name, text in sources().items() if "state_folder() /" in text] == ["advisor/store/records.py"]


@pytest.mark.parametrize("name", ["../../etc/passwd", "a\\b", "C:x", "\0", "é" * 500])
def test_no_name_leaves_its_folder(name):
    assert records.HINTS.save(name, {"said": 1}).parent == locations.state_folder() / "hints"
    assert records.HINTS.load(name, dict) == {"said": 1}


@pytest.mark.parametrize(("kind", "stays"), [(records.HINTS, False), (records.AUTOMATIC, True)])
def test_a_new_file_deletes_the_old_ones_of_a_kind_that_expires(kind, stays):
    old, recent = kind.save("old", 1), kind.save("recent", 2)
    for path, days in ((old, 31), (recent, 29)):
        os.utime(path, (time.time() - days * 86_400,) * 2)
    kind.save("new", 3)
    assert (old.exists(), recent.exists()) == (stays, True)


def test_a_marker_is_claimed_once():
    assert [records.STOPPED.claim("cart"), records.STOPPED.claim("cart")] == [True, False]


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=len)
def test_a_damaged_file_counts_as_absent(data):
    records.HINTS.save("cart", data)
    assert records.HINTS.load("cart", dict) is None
