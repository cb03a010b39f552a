"""The demo tells its story with the engine's own figures, and follows its own advice."""

import pytest

from advisor import words
from advisor.demo import playback, story
from advisor.moves.compact import COMPACT
from advisor.moves.registry import MOVES
from advisor.moves.trim import TRIM
from tests.seat import MEDIUM, NARROW, opened
from tests.support import START

pytestmark = pytest.mark.usefixtures("programs")


def middles():
    """The second of the demo that lies in the middle of each scene, by the scene's name."""
    found = {}
    began = 0
    with playback.staged(START) as demo:
        for scene in demo.remaining_scenes():
            found[scene.name] = began + scene.lasts / 2
            began += scene.lasts
    return found


def state_in(scene):
    with playback.paused(START, middles()[scene]) as monitor:
        return monitor.state


def text_of(caption):
    return " ".join(line.lead + line.text for line in caption.lines)


def test_the_guard_quotes_the_price_in_the_table_and_the_advised_trim_is_made():
    cold = state_in("cold")
    trimmed = state_in("trimmed")
    assert words.usd(cold.advice.prices[COMPACT].usd) in text_of(cold.caption)
    assert cold.advice.recommendation.move is TRIM
    assert trimmed.past.latest_reset == "trim"
    assert trimmed.advice.inputs.context == pytest.approx(cold.advice.prices[TRIM].context_after, rel=0.02)
    assert state_in("undone").advice.inputs.context == cold.advice.inputs.context


@pytest.mark.parametrize("size", [NARROW, MEDIUM])
async def test_it_plays_to_the_end_with_the_advice_in_sight_and_leaves_no_trace(home, size):
    seconds = middles()
    elapsed = 0
    with playback.staged(START, lambda: elapsed) as demo:
        monitor = demo.monitor()
        monitor.open()
        async with opened(monitor, size) as seat:
            for scene, text in {
                "warm": "WARM",
                "working": "this turn",
                "waiting": "WAITING FOR YOU",
                "expiring": "EXPIRING",
                "cold": "COLD",
                "choosing": "Handoff:",
                "trimmed": "TRIMMED",
                "undone": "COLD",
                "saved": "about $",
                "agents": "GOING IN CIRCLES",
                "paused": "PAUSED: a subagent",
                "end": story.NEXT_COMMAND,
            }.items():
                elapsed = seconds[scene]
                await seat.see("DEMO", text, *(move.name for move in MOVES[:2]))
                assert not seat.app.state.problems
            await seat.choose("Saved")
            await seat.see("trim: saved about $", "Move tokens to auth service")
    assert not list(home.iterdir())


async def test_the_viewer_can_make_the_trim_and_undo_it():
    second = middles()["cold"]
    with playback.paused(START, second) as monitor:
        async with opened(monitor) as seat:
            await seat.press("space")
            await seat.click("enter Trim")
            await seat.see("JUST TRIMMED")
            await seat.press("u")
            await seat.click("enter Undo")
            await seat.see("COLD", "DEMO 7")


async def test_the_viewer_can_stop_the_loop_and_is_left_at_the_automatic_mode():
    with playback.paused(START, middles()["paused"]) as monitor:
        async with opened(monitor) as seat:
            await seat.press("x")
            await seat.see("AUTOMATIC, trims first", "it has saved about $", "session-advisor install")


@pytest.mark.parametrize("key", ["s", "a"])
async def test_what_the_story_has_no_part_for_is_refused_at_once(key):
    with playback.paused(START, 3) as monitor:
        async with opened(monitor) as seat:
            await seat.press(key)
            await seat.hear("keeps to its story")
