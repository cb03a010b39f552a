"""An error is one line, and keeps its reason."""

import pytest

from advisor import words
from advisor.commands import status

DEEP = "/" + "/".join(["a-rather-long-folder-name"] * 60) + "/settings.json"


@pytest.mark.parametrize(
    "path", [DEEP, DEEP.replace("/", "\\"), DEEP.replace("-", " ")], ids=["posix", "win", "spaces"]
)
@pytest.mark.parametrize("width", [80, 200, 500])
def test_a_long_path_gives_way_to_the_reason(path, width):
    line = words.problem(f"Left out: {path}: Permission denied", width)
    assert len(line) <= width
    assert line.startswith("Left out: ")
    assert line.endswith("settings.json: Permission denied")


def test_a_reason_between_two_long_paths_stays():
    assert " is not valid JSON, unlike " in words.problem(f"{DEEP} is not valid JSON, unlike {DEEP}", 200)


def test_a_message_that_fits_keeps_its_whole_path_but_no_escape_code():
    assert words.problem(f"\x1b[2J{DEEP}:\ngone", 2_000) == f"{DEEP}: gone"


def test_a_command_names_the_reason_after_a_long_path(command, monkeypatch):
    def denied(_):
        raise PermissionError(13, "Permission denied", DEEP)

    monkeypatch.setattr(status, "run", denied)
    assert command("status").err.endswith("settings.json: Permission denied\n")


def test_running_out_of_memory_is_one_line(command, monkeypatch):
    monkeypatch.setattr(status, "run", lambda _: bytes(1 << 60))
    ran = command("status")
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert "Out of memory" in ran.err
