"""A repeated report reads no transcript again, and always equals one made from nothing."""

import os
import shutil
import time

import pytest

from advisor import locations
from advisor.claude import settings
from advisor.history import digest
from advisor.history.report import build
from advisor.session.checkpoints import checkpoint_version
from advisor.usage import Tokens
from tests.support import busy_day, configure, grow, iso, write_json


@pytest.fixture
def read(monkeypatch):
    """The names of the transcripts that were read."""
    names, real = [], digest.of_transcript
    monkeypatch.setattr(digest, "of_transcript", lambda path, *more: names.append(path.stem) or real(path, *more))
    return names


@pytest.fixture
def first(writer, new_session, command, read):
    busy_day(writer)
    grow(new_session("other"), 40_000)
    settle(writer)
    report = command("report", "--json").json
    read.clear()
    return report


def settle(writer):
    is_coarse = writer.path.stat().st_ctime_ns % 1_000_000_000 == 0
    time.sleep(2.1 if is_coarse else 0.05)


def stored():
    return sorted((locations.state_folder() / "reports").iterdir())


def afresh(command, *arguments):
    shutil.rmtree(locations.state_folder())
    return command("report", "--json", *arguments).json


def subagent(writer):
    return writer.path.with_suffix("") / "subagents/agent-a1.jsonl"


def rewrite_keeping_size_and_date(path, replace):
    status, data = path.stat(), path.read_bytes().replace(b'"output_tokens":200', b'"output_tokens":900')
    data = data.replace(b'"output_tokens": 200', b'"output_tokens": 900')
    written = path.with_suffix(".new") if replace else path
    written.write_bytes(data)
    os.utime(written, ns=(status.st_atime_ns, status.st_mtime_ns))
    written.replace(path)


CHANGES = {
    "appended": lambda writer: writer.turn("More."),
    "removed": lambda writer: writer.path.with_name("other.jsonl").unlink(),
    "replaced": lambda writer: rewrite_keeping_size_and_date(writer.path, True),
    "rewritten": lambda writer: rewrite_keeping_size_and_date(writer.path, False),
    "new subagent": lambda writer: writer.subagent(Tokens(input=900), "a2"),
    "subagent grew": lambda writer: writer.subagent(Tokens(input=900)),
    "subagent removed": lambda writer: subagent(writer).unlink(),
    "subagent named": lambda writer: write_json(subagent(writer).with_suffix(".meta.json"), {"agentType": "Plan"}),
    "call log removed": lambda writer: shutil.rmtree(subagent(writer).with_name("model-calls")),
    "multiplier": lambda _: configure("price_multiplier = 2"),
    "contract": lambda _: write_json(settings.MANAGED_FILE, {"modelPricing": {"multiplier": 0.5}}),
    "price": lambda writer: configure(f'[prices."{writer.model}"]\noutput = 99\nchars_per_token = 9'),
}


def test_an_unchanged_history_is_not_read_again(first, command, read):
    assert (command("report", "--json").json, read) == (first, [])


def test_an_unchanged_report_is_not_even_added_up_again(first, command, monkeypatch):
    for form in ("--all", "--json", "--csv"):
        shutil.rmtree(locations.state_folder())
        fresh = command("report", form).out
        with monkeypatch.context() as patch:
            patch.setattr(build, "of_digests", None)
            assert command("report", form).out == fresh


def test_a_broken_config_is_named_only_while_it_is_broken(first, command):
    for text, count in (("theme = [", 1), ("theme = [", 1), ("", 0)):
        configure(text)
        assert len(command("report", "--json").json["problems"]) == count


def test_only_what_changed_is_read_again(first, writer, command, read):
    writer.turn("More.")
    command("report")
    assert read == ["first-session"]


@pytest.mark.parametrize("change", CHANGES)
def test_no_change_leaves_a_stale_figure(first, writer, command, change):
    if change == "rewritten" and os.name == "nt":
        pytest.skip("Windows keeps no time of change apart from the one that a program can set")
    CHANGES[change](writer)
    assert first != command("report", "--json").json == afresh(command)


def test_since_is_applied_to_what_was_stored(first, writer, command):
    os.utime(writer.path, (writer.at, writer.at))
    settle(writer)
    command("report")
    since = ("--since", iso(writer.at - 300))
    assert first["totals"] != command("report", "--json", *since).json["totals"] == afresh(command, *since)["totals"]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed here")
def test_days_follow_the_time_zone(first, command, monkeypatch, read):
    days = []
    for zone in ("AAA11", "BBB-13:45"):
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            days.append([row["day"] for row in command("report", "--json").json["by_day"]])
        time.tzset()
    assert (days, read) == ([["2026-12-25"], ["2026-12-26"]], [])


def test_other_code_reads_everything_again(first, command, read, monkeypatch):
    monkeypatch.setattr(checkpoint_version, "CODE", "another release")
    assert (command("report", "--json").json, len(read)) == (first, 2)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"shop", b"shoe")]
)
def test_damage_to_the_store_changes_nothing(first, command, read, damage):
    for path in stored():
        path.write_bytes(damage(path.read_bytes()))
    assert (command("report", "--json").json, len(read)) == (first, 2)


def test_a_state_folder_that_cannot_be_written_changes_nothing(first, command):
    shutil.rmtree(locations.state_folder())
    locations.state_folder().write_text("")
    assert command("report", "--json").json == first


def test_a_file_written_this_instant_is_not_stored(writer, command, monkeypatch, read):
    writer.turn("Go.")
    monkeypatch.setattr(time, "time_ns", lambda: writer.path.stat().st_mtime_ns)
    command("report")
    command("report")
    assert read == ["first-session"] * 2


def test_what_is_stored_is_private_and_holds_no_conversation(first):
    assert not any(b"rounding" in path.read_bytes() or b"Cart totals" in path.read_bytes() for path in stored())
    assert os.name == "nt" or {path.stat().st_mode & 0o777 for path in stored()} == {0o600}
