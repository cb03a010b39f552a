"""Moves carried out from the app, with a stand-in for the plugin."""

import time
from pathlib import Path

import pytest

from advisor import locations, words
from advisor.brief import delivery
from advisor.keep_warm import stored_run
from advisor.live import desktop
from advisor.live.monitor import Monitor
from tests.fake_plugin import FakePlugin, beat, listening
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
        ("compact", "The transcript keeps it all", "compact", "Compacted. It cost $"),
        ("handoff", "/resume brings", "handoff", "Handed off"),
        ("clear", "Loses: The whole conversation.", "clear", "Cleared."),
        ("rewind", "That is 1 prompt.", "rewind", "Rewound."),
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
    assert [order["action"]["type"] for order in taken] == [sent]


async def test_no_is_no_and_a_burst_of_yes_is_one_order(live):
    with listening("cart") as taken:
        async with beside(live()) as seat:
            await seat.press("home", "down", "down", "space", "escape")
            seat.burst("space", "space")
            await seat.see("esc No")
            assert taken == [] and len(seat.app.screen_stack) == 2
            seat.burst("enter", "enter")
            await seat.hear("Compacted.")
    assert len(taken) == 1


async def test_a_rewind_to_the_first_prompt_opens_the_clients_menu(live):
    with listening("cart", refusal="menu") as taken:
        async with beside(live()) as seat:
            await seat.see("plugin connected")
            await seat.press("r")
            await seat.see("Rewind to before which prompt?")
            await seat.press("home", "space")
            await seat.click("Open the menu")
            await seat.hear("In the rewind menu, pick")
    assert taken[-1]["action"]["menuAdvice"]


@pytest.mark.parametrize("row", ["handoff forgets", "clear if done"])
async def test_copying_leaves_no_brief_waiting(live, command, row):
    writer = live()
    command("install", "--yes")
    command("handoff", "--arm")
    async with beside(writer) as seat:
        await seat.click(row)
        await seat.choose("Copy")
        await seat.hear("is withdrawn")
    assert not delivery.is_armed(writer.path, writer.cwd, time.time())


async def test_a_copy_that_no_tool_confirms_is_shown_and_not_claimed(live, monkeypatch):
    monkeypatch.setattr(desktop, "_run", lambda *_, **__: False)
    async with beside(live()) as seat:
        await seat.click("clear ")
        await seat.choose("Copy")
        await seat.see("may not have reached", "/clear")
        await seat.press("escape")
        await seat.click("handoff ")
        await seat.choose("Copy")
        await seat.see("The text is in")
        assert "Copied" not in seat.toasts
    assert (locations.state_folder() / "copies/latest.txt").read_text(encoding="utf-8").startswith("# Handoff")


def test_the_windows_clipboard_gets_no_byte_order_mark(monkeypatch):
    sent = []
    monkeypatch.setattr(desktop.sys, "platform", "win32")
    monkeypatch.setattr(desktop, "_run", lambda _, data: sent.append(data) or True)
    assert desktop.copy("/clear é")
    assert sent[0].decode("utf-16-le") == "/clear é"


async def test_copy_only_copies(live):
    with listening("cart") as taken:
        async with beside(live()) as seat:
            await seat.press("home", "down", "down")
            await seat.choose("Copy")
            await seat.until(lambda: seat.app.clipboard.startswith("/compact"))
    assert taken == []


async def test_a_refusal_is_shown(live):
    with listening("cart", refusal="dialog"):
        async with beside(live()) as seat:
            await seat.press("home", "down", "down", "space", "enter")
            await seat.hear("The session is showing a dialog.")


async def test_a_prompt_sent_while_the_app_asks_stops_the_move(live):
    writer = live()
    with listening("cart") as taken:
        async with beside(writer) as seat:
            await seat.press("home", "down", "down", "space")
            writer.turn("One more thing.")
            await seat.press("enter")
            await seat.see("moved on")
    assert taken == []


async def test_a_move_waits_for_the_end_of_the_turn(live):
    writer = live()
    writer.prompt("Now the tests.")
    writer.call("Bash", {"command": "pytest"})
    register(writer, status="busy")
    with listening("cart"):
        async with beside(writer) as seat:
            await seat.until(lambda: seat.app.state.board)
            await seat.press("home", "down", "down", "space")
            await seat.until(lambda: "Claude is working" in seat.text)
            await seat.press("enter")
            await seat.hear("waiting for the end of this turn")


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
    assert taken[-1]["action"]["row"] == picked["uuid"]


async def test_the_board_acts_on_the_session_that_is_selected(live):
    followed, cold = live(tokens=40_000), live("export", idle=4_000, tokens=300_000, slot=2)
    cold.title("Monthly export")
    with listening("cart") as own, listening("export") as taken:
        async with beside(followed) as seat:
            await seat.see("Monthly export")
            await seat.press("b", "down", "space")
            await seat.see("Loses:", ": Monthly export")
            await seat.press("enter")
            await seat.until(lambda: taken)
    assert (own, [order["session"] for order in taken]) == ([], ["export"])


async def test_keeping_warm_asks_how_long_and_keeps_its_end_on_the_screen(live):
    with listening("cart"):
        async with beside(live()) as seat:
            await seat.press("s")
            await seat.see("Back at what time", "with 2 pings")
            assert stored_run.load("cart") is None
            await seat.press("enter")
            await seat.hear("Keeping warm until")
            run = stored_run.load("cart")
            beat("cart", pingAt=run.next_at, warmUntil=run.warm_until)
            seat.app.monitor.refresh()
            await seat.see(f"KEEPING WARM until {words.clock(run.warm_until)}", "$0.00 of $5.00")
            await seat.click("I'm back")
            await seat.see("Stopped keeping warm.")
    assert stored_run.load("cart").stopped


async def test_a_long_absence_is_planned_as_a_trim_on_return_for_all_sessions(live):
    writer = live(tokens=200_000)
    live("export", idle=4_000, tokens=300_000, slot=2)
    with listening("cart"), listening("export"):
        async with beside(writer) as seat:
            await seat.until(lambda: len(seat.app.state.board) == 2)
            await seat.press("s", *"40h", "plus")
            await seat.see("Only this session", "(200k):", "(300k):", "Let it go cold, and trim")
            await seat.press("enter")
            await seat.until(lambda: stored_run.load("export"))
    assert stored_run.load("cart").trims_on_return and stored_run.load("export").trims_on_return


async def test_a_time_that_cannot_be_read_starts_nothing(live):
    with listening("cart"):
        async with beside(live()) as seat:
            await seat.press("s", *"25:00", "enter")
            await seat.see("Give a time such as")
    assert stored_run.load("cart") is None


def test_no_alarm_sounds_while_a_ping_is_coming_and_the_return_is_told(new_session):
    writer = grow(new_session(at=time.time()), 300_000)
    fake, driver = FakePlugin(writer), Driver(writer.path)
    fake.keep_warm(90)
    fake.stay_away(3_200)
    assert driver.step(writer).advice.kept_warm_until and driver.monitor.alerts() == []
    fake.stay_away(1_000)
    writer.turn("I am back.")
    fake.consult(prompt="p2")
    plugin = driver.step(writer).plugin
    assert "1 ping cost $0.06, and saved about" in plugin.news
    writer.wait(700)
    assert not driver.step(writer).plugin.news


async def test_after_an_escape_no_move_is_offered_that_would_be_refused(live):
    writer = live()
    beat("cart", isStopped=True)
    async with beside(writer) as seat:
        await seat.press("home", "down", "down", "space")
        await seat.hear("After an interruption")
        assert len(seat.app.screen_stack) == 1


async def test_a_move_that_is_under_way_leads_the_screen(live):
    writer = live()
    beat("cart", isActing=True)
    async with beside(writer) as seat:
        await seat.see("UNDER WAY")


async def test_the_plugin_hears_of_not_now(live):
    writer = live(idle=9_000)
    with listening("cart") as taken:
        async with beside(writer) as seat:
            await seat.see("Not now")
            await seat.press("z")
            await seat.until(lambda: taken)
    assert [order["action"] for order in taken] == [None]
