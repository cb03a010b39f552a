import shutil
from types import SimpleNamespace

import pytest

from advisor.errors import AdvisorError
from advisor.trim import trim_edits
from tests.support import advice_of, work
from tests.trimming import compaction_request


def test_a_trim_is_refused_before_it_writes_anything_unless_the_kept_rows_fit_too(writer, monkeypatch):
    choice = advice_of(work(writer, 200_000), has_plugin=True).prices.materials.trim

    def trim_with(free):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        return trim_edits.prepare(writer.path, choice, compaction_request(writer))

    # That would hold our own files, and nothing else.
    with pytest.raises(AdvisorError, match=r"The disk is nearly full: a trim needs 5 MB, and 0\.\d MB are free in "):
        trim_with(writer.path.stat().st_size)
    assert list(writer.path.parent.iterdir()) == [writer.path]
    assert trim_with(6_000_000).results
