"""The main states, as the characters on the screen. `pytest --snapshot-update` records them again."""

import time

import pytest

from advisor.demo import playback
from tests.seat import NARROW, WIDE, opened
from tests.support import START

SECONDS = {"warm": 3, "busy": 10, "expiring": 33, "cold": 42, "compacted": 56}


@pytest.fixture(autouse=True)
def in_utc():
    if not hasattr(time, "tzset"):
        pytest.skip("the clock times depend on the time zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", [NARROW, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("state", SECONDS)
async def test_the_overview(state, size, snapshot):
    with playback.paused(START, SECONDS[state]) as monitor:
        async with opened(monitor, size) as seat:
            # The footer draws its keys some frames after the rest of the screen.
            await seat.see("Help", "Away", "Rewind", "Board", "More")
            await seat.pilot.pause()
            assert seat.text == snapshot
