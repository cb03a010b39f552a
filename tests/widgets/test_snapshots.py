"""The main states, as the characters on the screen. `pytest --snapshot-update` records them again."""

import time

import pytest

from advisor.demo import playback
from tests.seat import MEDIUM, NARROW, SMALL, STRIP, WIDE, opened
from tests.support import START

SECONDS = {"warm": 3, "working": 9, "waiting": 12, "expiring": 18, "cold": 25, "paused": 74, "automatic": 82}
SIZES = {"narrow": NARROW, "medium": MEDIUM, "wide": WIDE, "strip": STRIP, "small": SMALL}


@pytest.fixture(autouse=True)
def in_utc():
    if not hasattr(time, "tzset"):
        pytest.skip("the clock times depend on the time zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("state", SECONDS)
async def test_the_overview(state, size, snapshot):
    with playback.paused(START, SECONDS[state], has_captions=False) as monitor:
        async with opened(monitor, SIZES[size]) as seat:
            await seat.see("? Help")
            await seat.pilot.pause()
            assert seat.text == snapshot


@pytest.mark.parametrize("size", ["narrow", "medium"])
async def test_the_history_page(size, snapshot):
    with playback.paused(START, 58) as monitor:
        async with opened(monitor, SIZES[size]) as seat:
            await seat.press("h", "s")
            await seat.see("dearest first", "esc Back")
            await seat.pilot.pause()
            assert seat.text == snapshot
