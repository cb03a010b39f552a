"""The scripts that measure the advice, on invented sessions."""

from scripts import replay, warm_moments
from tests.support import work


def test_the_replay_sees_each_request_and_the_pauses(writer):
    writer.turn("Begin.", 170_000)
    writer.turn("Thanks.")
    writer.wait(4_000)
    writer.turn("Go on.", 1_000)
    seen = replay.replay(writer.path)
    assert {"cache-expiring", "cold-compact"} <= seen.findings[2] and seen.findings[0] == set()
    assert seen.leads == [("continue", "no occasion", False), ("handoff", "cold return", True)]


def test_a_warm_moment_comes_with_what_followed_it(writer):
    work(writer, 250_000, 1_500).turn("Now the import.")
    writer.wait(4_000)
    writer.turn("Back from lunch.")
    (moment,) = warm_moments.moments_in(writer.path, "api")
    before, after = moment.text(1).split("What came next")
    assert before.startswith("## 1. trim, from 2") and "cart totals" in before
    assert "USER: Now the import." in after and "Back from lunch" in after
