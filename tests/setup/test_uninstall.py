"""`uninstall` takes back what is ours, never touches what is not, and names what stays."""

import json
import subprocess
import sys
from typing import get_args

import pytest

from advisor import locations
from advisor.session.checkpoints import checkpoint
from advisor.store import files, records
from advisor.trim import trimmed_files
from tests.links import link
from tests.support import configure, load_setup, write_json


@pytest.fixture
def folder(root, project):
    return root / "skills/session-advisor"


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("record", ["whole", "early", "damaged"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_the_users_files_in_the_plugins_folder_stay(command, folder, home, is_linked, record):
    if is_linked:
        (home / "dotfiles").mkdir()
        folder.parent.mkdir(parents=True)
        link(folder, home / "dotfiles")
    command("install", "--yes", "--plugin")
    mine = ["NOTES.md", "hooks/mine.ts", "work/plan.txt"]
    for name in mine:
        files.write(folder / name, b"mine")
    if record != "whole":
        write_json(folder / "installation.json", {"program": ["session-advisor"]} if record == "early" else "damaged")

    assert command("uninstall", "--yes").status == 0
    assert files_in(folder) == mine
    assert folder.is_symlink() == is_linked
    assert command("install", "--yes", "--plugin").status == 0


def test_a_link_inside_the_plugins_folder_is_not_emptied(command, folder, home):
    command("install", "--yes", "--plugin")
    link(folder / "hooks", (folder / "hooks").rename(home / "my-hooks"))
    files.write(home / "my-hooks/mine.sh", b"mine")
    command("uninstall", "--yes")
    assert files_in(home / "my-hooks") == ["mine.sh"]


def test_a_record_cannot_name_a_file_outside_the_folder(command, folder, root):
    command("install", "--yes", "--plugin")
    mine = write_json(root / "skills/mine.json", "mine")
    write_json(folder / "installation.json", {"program": ["x"], "files": ["../mine.json", str(mine)]})
    command("uninstall", "--yes")
    assert mine.exists()


def test_only_our_checkpoints_go(command, project):
    for name in (*(f"0a1b2c3d{variant}" for variant in get_args(checkpoint.Variant)), "model-epoch-9.pt"):
        files.write(records.CHECKPOINTS.folder() / name, b"data")
    command("uninstall", "--yes")
    assert files_in(records.CHECKPOINTS.folder()) == ["model-epoch-9.pt"]


def test_trimmed_text_goes_unless_a_transcript_needs_it(command, new_session):
    kept, gone = new_session("kept"), new_session("gone")
    needed = trimmed_files.save(kept.path, "Old output")
    unneeded = trimmed_files.save(gone.path, "Older output")
    gone.path.unlink()
    out = command("uninstall", "--yes").out
    assert (needed.exists(), unneeded.parent.exists()) == (True, False)
    assert "unmasked" in out
    assert str(needed.parent) in out


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for sh")
def test_the_printed_commands_delete_all_that_stays_and_nothing_else(command, new_session, home, root):
    writer = new_session(cwd="/it's a shop")
    configure("theme = 'nord'")
    write_json(root / "settings.json", {"model": "opus"})
    files.write(locations.state_folder() / "mine.txt", b"mine")
    before = files_in(home)
    command("install", "--yes", "--plugin")
    trimmed_files.save(writer.path, "Old output")
    records.HOOK_LOG.save("hooks", b"It failed.")

    for line in command("uninstall", "--yes").out.splitlines():
        if line.strip().startswith("rm "):
            subprocess.run(line, shell=True, check=True)
    assert files_in(home) == [name for name in before if name != "config.toml"]


@pytest.mark.parametrize(("answers", "stays"), [("y\ny\n", False), ("y\nn\n", True)])
def test_it_offers_to_take_back_what_tune_set(command, root, project, answers, stays):
    settings = write_json(root / "settings.json", {"model": "opus"})
    original = settings.read_bytes()
    command("tune", "--apply", "window-200k+keep-warm", "--yes")
    command("install", "--yes")

    ran = command("uninstall", stdin=answers)
    assert "what `tune` set (window-200k+keep-warm)" in ran.err
    assert load_setup().config.away.automatic == stays
    if stays:
        assert json.loads(settings.read_bytes()) == {"model": "opus", "autoCompactWindow": 200_000}
        command("tune", "--undo", "--yes")
    assert json.loads(settings.read_bytes()) == json.loads(original)
    assert stays or settings.read_bytes() == original


def test_a_project_leaves_what_tune_set_for_all(command, project):
    command("tune", "--apply", "keep-warm", "--yes")
    command("install", "--yes", "--scope", "local")
    command("uninstall", "--yes", "--scope", "local")
    assert load_setup().config.away.automatic


def test_no_empty_folder_of_ours_stays(command, project, root, home, monkeypatch):
    monkeypatch.setenv("SESSION_ADVISOR_CONFIG", str(home / ".config/session-advisor/config.toml"))
    command("install", "--auto")
    command("uninstall", "--yes")
    assert [*root.iterdir(), *(home / ".config").iterdir()] == []
