"""Which session is meant, where files move, folders are shared or linked, and clients die."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from advisor.claude.sessions import continuations, find_session, project_transcripts, running_sessions
from advisor.live.session_follower import Follower
from tests.links import link
from tests.support import register, set_written, write_json

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about /proc")
ANOTHER_CONTAINER = "linux:0123:pid:[1]"


@pytest.fixture
def begin(new_session):
    def start(name="ours", cwd=None, **options):
        writer = new_session(name, **options | ({"cwd": str(cwd)} if cwd else {}))
        writer.turn("Fix the totals.")
        return writer

    return start


@pytest.fixture
def unrelated(begin):
    """The newest session of all, which is the answer when nothing better is found."""
    os.utime(begin("unrelated", "/srv/other").path, (time.time() + 60,) * 2)


def move(writer, cwd):
    """As the client does on entering a worktree."""
    cwd.mkdir(parents=True, exist_ok=True)
    folder = writer.path.parent.with_name(project_transcripts.project_name(str(cwd)))
    folder.mkdir(exist_ok=True)
    old, writer.path, writer.cwd = writer.path, writer.path.rename(folder / writer.path.name), str(cwd)
    writer.turn("Go on.")
    return old


def leave_stub(path):
    path.write_text(json.dumps({"type": "bridge-session", "sessionId": path.stem}) + "\n")
    os.utime(path, (time.time() + 30,) * 2)


def list_client(writer, slot=1, **fields):
    path = register(writer, slot)
    return write_json(path, json.loads(path.read_text()) | fields)


def dead_pid():
    with subprocess.Popen([sys.executable, "-c", ""]) as child:
        return child.pid


def responses(command, *arguments):
    return command("report", *arguments, "--json").json["totals"]["responses"]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("stub", [False, True])
@pytest.mark.parametrize("tree", ["shop/.claude/worktrees/fix", "shop-fix"])
def test_a_session_in_a_worktree_is_found_from_either_folder(begin, root, project, unrelated, tree, stub, live):
    os.utime(begin("older").path, (1e9, 1e9))
    ours, tree = begin(), project.parent / tree
    (project / ".git/worktrees/fix").mkdir(parents=True)
    (project / ".git/worktrees/fix/gitdir").write_text(f"{tree}/.git\n")
    old = move(ours, tree)
    if stub:
        leave_stub(old)
    if live:
        register(ours)
    assert (
        find_session.active(root, project)
        == find_session.active(root, tree)
        == find_session.named(root, "our")
        == ours.path
    )


def test_a_session_that_began_in_a_worktree_is_not_the_main_folders(begin, root, project):
    ours = begin()
    os.utime(ours.path, (1e9, 1e9))
    begin("theirs", project / ".claude/worktrees/fix")
    assert find_session.active(root, project) == ours.path


def test_a_renamed_project_is_found_under_both_names(begin, root, project, unrelated, command):
    ours, renamed = begin(), project.with_name("store")
    renamed.mkdir()
    folder = ours.path.parent.rename(root / "projects" / project_transcripts.project_name(str(renamed)))
    assert find_session.active(root, renamed) == find_session.active(root, project) == folder / ours.path.name
    assert responses(command, renamed) == 1


def test_a_stub_beats_nothing_real(begin, root, project):
    ours = begin()
    leave_stub(ours.path.with_name("orphan.jsonl"))
    assert find_session.active(root, project) == find_session.elsewhere(root, project.parent) == ours.path


def test_of_two_copies_the_one_that_goes_further_wins(begin, root, project):
    ours = begin()
    early = ours.path.read_bytes()
    move(ours, project.with_name("store")).write_bytes(early)
    assert find_session.named(root, "ours") == ours.path


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("stub", [False, True])
@pytest.mark.parametrize("chosen", [False, True])
def test_the_follower_goes_with_a_file_that_moves(begin, root, project, chosen, stub, live):
    sibling, ours = begin("sibling"), begin()
    os.utime(sibling.path, (1e9, 1e9))
    follower = Follower(root, project, ours.path if chosen else None)
    if live:
        register(ours)
    follower.update(running_sessions.running(root))
    old = move(ours, project / ".claude/worktrees/fix")
    sibling.turn("Still here.")
    if stub:
        leave_stub(old)
    if live:
        register(ours)
        register(sibling, 2)
    follower.update(running_sessions.running(root))
    assert follower.path == ours.path


def test_linked_folders_count_once_and_loops_end(begin, root, home, project, command):
    ours = begin()
    folder = ours.path.parent
    synced = folder.rename(home / "synced")
    link(folder, synced)
    link(folder.with_name("alias"), synced)
    link(synced / "loop", root / "projects")
    link(synced / "above", home)
    link(synced / "broken", home / "gone")
    (home / "notes.jsonl").write_text("not a transcript\n")
    report = command("report", "--json").json
    assert (report["totals"]["responses"], report["totals"]["sessions"], report["problems"]) == (1, 1, [])
    assert responses(command, project) == 1
    assert len(project_transcripts.transcripts(*project_transcripts.all_projects(root))) == 1
    assert find_session.named(root, "our").samefile(ours.path)


def test_two_projects_in_one_transcript_folder_stay_two(begin, root, project, command):
    shop, blog, empty = (project / name for name in ("商城", "博客", "空的"))
    for folder in (shop, blog, empty):
        folder.mkdir()
    first, second = begin("shop", shop), begin("blog", blog)
    second.turn("And more.")
    assert first.path.parent == second.path.parent
    assert [find_session.of_folder(root, each) for each in (shop, blog, empty)] == [first.path, second.path, None]
    assert [responses(command, each) for each in (shop, blog, empty)] == [1, 2, 0]
    assert len(command("report", "--json").json["by_project"]) == 2


def test_a_clear_in_a_namesake_project_is_not_followed(begin, new_session, root, project):
    ours = begin(cwd=project / "a_b")
    register(ours)
    fresh = new_session("fresh", ours.at + 1, cwd=str(project / "a.b"))
    fresh.command("clear")
    set_written(ours, fresh)
    assert find_session.active(root, project / "a_b") == ours.path


def test_a_projects_report_includes_a_session_that_moved(begin, project, command):
    move(begin(), project / ".claude/worktrees/fix")
    assert responses(command, project) == 2


def test_a_drive_letters_case_makes_no_second_project(begin, root, command):
    upper, lower = begin("upper", "C:\\code\\shop"), begin("lower", "c:\\code\\shop")
    assert [each["responses"] for each in command("report", "--json").json["by_project"]] == [2]
    found = project_transcripts.transcripts(*project_transcripts.project_folders(root, upper.cwd))
    assert sorted(path.name for _, path in found) == [lower.path.name, upper.path.name]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("C:\\Code\\shop\\", "c:/code/shop", True),
        ("/srv/cafe\u0301/", "/srv/café", True),
        ("/srv/a_b", "/srv/a.b", False),
        ("/srv/Shop", "/srv/shop", False),
    ],
)
def test_a_projects_key(one, other, same):
    assert (project_transcripts.project_key(one) == project_transcripts.project_key(other)) == same


def test_a_link_to_a_project_is_that_project(project, home):
    link(home / "short", project)
    assert project_transcripts.same_project(str(home / "short"), str(project))
    assert not project_transcripts.same_project("", "") and not project_transcripts.same_project("a\0", str(project))


@on_linux
def test_a_reused_pid_is_not_a_live_client(begin, root):
    ticks = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    ours = begin()
    list_client(ours, procStart=ticks, startedAt=1_798_200_000_500, status="waiting", waitingFor="dialog open")
    (client,) = running_sessions.running(root)
    assert (client.started_at, client.waiting_for) == (1_798_200_000.5, "dialog open")
    assert not running_sessions.has_exited(root, "ours")
    list_client(ours, procStart="1")
    assert (running_sessions.running(root), running_sessions.has_exited(root, "ours")) == ([], True)


@pytest.mark.parametrize(("started", "count"), [(1e9, 0), (4e9, 1)])
def test_elsewhere_a_process_younger_than_its_entry_is_another(begin, root, monkeypatch, started, count):
    list_client(begin(), startedAt=started * 1000)
    monkeypatch.setattr(running_sessions, "_life_on_linux", running_sessions._life_by_start_time)
    assert len(running_sessions.running(root)) == count


def test_an_exit_is_claimed_only_on_evidence(begin, root):
    ours = begin()
    assert not running_sessions.has_exited(root, "ours")
    list_client(ours, 1, pid=dead_pid())
    assert running_sessions.has_exited(root, "ours") and not running_sessions.has_exited(root, "another")
    for other in ({}, {"pidDomain": ANOTHER_CONTAINER, "updatedAt": 1e12}):
        list_client(ours, 2, **other)
        assert not running_sessions.has_exited(root, "ours")


@pytest.mark.parametrize(("age", "status", "count"), [(60, "idle", 1), (9e4, "idle", 0), (9e4, "busy", 1)])
def test_a_client_in_another_container_counts_while_it_shows_life(begin, root, age, status, count):
    list_client(begin(), pidDomain=ANOTHER_CONTAINER, status=status, updatedAt=(time.time() - age) * 1000)
    assert len(running_sessions.running(root)) == count


def test_a_rebuilt_container_pins_nothing(begin, root, project):
    old = begin("old")
    os.utime(old.path, (time.time() - 60,) * 2)
    list_client(old, pidDomain=ANOTHER_CONTAINER)
    follower = Follower(root, project)
    follower.update(running_sessions.running(root))
    assert follower.path == old.path
    new = begin("new")
    assert find_session.active(root, project) == new.path
    register(new, 2)
    follower.update(running_sessions.running(root))
    assert follower.path == new.path


def test_a_folder_is_not_listed_again_for_each_live_client(begin, root, project, monkeypatch):
    writers = [begin(f"session-{number}") for number in range(12)]
    for slot, writer in enumerate(writers):
        register(writer, slot)
        os.utime(writer.path, (1e9 + slot * 60,) * 2)
    folder, listed, scandir = writers[0].path.parent, [], os.scandir
    os.utime(folder, (1.1e9, 1.1e9))
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(Path(path)) or scandir(path))
    assert find_session.active(root, project) == writers[-1].path
    assert listed.count(folder) == 1


def test_a_copied_history_is_read_from_its_folder(begin, root, home, command):
    begin()
    assert responses(command, shutil.copytree(root, home / "backup")) == 1


def test_a_client_that_an_undo_took_back_past_a_clear_is_found_there(writer, new_session, root):
    writer.turn("Begin.")
    register(writer)
    cleared = new_session("cleared", at=writer.at + 1)
    cleared.command("clear")
    set_written(writer, cleared)
    live = running_sessions.running(root)
    assert find_session.of_client(root, live[0], live) == cleared.path
    continuations.note_undo("cleared", writer.path.stem, cleared.at)
    assert find_session.of_client(root, live[0], live) == writer.path
