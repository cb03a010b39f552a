"""A strip and a very small pane keep the state, the advice, every price and the dialogs' buttons."""

from pathlib import Path

import pytest

from advisor import words
from advisor.acting import waiting_move
from advisor.demo import playback
from advisor.live.monitor import Monitor
from advisor.moves.registry import MOVES
from tests.fake_plugin import listening
from tests.seat import MEDIUM, NARROW, SMALL, STRIP, opened, watching
from tests.support import START, load_setup, register, work

pytestmark = pytest.mark.usefixtures("programs")


def beside(writer, size):
    monitor = Monitor(Path.cwd(), writer.path, load_setup, tick=0.1)
    monitor.open()
    return opened(monitor, size)


@pytest.mark.parametrize("size", [STRIP, SMALL])
async def test_every_price_is_shown(writer, size):
    async with watching(work(writer, 250_000), after=4_000, size=size) as seat:
        prices = seat.app.state.advice.prices
        offered = [move for move in MOVES if not prices[move].unavailable]
        await seat.see("COLD", "NOW", *(f"{move.name} {words.usd(prices[move].usd)}" for move in offered))


@pytest.mark.parametrize("size", [NARROW, (45, 24), MEDIUM, STRIP, SMALL])
async def test_the_recommended_move_shows_what_it_loses(writer, size):
    async with watching(work(writer, 250_000), after=4_000, size=size) as seat:
        move = seat.app.state.advice.recommendation.move
        await seat.see(f"Loses: {move.loses[:12]}")


@pytest.mark.parametrize("size", [NARROW, (45, 24), MEDIUM])
async def test_a_long_recommendation_leaves_the_last_move_in_sight(size):
    with playback.paused(START, 18, has_captions=False) as monitor:
        async with opened(monitor, size) as seat:
            await seat.see("EXPIRING", " until 1")


@pytest.mark.parametrize("size", [STRIP, SMALL])
async def test_a_move_is_chosen_and_made_and_its_outcome_shown(live, size):
    with listening("cart") as taken:
        async with beside(live(), size) as seat:
            await seat.see("compact $")
            await seat.press(*["left"] * len(MOVES), "right", "right", "space")
            await seat.see("It costs $", "esc No")
            await seat.click("enter Compact")
            await seat.see("Compacted.")
    assert [order["action"]["type"] for order in taken] == ["compact"]


@pytest.mark.parametrize("size", [STRIP, SMALL])
async def test_the_question_of_when_you_are_back_keeps_its_buttons_in_sight(live, size):
    with listening("cart"):
        async with beside(live(), size) as seat:
            await seat.press("s")
            await seat.see("Back at what time", "enter Use it")
            await seat.click("esc No")
            await seat.until(lambda: seat.is_home)


@pytest.mark.parametrize("size", [NARROW, STRIP])
async def test_a_turn_shows_its_cost_and_a_move_that_waits_for_it_can_be_cancelled(live, size):
    writer = live()
    writer.prompt("Now the tests.")
    writer.call("Bash", {"command": "pytest"})
    register(writer, status="busy")
    with listening("cart"):
        async with beside(writer, size) as seat:
            await seat.see("his turn")
            await seat.choose("Do: compact")
            await seat.see("esc No")
            await seat.press("enter")
            await seat.see("ORDERED")
            await seat.press("z")
            await seat.until(lambda: "ORDERED" not in seat.text)
    assert waiting_move.load("cart") is None


async def test_undo_is_in_the_row_of_keys_only_when_there_is_a_reset(live):
    writer = live()
    with listening("cart"):
        async with beside(writer, MEDIUM) as seat:
            await seat.see("plugin connected", "? Help")
            assert "u Undo" not in seat.text
            writer.compact()
            await seat.see("u Undo")
