"""Moves carried out from the app, with a stand-in for the mod."""

import time
from pathlib import Path

import pytest

from advisor.acting import absence
from advisor.live.monitor import Monitor
from tests.fake_mod import Mod, beat, listening
from tests.seat import opened
from tests.support import Driver, grow, load_setup, register, usage

pytestmark = pytest.mark.usefixtures("programs")


def beside(writer):
    monitor = Monitor(Path.cwd(), writer.path, load_setup, tick=0.1)
    monitor.open()
    return opened(monitor)


@pytest.mark.parametrize(
    ("move", "asks", "sent", "outcome"),
    [
        ("compact", "The transcript keeps it all", "compact", "Compacted. The summary cost $"),
        ("handoff", "/resume brings", "load", "Handed off"),
        ("clear", "Loses: The whole conversation.", "load", "Cleared."),
        ("rewind", "Files are not restored.", "rewind", "Rewound."),
    ],
)
async def test_a_move_asks_first_and_is_done_by_clicks_alone(live, move, asks, sent, outcome):
    writer = live()
    with listening("cart", usage=usage(writer.cached)) as taken:
        async with beside(writer) as seat:
            await seat.see("plugin connected")
            await seat.click(f"{move} ")
            await seat.click(f"Do {move}")
            await seat.see(asks, "It costs $")
            assert taken == []
            await seat.click(f"enter {move.capitalize()}")
            await seat.hear(outcome)
            await seat.press("p")
            await seat.see(outcome)
    assert [order["action"]["type"] for order in taken] == [sent]


async def test_no_is_no_and_a_burst_of_yes_is_one_order(live):
    with listening("cart") as taken:
        async with beside(live()) as seat:
            await seat.press("down", "space", "escape")
            seat.burst("space", "space")
            await seat.see("esc No")
            assert taken == [] and len(seat.app.screen_stack) == 2
            seat.burst("enter", "enter")
            await seat.hear("Compacted.")
    assert len(taken) == 1


async def test_a_rewind_to_the_first_prompt_is_copied_since_the_plugin_cannot_make_it(live):
    with listening("cart") as taken:
        async with beside(live()) as seat:
            await seat.see("plugin connected")
            await seat.press("r")
            await seat.see("Rewind to before which prompt?")
            await seat.press("home", "space")
            await seat.hear("Copied /rewind. Then pick")
    assert taken == []


async def test_c_only_copies(live):
    with listening("cart") as taken:
        async with beside(live()) as seat:
            await seat.press("down", "c")
            await seat.until(lambda: seat.app.clipboard.startswith("/compact"))
    assert taken == []


async def test_a_refusal_is_shown(live):
    with listening("cart", refusal="dialog"):
        async with beside(live()) as seat:
            await seat.press("down", "space", "enter")
            await seat.hear("The session is showing a dialog.")


async def test_a_prompt_sent_while_the_app_asks_stops_the_move(live):
    writer = live()
    with listening("cart") as taken:
        async with beside(writer) as seat:
            await seat.press("down", "space")
            writer.turn("One more thing.")
            await seat.press("enter")
            await seat.hear("moved on")
    assert taken == []


async def test_it_does_not_ask_while_claude_works(live):
    writer = live()
    writer.prompt("Now the tests.")
    writer.call("Bash", {"command": "pytest"})
    register(writer, status="busy")
    with listening("cart"):
        async with beside(writer) as seat:
            await seat.until(lambda: seat.app.state.board)
            await seat.press("down", "space")
            await seat.hear("Claude is working")
            assert seat.is_home


async def test_the_picked_prompt_is_the_one_rewound_to(live):
    writer = live()
    picked = writer.prompt("Try the other way.")
    writer.reply()
    writer.turn("And a third way.", 9_000)
    with listening("cart") as taken:
        async with beside(writer) as seat:
            await seat.press("r", "up", "space")
            await seat.see('before "Try the other')
            await seat.press("enter")
            await seat.hear("Rewound")
    assert taken[0]["action"]["row"] == picked["uuid"]


async def test_the_board_acts_on_the_session_that_is_selected(live):
    followed, cold = live(tokens=40_000), live("export", idle=4_000, tokens=300_000, slot=2)
    cold.title("Monthly export")
    with listening("cart") as own, listening("export") as taken:
        async with beside(followed) as seat:
            await seat.see("Monthly export")
            await seat.press("b", "down", "space")
            await seat.see("Handoff: Monthly export", "with the cache")
            await seat.press("enter")
            await seat.hear("Handed off")
    assert (own, [order["session"] for order in taken]) == ([], ["export"])


async def test_keeping_warm_shows_its_caps_and_starts_only_on_a_yes(live):
    with listening("cart"):
        async with beside(live()) as seat:
            await seat.press("a", "9", "0", "enter")
            await seat.click("s Keep warm")
            await seat.see("It spends at most $", "$5.00 a day")
            assert absence.load("cart") is None
            await seat.click("Keep it warm")
            await seat.see("KEEPING WARM, next ping at", "$0.00 of $5.00")
            await seat.click("Let it go")
            await seat.see("Stopped keeping warm.")
    assert absence.load("cart").stopped


async def test_a_cache_that_cannot_be_kept_says_why(live):
    with listening("cart"):
        async with beside(live(idle=4_000)) as seat:
            await seat.press("s")
            await seat.hear("There is no warm cache to keep.")


def test_no_alarm_sounds_while_a_ping_is_coming_and_the_return_is_told(new_session):
    writer = grow(new_session(at=time.time()), 300_000)
    mod, driver = Mod(writer), Driver(writer.path)
    absence.save(writer.path.stem, absence.Absence(writer.at))
    mod.stay_away(3_200)
    beat(writer.path.stem, writer.at)
    assert driver.step(writer).leading_keeping and driver.monitor.alerts() == []
    mod.stay_away(1_000)
    writer.turn("I am back.")
    mod.consult(prompt="p2")
    plugin = driver.step(writer).plugin
    assert "1 ping cost $0.06 and spared a rewrite" in plugin.news
    assert [round(each.billed_usd, 2) for each in plugin.ping_receipts] == [0.06]
    writer.wait(700)
    assert not driver.step(writer).plugin.news
