"""Every front end gives the same move and the same prices."""

import json
import time

import pytest

from advisor import words
from advisor.advice import status_json, user_choices
from tests.support import Driver, launch, register, work


@pytest.fixture
def long_and_cold(new_session):
    """What decides its prices lies in the middle of the file: a compaction, a change of pace, and running work."""
    writer = work(new_session(at=time.time() - 12_000), 330_000)
    writer.compact(output=15_000, kept=30_000)
    work(launch(writer), 320_000, 900)
    assert writer.path.stat().st_size > 1 << 20
    register(writer)
    return writer


def front_ends(writer, command):
    given = {"transcript_path": str(writer.path), "hook_event_name": "PreCompact", "trigger": "manual"}
    guard = command("hook", stdin=json.dumps(given)).json["reason"]
    return guard, command("statusline", stdin=json.dumps(given)).out, command("sessions", "--json").json["sessions"][0]


@pytest.mark.parametrize("remaining", [None, 1])
def test_they_agree_on_a_long_session(long_and_cold, new_session, command, remaining):
    user_choices.say_remaining(long_and_cold.path.stem, remaining, time.time())
    status = command("status", "--json").json
    guard, line, listed = front_ends(long_and_cold, command)
    followed = Driver(long_and_cold.path, time.time()).step().advice
    (row,) = Driver(new_session("other").path, time.time()).step().board
    move, usd = (
        status["recommendation"]["move"],
        {name: words.usd(each["usd"]) for name, each in status["moves"].items()},
    )
    assert (move, status["remaining_requests"] == 1) == ("compact", remaining == 1)
    for advice in (followed, row.advice):
        assert status_json.status(advice)["moves"] == status["moves"] and advice.recommendation.move.name == move
    assert listed["recommendation"] == status["recommendation"] and not listed["partial"]
    assert line.endswith(f"| {move} {usd[move]}\n")
    assert all(
        each in guard for each in (f"about {usd['compact']} now", f"costs {usd['continue']}", f"Recommended: {move}")
    )
