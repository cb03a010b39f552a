"""Ended sessions with the price of going back, and sessions under several Claude folders."""

import os
import shlex
import subprocess
import time

import pytest

from advisor.claude.sessions import continuations
from advisor.demo.writer import Writer
from advisor.history import library
from advisor.setup import plugin_files
from tests.support import configure, grow, work, write_json

DAY = 86_400


def listed(command, *arguments):
    return {each["session"]["id"]: each for each in command("sessions", "--json", *arguments).json["sessions"]}


def test_only_sessions_that_ended_since_then_are_added_to_the_live_ones(new_session, live, command):
    live("running")
    grow(new_session("yesterday", at=time.time() - DAY), 60_000)
    grow(new_session("last-week", at=time.time() - 7 * DAY), 60_000)
    new_session("empty")
    assert list(listed(command)) == ["running"]
    sessions = listed(command, "--since", "2d")
    assert list(sessions) == ["running", "yesterday"]
    assert sessions["running"]["ended_at"] is None
    assert (
        sessions["yesterday"]["resume_usd"] == command("status", "yesterday", "--json").json["moves"]["continue"]["usd"]
    )


def test_a_large_cold_session_has_a_cheaper_way_back_and_a_small_one_is_just_resumed(new_session, root, command):
    work(new_session("large", at=time.time() - DAY), 400_000, step=20_000)
    new_session("small", at=time.time() - DAY).turn("Hello.")
    (root / "sessions").mkdir()
    plugin_files.install(root, plugin_files.Installation(["session-advisor"]))
    sessions = listed(command, "--since", "2d")
    way_back = sessions["large"]["way_back"]
    assert way_back["usd"] < sessions["large"]["resume_usd"] / 2
    assert way_back["then_type"] == f"/advise {way_back['move']}"
    assert (sessions["small"]["way_back"]["move"], sessions["small"]["way_back"]["then_type"]) == ("continue", None)
    assert way_back["command"] in command("sessions", "--since", "2d").out


@pytest.mark.skipif(os.name == "nt", reason="the command is for PowerShell there")
def test_the_command_opens_the_session_in_its_folder_and_under_its_account(home, tmp_path, command):
    folder = tmp_path / "it's $(a) shop"
    folder.mkdir()
    Writer(home / "work/projects/shop/cart.jsonl", time.time() - DAY, cwd=str(folder)).turn("Hello.")
    configure('claude_folders = ["~/work"]')
    copied = listed(command, "--since", "2d")["cart"]["way_back"]["command"]
    stand_in = tmp_path / "bin/claude"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$PWD|$CLAUDE_CONFIG_DIR|$*"\n')
    stand_in.chmod(0o700)
    script = f"PATH={shlex.quote(str(stand_in.parent))}; {copied}"
    ran = subprocess.run(["/bin/sh", "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == f"{folder}|{home / 'work'}|--resume cart"


def test_the_board_has_the_running_sessions_of_every_listed_folder_once(home, live, command):
    live("personal")
    other = grow(Writer(home / "work/projects/shop/job.jsonl", time.time() - 900), 60_000)
    write_json(home / "work/sessions/1.json", {"pid": os.getpid(), "sessionId": "job", "cwd": other.cwd})
    configure('claude_folders = ["~/work", "work", "~/.claude", "~/gone"]')
    result = command("sessions", "--json").json
    assert sorted(each["session"]["id"] for each in result["sessions"]) == ["job", "personal"]
    assert len(result["problems"]) == 1


@pytest.mark.skipif(os.name == "nt", reason="a link needs a privilege there")
def test_two_folders_that_link_to_one_history_count_each_session_once(home, root, project, new_session, command):
    for name in ("ended", "running"):
        writer = grow(new_session(name, at=time.time() - 3_000), 60_000)
    scopes = ([], [project], ["ended"])
    alone = [command("report", *scope, "--json").json for scope in scopes]
    write_json(home / "work/sessions/1.json", {"pid": os.getpid(), "sessionId": "running", "cwd": writer.cwd})
    (home / "work/projects").symlink_to(root / "projects")
    configure('claude_folders = ["~/work"]')
    sessions = command("sessions", "--since", "1d", "--json").json["sessions"]
    assert [(each["session"]["id"], each["ended_at"] is None) for each in sessions] == [
        ("running", True),
        ("ended", False),
    ]
    assert [command("report", *scope, "--json").json for scope in scopes] == alone


@pytest.mark.parametrize("has_plugin", [False, True])
@pytest.mark.parametrize("tokens", [50_000, 150_000, 350_000])
def test_an_ended_session_gets_the_move_and_price_that_status_gives(new_session, root, command, has_plugin, tokens):
    work(new_session("ended", at=time.time() - DAY), tokens, step=20_000)
    (root / "sessions").mkdir()
    if has_plugin:
        plugin_files.install(root, plugin_files.Installation(["session-advisor"]))
    status = command("status", "ended", "--json").json
    move = status["recommendation"]["move"]
    way_back = listed(command, "--since", "2d")["ended"]["way_back"]
    assert (way_back["move"], way_back["usd"]) == (move, status["moves"][move]["usd"])


def test_a_teammates_file_and_a_session_that_an_undo_set_aside_are_not_offered(new_session, command):
    for name in ("restored", "set-aside"):
        new_session(name, at=time.time() - DAY).turn("Hello.")
    continuations.note_undo("set-aside", "restored", time.time())
    teammate = new_session("teammate", at=time.time() - DAY)
    teammate.turn("Check the exports.")
    teammate.path.write_text(teammate.path.read_text().replace('"cwd":', '"teamName":"a","agentName":"b","cwd":'))
    assert list(listed(command, "--since", "2d")) == ["restored"]


def test_workers_give_the_same_list(new_session, command, monkeypatch):
    for number in range(3):
        work(new_session(f"ended-{number}", at=time.time() - DAY + number), 100_000, step=20_000)
    new_session("broken").path.write_text("no transcript\n")
    alone = command("sessions", "--since", "2d", "--json").json
    monkeypatch.setattr(library, "_LONG_READ_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert command("sessions", "--since", "2d", "--json").json == alone
    assert (len(alone["sessions"]), len(alone["problems"])) == (3, 1)


def test_a_session_that_moved_is_listed_once_by_its_fullest_copy(new_session, root, command):
    moved = new_session("moved", at=time.time() - DAY)
    moved.turn("Hello.")
    older = moved.path.read_bytes()
    moved.turn("Now in the worktree.")
    (root / "projects/old-place").mkdir()
    (root / "projects/old-place/moved.jsonl").write_bytes(older)
    (only,) = command("sessions", "--since", "2d", "--json").json["sessions"]
    assert only["session"]["path"] == str(moved.path)
