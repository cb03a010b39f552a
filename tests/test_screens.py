"""Every screen, through Textual's pilot."""

import asyncio
import contextlib
import time

import pytest

from advisor.brief import armed
from advisor.demo import playback
from advisor.live import desktop
from advisor.widgets.app import AdvisorApp
from tests.support import START, Driver, busy_day, grow, register

NARROW, MEDIUM, WIDE, TINY = (45, 30), (80, 24), (120, 40), (10, 5)
PAGES = {
    "enter": "range",
    "h": "Never change the public",
    "r": "Finish the test.",
    "b": "Cart totals",
    "f": "FINDING",
    "g": "CUMULATIVE COST",
    "x": "tool results",
    "l": "Never change",
    "p": "cold restart",
    "a": "Away for how many minutes?",
    "n": "How many more requests?",
    "question_mark": "select a move",
}


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    """What would have been run on the desktop."""
    runs = []
    monkeypatch.setattr(desktop, "_run", lambda command, *_, **__: runs.append(command) or True)
    return runs


class Seat:
    def __init__(self, app, pilot):
        self.app, self.press = app, pilot.press

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def toasts(self):
        return [f"{each.title} {each.message}" for each in self.app._notifications]

    async def until(self, holds):
        for _ in range(2_000):
            if holds():
                return
            await asyncio.sleep(0.01)
        pytest.fail(f"It never happened. The screen:\n{self.text}")

    async def see(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))


@contextlib.asynccontextmanager
async def opened(monitor, size=NARROW):
    app = AdvisorApp(monitor)
    async with app.run_test(size=size) as pilot:
        yield Seat(app, pilot)


def following(writer, after=0):
    return Driver(writer.path, writer.at + after)


@pytest.mark.parametrize("size", [NARROW, MEDIUM, WIDE])
async def test_the_overview_shows_the_essentials(writer, size):
    grow(writer, 300_000).title("Cart totals")
    async with opened(following(writer, 56).monitor, size) as seat:
        await seat.see("Cart totals", "WARM", "59:00", "300k", "COMPACT", "guard off", "? help")
        await seat.see("continue", "rewind", "compact", "clear", "handoff")


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_every_page_opens_and_closes(writer, size):
    register(busy_day(writer))
    async with opened(following(writer).monitor, size) as seat:
        for key, text in PAGES.items():
            await seat.press(key)
            await seat.until(lambda: seat.app.screen is not seat.app.overview)
            await seat.see(text)
            await seat.press("escape")
            await seat.until(lambda: seat.app.screen is seat.app.overview)


async def test_a_tiny_terminal_without_colour_still_gives_the_state(writer, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(following(busy_day(writer)).monitor, TINY) as seat:
        for key in PAGES:
            await seat.press(key, "escape")
        await seat.see("WARM 59:56", "43k", "CONTINUE")


async def test_it_waits_and_then_shows_each_append(new_session):
    driver = Driver()
    async with opened(driver.monitor) as seat:
        await seat.see("Waiting")
        writer = grow(new_session(), 50_000)
        driver.now = writer.at
        await seat.see("50k")
        grow(writer, 70_000)
        await seat.see("70k")


async def test_markup_in_a_transcript_stays_text(writer):
    writer.turn("[bold]Fix[/] the [@click=app.quit]cart[/] totals now", 2_000)
    register(writer)
    async with opened(following(writer).monitor, WIDE) as seat:
        await seat.see("[bold]Fix[/]")
        for key in "rbh":
            await seat.press(key)
            await seat.see("esc back", "[@click=app.quit]")
            await seat.press("escape")


async def test_c_copies_the_selected_moves_command(writer):
    async with opened(following(grow(writer, 300_000)).monitor) as seat:
        await seat.press("c")
        await seat.until(lambda: seat.app.clipboard.startswith("/compact keep the goal"))
        await seat.press("down", "c")
        await seat.until(lambda: seat.app.clipboard == "/clear")
        await seat.press("down", "c")
        await seat.until(lambda: seat.app.clipboard.startswith("# Handoff"))


async def test_what_the_user_says_changes_the_advice(writer):
    async with opened(following(grow(writer, 300_000)).monitor) as seat:
        await seat.press("d")
        await seat.see("CLEAR", "task done")
        await seat.press("w")
        await seat.see("REWIND", "wrong path")
        await seat.press("w", "n", "2", "enter")
        await seat.see("CONTINUE")
        await seat.press("a", "9", "0", "enter")
        await seat.see("COMPACT NOW", "away until")


async def test_the_picker_prices_the_chosen_prompt(writer):
    async with opened(following(grow(writer, 100_000)).monitor) as seat:
        await seat.press("r", "up", "enter")
        await seat.until(lambda: seat.app.clipboard == "/rewind")
        await seat.until(lambda: (advice := seat.app.frame.state.view.advice).target == advice.targets[-2])


async def test_the_board_follows_another_session(new_session):
    small, large = grow(new_session("small"), 40_000), grow(new_session("large"), 200_000)
    register(small, 1), register(large, 2)
    async with opened(Driver(small.path, large.at).monitor) as seat:
        await seat.see("1 other session")
        await seat.press("b")
        await seat.see("2 LIVE SESSIONS")
        await seat.press("enter")
        await seat.until(lambda: seat.app.frame.state.view.id == "large")


async def test_a_finding_is_dismissed_and_restored(new_session):
    writer = grow(new_session(startup=90_000), 95_000)
    async with opened(following(writer).monitor) as seat:
        await seat.press("f")
        await seat.see("heavy-start")
        await seat.press("d")
        await seat.see("0 FINDINGS", "Dismissed")
        await seat.press("u")
        await seat.see("1 FINDING")


async def test_the_brief_is_edited_armed_and_withdrawn(writer, command):
    command("install", "--yes")
    async with opened(following(busy_day(writer)).monitor) as seat:
        await seat.press("h", "e", "O", "k", "escape")
        await seat.see("Edited at")
        await seat.press("a")
        await seat.see("A brief is armed")
        assert seat.app.clipboard == "/clear"
        await seat.press("a")
        await seat.until(lambda: not seat.app.frame.state.armed)
        await seat.press("a")
        await seat.see("A brief is armed")
    assert armed.take(writer.path, time.time()).startswith("Ok# Handoff")


async def test_the_audit_copies_a_reminder(writer):
    async with opened(following(busy_day(writer)).monitor) as seat:
        await seat.press("l", "c")
        await seat.until(lambda: "Never change the public schema." in seat.app.clipboard)


@pytest.mark.parametrize("muted", [False, True])
async def test_an_expiry_rings_once_unless_muted_and_then_says_cold(writer, programs, muted):
    driver, rings = following(grow(writer, 300_000)), []
    async with opened(driver.monitor) as seat:
        seat.app.bell = lambda: rings.append(1)
        await seat.press(*"m" * muted)
        driver.now += 3_100
        await seat.see("EXPIRING")
        await seat.until(lambda: seat.toasts and (muted or programs))
        driver.now += 600
        await seat.see("COLD")
        await seat.until(lambda: len(seat.toasts) == 2)
    assert len(rings) == len(programs) == (not muted)


async def test_problems_stay_in_sight(writer):
    writer.model = "claude-unheard-of"
    with grow(writer, 50_000).path.open("a") as file:
        file.write("{broken\n")
    async with opened(following(writer).monitor, WIDE) as seat:
        await seat.see("No price for claude-unheard-of", "1 unreadable line skipped")
        assert "$0" not in seat.text


async def test_the_theme_switches(writer):
    async with opened(following(grow(writer, 50_000)).monitor) as seat:
        await seat.press("t")
        assert not seat.app.current_theme.dark


async def test_the_demo_plays_every_state_and_leaves_no_trace(home):
    elapsed = [0]
    with playback.staged(START, lambda: elapsed[0]) as demo:
        monitor = demo.monitor()
        monitor.open()
        async with opened(monitor) as seat:
            for elapsed[0], text in ((3, "WARM"), (33, "EXPIRING"), (42, "COLD"), (50, "JUST COMPACTED"), (58, "WARM")):
                await seat.see(text)
    assert not list(home.iterdir())
