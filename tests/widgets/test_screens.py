"""Every screen, by keys and by clicks."""

import contextlib
import json
import os
import random
import subprocess
import sys

import pytest
from textual.errors import NoWidget

from advisor.demo import playback
from advisor.widgets.keys import COMMANDS, KEYS
from tests.seat import MEDIUM, NARROW, TINY, WIDE, opened, watching
from tests.support import START, Driver, busy_day, configure, grow, register, work

pytestmark = pytest.mark.usefixtures("programs")

PAGES = {
    "Detail": "the bill",
    "Brief": "Brief · about",
    "Rewind": "Finish the test.",
    "Sessions": "1 live session",
    "Findings": "finding",
    "History": "newest first",
    "Saved": "last 7 days",
    "Contents": "in the context",
    "Lost": "Lost in the last compaction",
    "Back at": "Back at what time",
    "Help": "select a move",
}


def large(writer):
    """So that a compaction pays. On a plan it would not yet, because cache reads count for less there."""
    configure('billing = "api"')
    return work(writer, 250_000, 1_500)


@pytest.mark.parametrize("size", [NARROW, MEDIUM, WIDE])
async def test_the_overview_shows_the_essentials(writer, size):
    large(writer).title("Cart totals")
    async with watching(writer, 56, size) as seat:
        await seat.see("Cart totals", "WARM", "249k", "COMPACT, when convenient", "no plugin", "no guard", "? Help")
        await seat.see("continue", "rewind", "compact", "clear", "handoff", "keep warm", "repaid in", "13 requests")
        assert seat.app.overview.query_one("Digits").value == "59:00"


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_every_page_opens_and_closes(writer, size):
    register(busy_day(writer))
    async with watching(writer, size=size) as seat:
        for title, text in PAGES.items():
            await seat.choose(title)
            await seat.until(lambda: not seat.is_home)
            await seat.see(text)
            await seat.press("escape")
            await seat.until(lambda: seat.is_home)


async def test_a_tiny_terminal_without_colour_still_gives_the_state(writer, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(busy_day(writer), size=TINY) as seat:
        for title in PAGES:
            await seat.choose(title)
            await seat.press("escape")
        await seat.see("WARM 59:56", "CONTINUE")


async def test_it_waits_and_then_shows_each_append(new_session):
    driver = Driver()
    async with opened(driver.monitor) as seat:
        await seat.see("Waiting")
        writer = grow(new_session(), 50_000)
        driver.now = writer.at
        await seat.see("context 50k")
        grow(writer, 70_000)
        await seat.see("context 70k")


async def test_markup_in_a_transcript_stays_text(writer):
    writer.turn("[bold]Fix[/] the [@click=app.quit]cart[/] totals now", 20_000)
    register(writer)
    async with watching(writer, size=WIDE) as seat:
        await seat.see("[bold]Fix[/]")
        for title in ("Rewind", "Sessions", "History", "Brief"):
            await seat.choose(title)
            await seat.see("esc Back", "[@click=app.quit]")
            await seat.press("escape")


async def test_without_the_plugin_a_move_is_copied(writer):
    async with watching(large(writer)) as seat:
        await seat.click("Copy it")
        await seat.until(lambda: seat.app.clipboard.startswith("/compact "))
        await seat.press("down", "space")
        await seat.until(lambda: seat.app.clipboard.startswith("# Handoff"))
        await seat.press("down")
        await seat.choose("Copy")
        await seat.until(lambda: seat.app.clipboard == "/clear")


async def test_what_the_user_says_changes_the_advice(writer):
    async with watching(large(writer)) as seat:
        await seat.choose("Task done")
        await seat.see("CLEAR", "task done")
        await seat.choose("Wrong path")
        await seat.see("REWIND", "wrong path")
        await seat.press("z")
        await seat.see("COMPACT, ")
        await seat.press("s", "ctrl+u", "9", "0", "enter")
        await seat.see("COMPACT NOW", "back at")
        await seat.press("s")
        await seat.until(lambda: "back at" not in seat.text)


async def test_the_buttons_the_table_and_the_footer_take_clicks(writer):
    async with watching(large(writer)) as seat:
        await seat.click("Not now")
        await seat.see("COMPACT, if you like", "▶compact")
        await seat.until(lambda: "Not now" not in seat.text)
        await seat.click("handoff")
        await seat.see("Copy handoff")
        await seat.click("handoff forgets")
        await seat.see("HANDOFF", "the bill", "more requests follow")
        await seat.click("Back")
        await seat.click("Help")
        await seat.click("say when you are back")
        await seat.click("Use it")
        await seat.see("back at")
        await seat.click("Help")
        await seat.click("what fills the context")
        await seat.see("largest items")


async def test_the_palette_has_every_action(writer):
    async with watching(large(writer), size=WIDE) as seat:
        titles = {each.title for each in seat.app.get_system_commands(seat.app.screen)}
        assert titles >= {key.description for key in KEYS} | {each.name for each in COMMANDS} | {"Do: handoff"}
        await seat.press("ctrl+p", *"contents")
        await seat.until(lambda: "selected move" not in seat.text and "Contents" in seat.text)
        await seat.press("enter")
        await seat.see("largest items")


async def test_the_picker_prices_the_chosen_prompt(writer):
    async with watching(grow(writer, 100_000)) as seat:
        await seat.press("r", "up", "enter")
        await seat.until(lambda: seat.app.clipboard == "/rewind")
        await seat.until(lambda: (advice := seat.app.state.advice).target == advice.targets[-2])


@pytest.mark.parametrize("by_click", [False, True])
async def test_another_session_is_shown_and_can_be_followed(new_session, by_click):
    small, large = grow(new_session("small"), 40_000), grow(new_session("large"), 200_000)
    large.title("Monthly export")
    register(small, 1), register(large, 2)
    async with opened(Driver(small.path, large.at).monitor) as seat:
        await seat.see("Monthly export", "200k")
        await (seat.click("Monthly export") if by_click else seat.press("b", "enter"))
        await seat.see("context 200k")


async def test_a_finding_is_dismissed_and_restored(new_session):
    async with watching(grow(new_session(startup=90_000), 95_000)) as seat:
        await seat.choose("Findings")
        await seat.see("1 finding")
        assert "heavy-start" not in seat.text
        await seat.press("d")
        await seat.see("0 findings", "Dismissed")
        await seat.press("u")
        await seat.see("1 finding")


async def test_the_brief_is_edited_armed_and_withdrawn(writer, command):
    command("install", "--yes")
    async with watching(busy_day(writer)) as seat:
        await seat.choose("Brief")
        await seat.press("e", "O", "k", "escape")
        await seat.see("Edited")
        await seat.press("a")
        await seat.see("A brief is waiting")
        await seat.press("a")
        await seat.until(lambda: not seat.app.state.armed)
        await seat.press("a")
        await seat.see("A brief is waiting")
    following = {"transcript_path": str(writer.path.with_stem("next")), "cwd": writer.cwd}
    assert (
        "Ok#"
        in command("hook", stdin=json.dumps(following | {"hook_event_name": "SessionStart", "source": "clear"})).out
    )


@pytest.mark.parametrize("muted", [False, True])
async def test_an_expiry_rings_once_unless_muted_and_then_says_cold(writer, programs, muted):
    driver, rings = Driver(grow(writer, 300_000).path, writer.at), []
    async with opened(driver.monitor) as seat:
        seat.app.bell = lambda: rings.append(1)
        if muted:
            await seat.choose("Mute")
        driver.now += 3_100
        await seat.hear("Cache expires at")
        await seat.until(lambda: muted or programs)
        driver.now += 600
        await seat.hear("Cache went cold")
    assert len(rings) == len(programs) == (not muted)


async def test_problems_stay_in_sight(writer):
    writer.model = "claude-unheard-of"
    with grow(writer, 50_000).path.open("a") as file:
        file.write("{broken\n")
    async with watching(writer, size=WIDE) as seat:
        await seat.see("No price for claude-unheard-of", "1 unreadable line skipped")
        assert "$0" not in seat.text


async def test_the_theme_last_chosen_is_remembered(writer):
    async def theme_at_start(then_choose=None):
        async with watching(writer) as seat:
            found = seat.app.theme
            await seat.until(lambda: seat.app._thread.is_alive())
            seat.app.theme = then_choose or found
            await seat.pilot.pause()
            return found

    grow(writer, 50_000)
    assert [await theme_at_start("gruvbox"), await theme_at_start()] == ["dark", "gruvbox"]
    configure('theme = "nord"')
    assert await theme_at_start() == "nord"


async def test_an_unknown_theme_is_named(writer):
    configure('theme = "plaid"')
    async with watching(grow(writer, 50_000)) as seat:
        await seat.hear('no theme called "plaid"')


@pytest.mark.parametrize("page", ["Rewind", "Sessions", "History", "Back at", "Detail"])
async def test_two_enters_in_one_burst_close_only_the_page(writer, page):
    register(grow(writer, 100_000))
    async with watching(writer) as seat:
        await seat.choose(page)
        await seat.until(lambda: not seat.is_home)
        seat.burst("enter", "enter")
        await seat.pilot.pause()
        assert seat.app.screen_stack[0] is seat.app.overview and seat.app.is_running


@pytest.mark.parametrize("page", [*PAGES, "Do it", "Undo"])
async def test_mashing_keys_breaks_nothing(page):
    chance = random.Random(page)
    keys = [key.key for key in KEYS if key.key != "q"] + [
        "enter",
        "escape",
        "up",
        "down",
        "tab",
        "end",
        "e",
        "1",
        "o",
        "w",
        *"gtx",
    ]
    with playback.paused(START, 25) as monitor:
        async with opened(monitor) as seat:
            for _ in range(3):
                while not seat.is_home:
                    await seat.press("escape")
                await seat.choose(page)
                seat.burst(*chance.choices(keys, k=8))
                await seat.pilot.pause()
                with contextlib.suppress(NoWidget):  # A screen may still be mounting.
                    await seat.pilot.click(offset=(chance.randrange(45), chance.randrange(28)))
            assert seat.app.is_running and not seat.app.state.problems


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_sigterm_gives_the_terminal_back(writer):
    (screen, device), written = os.openpty(), b""
    command = [sys.executable, "-m", "advisor", str(grow(writer, 50_000).path)]
    with (
        subprocess.Popen(command, stdin=device, stdout=device, stderr=device) as process,
        open(screen, "rb", 0) as shown,
    ):
        os.close(device)
        while b"spent" not in written:
            written += shown.read(1 << 16)
        process.terminate()
        with contextlib.suppress(OSError):  # Linux reports the end so
            while more := shown.read(1 << 16):
                written += more
    assert b"\x1b[?1049l" in written and b"\x1b[?1000l" in written
