"""A session is judged by the settings that it runs under, or will resume under."""

import json
import os

import pytest

from advisor.claude import started_window
from advisor.claude.sessions import running_sessions
from tests.links import link
from tests.support import START, advice_of, configure, finding, register, report_figures, work, write_json


@pytest.fixture(autouse=True)
def clients_are_alive(monkeypatch):
    """They borrow this process's id, and claim to have started before it did."""
    monkeypatch.setattr(running_sessions, "_life", lambda _: "alive")


@pytest.fixture
def set_settings(root):
    def write(values, at):
        os.utime(write_json(root / "settings.json", values), (at, at))

    return write


def start_client(writer, at):
    entry = register(writer)
    write_json(entry, json.loads(entry.read_text()) | {"startedAt": at * 1000})
    return entry


def limits(writer):
    return advice_of(writer).inputs.limits


@pytest.mark.parametrize(
    "window",
    [lambda n: {"autoCompactWindow": n}, lambda n: {"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": n}}}],
)
def test_a_running_client_keeps_its_window_until_it_is_restarted(writer, root, set_settings, window):
    set_settings(window(300_000), START - 60)
    start_client(work(writer, 160_000), START)
    started_window.remember_all(root)
    set_settings(window(200_000), writer.at)
    assert (limits(writer).compact_at, limits(writer).is_guess) == (267_000, False)
    assert not finding(writer, "auto-compact-near")

    writer.wait(60)
    start_client(writer, writer.at)
    assert (limits(writer).compact_at, limits(writer).is_guess) == (167_000, False)


def test_a_client_that_started_with_no_window_has_none_for_certain_once_one_is_set(writer, set_settings):
    start_client(work(writer, 160_000), START)
    assert not limits(writer).is_guess
    set_settings({"autoCompactWindow": 200_000}, writer.at)
    assert (limits(writer).compact_at, limits(writer).is_guess) == (367_000, True)


def test_a_window_that_may_be_newer_than_the_client_raises_no_alarm_until_it_is_confirmed(writer, set_settings):
    start_client(work(writer, 160_000), START)
    set_settings({"autoCompactWindow": 200_000}, writer.at)
    assert limits(writer).is_guess and not finding(writer, "auto-compact-near")
    report_figures(writer, used_percent=80)
    assert (limits(writer).compact_at, limits(writer).is_guess) == (167_000, False)


def test_the_autocompact_command_and_variables_apply_at_once(writer, set_settings):
    start_client(work(writer, 60_000), START)
    report_figures(writer, used_percent=15)
    assert limits(writer).compact_at == 367_000
    writer.wait(60)
    set_settings({"autoCompactWindow": 150_000}, writer.at)
    writer.command("autocompact")
    assert (limits(writer).compact_at, limits(writer).is_guess) == (117_000, False)
    set_settings({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "250000"}}, writer.at)
    assert limits(writer).compact_at == 217_000


@pytest.mark.parametrize("ending", ["exit", "silence", "restart"])
def test_an_ended_session_is_told_what_a_resume_will_do(writer, set_settings, ending):
    work(writer, 250_000)
    set_settings({"autoCompactWindow": 200_000}, writer.at)
    assert advice_of(writer).inputs.is_past_trigger
    writer.wait(90 * 86_400 if ending == "silence" else 60)
    if ending == "exit":
        writer.append({"type": "cost-state"})
    elif ending == "restart":
        start_client(writer, writer.at)
    advice = advice_of(writer)
    assert not advice.inputs.is_past_trigger and advice.inputs.limits.compact_at == 167_000
    assert not finding(writer, "auto-compact-stuck")


def test_an_earlier_processs_flag_and_variables_do_not_come_back_with_a_resume(writer):
    report_figures(work(writer, 100_000), used_percent=20, variables={"DISABLE_AUTO_COMPACT": "1"})
    assert limits(writer).is_switched_off
    writer.append({"type": "cost-state"})
    assert limits(writer).compact_at == 367_000


def test_a_session_in_a_shared_history_is_judged_by_the_folder_that_runs_it(writer, root, home):
    (root / "sessions").mkdir()
    other = home / ".claude-work"
    write_json(other / "settings.json", {"autoCompactWindow": 200_000})
    link(other / "projects", root / "projects")
    configure('claude_folders = ["~/.claude-work"]')
    entry = register(work(writer, 100_000))
    write_json(other / "sessions/1.json", json.loads(entry.read_text()))
    entry.unlink()
    assert not advice_of(writer).session.has_exited and limits(writer).compact_at == 167_000
