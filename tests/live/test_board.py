"""Every live session, and the alerts that cover them."""

import subprocess
import sys
import time

import pytest

from advisor import words
from advisor.claude.sessions import project_transcripts
from advisor.claude.transcript.tail import Tail
from advisor.live import desktop
from advisor.live.alerts import Alert
from tests.support import Driver, advice_of, configure, grow, register, write_json


@pytest.fixture
def three(new_session):
    """Live and warm by the real clock."""
    sizes = {"small": 35_000, "large": 300_000, "medium": 120_000}
    writers = {name: grow(new_session(name, time.time() - 600), size) for name, size in sizes.items()}
    for slot, writer in enumerate(writers.values()):
        register(writer, slot, status="busy" if writer is writers["medium"] else "idle")
    return writers


def test_sessions_come_by_money_at_risk(three, command):
    rows = command("sessions", "--json").json["sessions"]
    assert [(row["session"]["id"], row["busy"]) for row in rows] == [
        ("large", False),
        ("medium", True),
        ("small", False),
    ]
    assert rows[0]["at_risk_usd"] == pytest.approx((three["large"].cached - 16_000) * (8 - 0.2) / 1e6, rel=0.01)
    assert command("sessions").out.splitlines()[1].startswith("large")


def test_away_says_which_session_to_compact(three, command):
    rows = command("sessions", "--json", "--away", 90).json["sessions"]
    moves = {row["session"]["id"]: row["recommendation"]["move"] for row in rows}
    assert (moves["large"], moves["small"]) == ("compact", "continue")


def test_old_transcripts_are_not_read(three, new_session, monkeypatch):
    for number in range(30):
        new_session(f"old-{number}", cwd=f"/home/dev/old-{number % 3}").turn("An old request.")
    opened, read = set(), Tail.read
    monkeypatch.setattr(Tail, "read", lambda tail, *given: opened.add(tail.path.stem) or read(tail, *given))
    assert len(Driver().step(three["large"]).board) == 3
    assert opened >= three.keys()
    assert not [name for name in opened if name.startswith("old")]


def test_dead_and_damaged_entries_are_left_out(three, new_session, root, command):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    register(grow(new_session("crashed"), 50_000), 7, pid=ended.pid)
    write_json(root / "sessions/8.json", {"pid": "none"})
    three["small"].path.write_text("no transcript\n")
    listed = command("sessions", "--json").json
    assert [row["session"]["id"] for row in listed["sessions"]] == ["large", "medium"]
    assert "small.jsonl is not a transcript" in listed["problems"][0]


def alerts_at(app, writer, *offsets):
    found = []
    for seconds in offsets:
        app.now = writer.at + seconds
        app.step()
        found += app.monitor.alerts()
    return found


def test_one_warning_before_expiry_and_one_notice_after(writer):
    app = Driver(grow(writer, 200_000).path)
    warning, notice = alerts_at(app, writer, 10, 3_100, 3_200, 3_500, 3_700, 3_800)
    assert (warning.urgent, notice.urgent) == (True, False)
    assert warning.title.startswith(f"Cache expires at {words.clock(advice_of(writer).inputs.cache.expires_at)}")
    writer.wait(3_900)
    writer.turn("Go on.")
    assert len(alerts_at(app, writer, 10, 3_100, 3_200)) == 1


def test_no_alert_for_a_small_cache_or_after_sleeping_through_the_expiry(writer, new_session):
    assert not alerts_at(Driver(grow(writer, 35_000).path), writer, 10, 3_100, 3_700)
    large = grow(new_session("large"), 200_000)
    assert not alerts_at(Driver(large.path), large, 10, 30_000)


def test_the_threshold_and_the_lead_are_configurable(writer):
    grow(writer, 35_000)
    configure("[alerts]\nmin_usd = 0.01\nlead_seconds_1h = 1800")
    assert len(alerts_at(Driver(writer.path), writer, 10, 1_900)) == 1


def test_a_session_that_is_not_followed_is_warned_of(three):
    three["large"].title("The big one")
    titles = [each.title for each in alerts_at(Driver(three["small"].path), three["large"], 10, 3_100)]
    assert sum("The big one" in title for title in titles) == 1


def test_of_two_advisors_only_one_notifies():
    assert [Alert("title", "body", key=key).claim() for key in ("a-1", "a-1", "a-2")] == [True, False, True]


@pytest.mark.parametrize(
    ("system", "program"), [("linux", "notify-send"), ("darwin", "osascript"), ("win32", "powershell")]
)
def test_a_notification_never_puts_text_in_a_script(monkeypatch, system, program):
    title, runs = '-u "$(reboot)"', []
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(desktop, "_run", lambda command, **variables: runs.append((command, variables)) or True)
    assert desktop.notify(title, "<b>x</b>")
    ((command, variables),) = runs
    assert command[0] == program
    if system == "win32":
        assert variables["NOTICE_TITLE"] == title
        assert "reboot" not in " ".join(command)
    else:
        assert command[-3:] == ["--", title, "&lt;b&gt;x&lt;/b&gt;" if system == "linux" else "<b>x</b>"]


def test_over_ssh_the_terminal_is_asked_in_one_sequence(monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("VTE_VERSION", raising=False)
    assert not desktop.notify("title", "body")
    sequence = desktop.notification_sequence("a\x07\x1b]52;c;x\x07", "b;c")
    assert sequence.startswith("\x1b]9;a")
    assert (sequence.count("\x1b"), sequence.count("\x07"), sequence.count(";")) == (1, 1, 1)


def test_a_session_that_cannot_be_looked_for_leaves_the_others(three, command, monkeypatch):
    def denied(root, name, cwd):
        if name == "small":
            raise PermissionError(13, "Permission denied", cwd)
        return transcript_of(root, name, cwd)

    transcript_of = project_transcripts.transcript_of
    monkeypatch.setattr(project_transcripts, "transcript_of", denied)
    listed = command("sessions", "--json").json
    assert len(listed["sessions"]) == 2
    assert "Permission denied" in listed["problems"][0]


def test_no_alert_for_a_session_whose_client_has_exited(writer):
    entry = register(grow(writer, 200_000))
    app = Driver(writer.path)
    entry.unlink()
    assert not alerts_at(app, writer, 10, 3_100, 3_700)
