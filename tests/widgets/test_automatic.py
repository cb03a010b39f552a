"""What the app says while the automatic mode is on, and its one key."""

import time

import pytest
from msgspec.structs import replace

from advisor import words
from advisor.automatic import modes
from advisor.history.account import account
from advisor.keep_warm import stored_run
from tests.fake_plugin import FakePlugin, listening
from tests.seat import NARROW, STRIP, watching
from tests.support import configure, iso, work

pytestmark = pytest.mark.usefixtures("programs")


@pytest.fixture
def plugin(new_session):
    configure('[away]\nautomatic = true\n[trim]\nautomatic = "cold"')
    plugin = FakePlugin(work(new_session(at=time.time() - 130), 150_000))
    plugin.writer.at = time.time()
    plugin.consult()
    return plugin


@pytest.mark.parametrize("size", [NARROW, STRIP])
@pytest.mark.parametrize(("week_usd", "verdict"), [(11.4, "saved about $11.40"), (-0.84, "lost about $0.84")])
async def test_the_headline_says_what_comes_next_and_what_it_saved(plugin, monkeypatch, size, week_usd, verdict):
    monkeypatch.setattr(account, "week_usd", lambda setup, now: week_usd)
    until = words.clock(plugin.schedule["warmUntil"])
    async with watching(plugin.writer, size=size) as seat:
        await seat.see(f"AUTOMATIC, pings until {until}", verdict)
        assert "going cold" not in seat.text


async def test_one_key_pauses_and_resumes_it(plugin):
    with listening(plugin.id, beats=False):
        async with watching(plugin.writer) as seat:
            await seat.click("Pause")
            await seat.see("automatic paused", "a Resume")
            assert modes.is_paused(plugin.id) and "AUTOMATIC" not in seat.text
            await seat.press("a")
            await seat.see("AUTOMATIC")
    assert not modes.is_paused(plugin.id)


async def test_a_mode_that_stopped_itself_says_why_until_it_is_resumed(plugin):
    modes.stop("trimming", "the API rejected a request", plugin.writer.at)
    with listening(plugin.id, beats=False):
        async with watching(plugin.writer) as seat:
            await seat.see("stopped itself", "a Resume")
            await seat.press("a")
            await seat.until(lambda: "stopped itself" not in seat.text)


async def test_the_users_word_still_leads(plugin):
    async with watching(plugin.writer) as seat:
        await seat.choose("Task done")
        await seat.see("CLEAR", "automatic: pings until")


def test_the_band_does_not_ask_for_a_trim_that_it_will_make_anyway(plugin):
    configure('[trim]\nautomatic = "cold"')
    plugin.writer.wait(20_000)
    (band,) = plugin.consult()["schedule"]["bands"]
    assert "goes out trimmed" in band["text"] and "/advise trim" not in band["text"]


def test_nor_does_status_and_it_says_why_a_mode_stopped(plugin, command):
    configure('[trim]\nautomatic = "cold"')
    plugin.writer.wait(20_000)
    plugin.consult()
    arguments = ("status", plugin.writer.path, "--now", iso(plugin.writer.at))
    text = command(*arguments).out
    assert "> AUTOMATIC, trims before the next request" in text and "/advise trim" not in text
    modes.stop("trimming", "the API rejected a request", plugin.writer.at)
    stopped = command(*arguments)
    assert " NOW" in stopped.out and "stopped itself" in stopped.err


def plan_to_go_cold(plugin):
    run = replace(stored_run.load(plugin.id), is_automatic=False, until=plugin.writer.at + 20_000)
    stored_run.save(plugin.id, replace(run, next_at=None, stopped="Away.", trims_on_return=True))


async def test_pings_that_were_stopped_are_not_shown_while_the_heartbeat_lags(plugin):
    async with watching(plugin.writer) as seat:
        await seat.see("KEPT WARM")
        plan_to_go_cold(plugin)
        await seat.until(lambda: "No pings are sent" in seat.text and "under way" not in seat.text)
        assert all(text in seat.text for text in ("AWAY", "cache WARM", "plugin connected"))
        assert seat.text.lower().count("trim") == 2  # The headline's and the table's.


async def test_a_cold_cache_that_will_be_trimmed_is_priced_so_and_told_once(plugin, monkeypatch):
    plan_to_go_cold(plugin)
    plugin.writer.wait(20_000)
    monkeypatch.setattr(time, "time", lambda: plugin.writer.at)
    (band,) = plugin.ask()["schedule"]["bands"]
    assert band["text"].startswith("The cache is cold, so your next prompt goes out trimmed")
    async with watching(plugin.writer) as seat:
        await seat.see("trimmed, it costs $0.2")
