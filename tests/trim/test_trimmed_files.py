"""The clean-up of trimmed text errs towards keeping it."""

from pathlib import Path

import pytest

from advisor.trim import trimmed_files
from tests.links import link


@pytest.fixture
def orphan(writer):
    """Moved text whose own transcript has gone."""
    path = trimmed_files.save(writer.path, "Old output")
    writer.path.unlink()
    return path


def deny(monkeypatch, method, denied):
    """Stands in for a mode that forbids reading, which binds neither root nor Windows."""
    real = getattr(Path, method)

    def guarded(path, *arguments, **options):
        if path == denied:
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, method, guarded)


@pytest.mark.parametrize("what", ["transcript", "folder"])
def test_nothing_goes_while_a_transcript_cannot_be_read(orphan, new_session, root, monkeypatch, what):
    other = new_session("other", cwd="/elsewhere")
    other.turn("Hello.")
    with monkeypatch.context() as patch:
        if what == "transcript":
            deny(patch, "open", other.path)
        else:
            deny(patch, "iterdir", other.path.parent)
        trimmed_files.delete_unused(root / "projects")
    assert orphan.exists()
    trimmed_files.delete_unused(root / "projects")
    assert not orphan.parents[1].exists()


def test_a_file_of_the_users_stays(orphan, root):
    notes = orphan.with_name("notes.txt")
    notes.write_text("mine")
    trimmed_files.delete_unused(root / "projects")
    assert list(orphan.parent.iterdir()) == [notes]


def test_a_linked_folder_of_the_users_stays(writer, root, home):
    (home / "videos/holiday").mkdir(parents=True)
    (home / "videos/holiday/beach.mp4").write_text("mine")
    link(writer.path.with_name("trimmed"), home / "videos")
    trimmed_files.delete_unused(root / "projects")
    assert (home / "videos/holiday/beach.mp4").exists()
