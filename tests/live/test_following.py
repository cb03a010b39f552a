"""The monitor, stepped by hand: which session it follows, and what it survives."""

import errno
import os
import queue
import shutil
import threading
import time

import pytest
from watchdog.observers.api import BaseObserver

from advisor import locations
from advisor.advice import user_choices
from advisor.live.file_events import Wakeups
from advisor.live.monitor import Monitor
from advisor.moves.compact import COMPACT
from advisor.store import records
from tests.support import (
    Driver,
    advice_of,
    configure,
    grow,
    load_setup,
    register,
    report_figures,
    set_written,
)


def say_of_turn(app, done=False, wrong_path=False):
    session = app.monitor.state.advice.session
    app.monitor.say(lambda: user_choices.say_of_turn(session.id, session.prompt_id, done, wrong_path, None))


def test_it_waits_for_a_session_and_then_attaches(new_session):
    app = Driver()
    assert app.step().advice is None
    writer = new_session()
    writer.turn("Begin.")
    register(writer)
    assert app.step(writer).advice.session.id == "first-session"


def test_this_folders_session_comes_before_a_newer_one_elsewhere(new_session):
    ours, other = new_session("ours"), new_session("other", cwd="/home/dev/billing")
    for slot, writer in enumerate((ours, other)):
        writer.turn("Begin.")
        register(writer, slot)
    assert Driver().step().advice.session.id == "ours"


def test_a_siblings_work_does_not_draw_it_away(new_session):
    ours = grow(new_session("ours"), 40_000)
    register(ours, 1)
    app = Driver()
    app.step(ours)
    sibling = grow(new_session("sibling", ours.at + 60), 80_000)
    register(sibling, 2)
    assert app.step(sibling).advice.session.id == "ours"
    (locations.claude_root() / "sessions/1.json").unlink()
    assert app.step(sibling).advice.session.id == "ours"


@pytest.mark.parametrize("chosen", [False, True])
def test_it_follows_its_terminal_through_branch_and_resume(new_session, chosen):
    old, ours = grow(new_session("old"), 60_000), grow(new_session("ours"), 40_000)
    register(ours)
    app = Driver(ours.path if chosen else None)
    app.step(ours)
    register(grow(new_session("branch", ours.at), 50_000))
    assert app.step().advice.session.id == "branch"
    register(old)
    assert app.step().advice.session.id == "old"


@pytest.mark.parametrize(("cleared", "followed"), [("ours", "fresh"), ("sibling", "ours")])
def test_a_clear_is_followed_only_in_its_own_terminal(new_session, cleared, followed):
    """Where the registry keeps the old id after /clear, the files' times have to tell."""
    writers = {name: grow(new_session(name), 40_000) for name in ("ours", "sibling")}
    for slot, writer in enumerate(writers.values()):
        register(writer, slot)
    app = Driver(writers["ours"].path)
    app.step()
    writers[cleared].wait(600)
    fresh = new_session("fresh", writers[cleared].at + 1)
    fresh.command("clear")
    set_written(fresh, *writers.values())
    assert app.step(fresh).advice.session.id == followed


def test_a_new_client_here_takes_over_from_one_that_ended(new_session):
    entry = register(grow(new_session("ended"), 40_000), 1)
    app = Driver()
    app.step()
    entry.unlink()
    register(grow(new_session("next"), 50_000), 2)
    assert app.step().advice.session.id == "next"


def test_a_first_read_shows_its_progress_and_no_advice_until_it_is_whole(writer):
    grow(writer, 900_000).read("large.log", 200_000)
    writer.reply()
    app = Driver(writer.path, writer.at)
    shares = []
    while app.monitor.state.advice is None:
        shares.append(app.monitor.state.loading)
        app.monitor.step()
    assert shares == sorted(shares) and shares[0] < 0.2 and 0.5 < shares[-1] < 1
    assert app.monitor.state.loading is None
    assert app.monitor.state.advice.spend == advice_of(writer).spend


def test_a_small_session_has_advice_in_the_first_frame(writer):
    first = Driver(grow(writer, 60_000).path, writer.at).monitor.state
    assert first.loading is None
    assert first.advice.spend == advice_of(writer).spend


def test_leaving_in_mid_read_teaches_later_sessions_nothing(writer, new_session):
    app = Driver(grow(writer, 990_000).path, writer.at)
    app.monitor.step()
    assert app.monitor.state.loading is not None
    app.monitor.follow(grow(new_session("other"), 40_000).path)
    app.step()
    assert not records.LESSONS.file("all").exists()


def test_a_transcript_replaced_by_a_large_one_loses_its_advice_until_that_is_read(writer, new_session):
    app = Driver(grow(writer, 60_000).path)
    app.step(writer)
    large = grow(new_session("large"), 900_000)
    large.path.replace(writer.path)
    app.monitor.step()
    assert app.monitor.state.advice is None and app.monitor.state.loading is not None
    assert app.step(large).advice.inputs.context == large.context


def test_the_clock_alone_moves_the_cache_even_backwards(writer):
    grow(writer, 200_000)
    app, states = Driver(writer.path), []
    for seconds in (10, 3_100, 9 * 3_600, 10, -3_600):
        app.now = writer.at + seconds
        states.append(app.step().advice.inputs.cache.state)
    assert states == ["warm", "expiring", "cold", "warm", "unknown"]


def test_a_vanished_transcript_is_named_and_picked_up_again(writer, tmp_path):
    grow(writer, 60_000)
    app = Driver(writer.path)
    before = app.step(writer).advice.spend.measured_usd
    shutil.move(writer.path, tmp_path / "away")
    app.now += 4_000
    gone = app.step()
    assert "Cannot follow the session" in gone.problems[0]
    assert (gone.advice.spend.measured_usd, gone.advice.inputs.cache.state) == (before, "cold")
    shutil.move(tmp_path / "away", writer.path)
    assert app.step().problems == ()


def test_the_config_is_reloaded(writer):
    grow(writer, 60_000)
    app = Driver(writer.path)
    spent = app.step(writer).advice.spend.measured_usd
    configure("price_multiplier = 2")
    assert app.step().advice.spend.measured_usd == pytest.approx(2 * spent)
    configure("price_multiplier = [")
    assert "Config ignored" in app.step().problems[0]


def test_what_the_user_said_lasts_until_the_next_prompt_and_the_count_runs_down(writer):
    grow(writer, 200_000)
    app = Driver(writer.path)
    app.step(writer)
    say_of_turn(app, done=True)
    app.step()
    said = records.HINTS.load(writer.path.stem, dict)
    records.HINTS.save(writer.path.stem, said | {"remaining": 10, "remaining_at": writer.at - 1})
    assert app.step().advice.recommendation.move.name == "clear"
    writer.turn("One more thing.", 500)
    said = app.step(writer).advice.inputs.choices
    assert (said.done, said.remaining) == (False, 8)


def test_a_full_disk_is_reported_and_the_advice_goes_on(writer, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    app = Driver(grow(writer, 60_000).path)
    monkeypatch.setattr(os, "fsync", full)
    app.monitor.say(lambda: user_choices.dismiss(writer.path.stem, frozenset({"heavy-start"})))
    state = app.step(writer)
    assert "No space left" in state.problems[0]
    assert state.advice.inputs.choices.dismissed == {"heavy-start"}
    assert not list(locations.state_folder().rglob("*.*"))


@pytest.mark.parametrize("events", ["working", "silent", "no watches left"])
def test_the_thread_sees_an_append(writer, project, monkeypatch, events):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    if events == "silent":
        monkeypatch.setattr(Wakeups, "on_any_event", lambda *_: None)
    elif events == "no watches left":
        monkeypatch.setattr(BaseObserver, "schedule", refuse)
    listening, listen_to = threading.Event(), Wakeups.listen_to
    monkeypatch.setattr(Wakeups, "listen_to", lambda *given: (listen_to(*given), listening.set()))
    writer.at = time.time() - 100
    writer.turn("Begin.")
    # With working events the tick never comes, so only an event can wake it.
    monitor, states = (
        Monitor(project, writer.path, load_setup, tick=3_600 if events == "working" else 0.01),
        queue.Queue(),
    )
    monitor.open()
    thread = threading.Thread(target=monitor.run, args=(states.put, lambda _: None))
    thread.start()
    try:
        assert listening.wait(30)
        writer.turn("Go on.", 9_000)
        while (state := states.get(timeout=30)).advice.inputs.context != writer.context:
            pass
    finally:
        monitor.stop()
        thread.join()
    assert any("No file events" in each for each in state.problems) == (events == "no watches left")


def test_a_rewind_ends_wrong_path(writer):
    grow(writer, 80_000)
    kept = writer.cached
    writer.turn("Try the retry wrapper.", 40_000)
    app = Driver(writer.path)
    say_of_turn(app, wrong_path=True)
    assert app.step(writer).advice.recommendation.move.name == "rewind"
    report_figures(writer, context=kept + 3)
    assert app.step().advice.recommendation.move.name == "continue"


def test_the_open_app_learns_from_a_siblings_compaction(writer, new_session, monkeypatch):
    app = Driver(grow(writer, 150_000).path)
    before = app.step(writer).advice.prices[COMPACT].usd
    grow(new_session("sibling", writer.at - 1_000), 150_000).compact(output=1_000)
    monkeypatch.setattr("advisor.live.watched_session._RELEARN_SECONDS", 0)
    assert app.step().advice.prices[COMPACT].usd == advice_of(writer).prices[COMPACT].usd < before
