"""Makes everything in screenshots/ from the demo: python -m scripts.screenshots"""

import asyncio
import os
import time
from pathlib import Path
from typing import NamedTuple

from advisor.demo import playback
from advisor.widgets.app import AdvisorApp
from scripts import camera

FOLDER = Path(__file__).parent.parent / "screenshots"
NARROW = (45, 30)
MEDIUM = (80, 24)
WIDE = (120, 28)
_START = 1_798_207_200.0  # The time is fixed, so that the pictures change only when the app does.
_SETTLE_SECONDS = 0.5


class Still(NamedTuple):
    size: tuple[int, int]
    second_of_demo: float
    keys: str


class Frame(NamedTuple):
    second_of_demo: float
    keys: str
    milliseconds_shown: int


STILLS = {
    "warm": Still(NARROW, 3, ""),
    "busy": Still(NARROW, 10, ""),
    "expiring": Still(NARROW, 33, ""),
    "confirm": Still(NARROW, 33, "space"),
    "cold": Still(NARROW, 42, ""),
    "compacted": Still(NARROW, 33, "space enter"),
    "light": Still(MEDIUM, 33, "t"),
    "wide": Still(WIDE, 33, ""),
    "board": Still(NARROW, 33, "b"),
    "rewind": Still(NARROW, 17, "r"),
    "brief": Still(MEDIUM, 42, "h pagedown pagedown"),
    "graphs": Still(NARROW, 56, "g"),
}
_FRAMES = (
    Frame(3, "", 1_500),
    *(Frame(second, "", 700) for second in (7, 9, 11, 13, 17, 21, 24)),
    Frame(31, "", 1_200),
    Frame(33, "", 2_800),
    Frame(33, "space", 3_200),
    Frame(33, "space enter", 3_500),
)


async def capture(size: tuple[int, int], second: float, keys: str) -> str:
    with playback.paused(_START, second) as monitor:
        app = AdvisorApp(monitor)
        async with app.run_test(size=size) as pilot:
            await pilot.pause(_SETTLE_SECONDS)
            await pilot.press(*keys.split())
            await pilot.pause(_SETTLE_SECONDS if keys else 0)
            return app.export_screenshot(simplify=True)


def main() -> None:
    os.environ["TZ"] = "UTC"
    os.environ.pop("NO_COLOR", None)
    if hasattr(time, "tzset"):
        time.tzset()
    FOLDER.mkdir(exist_ok=True)
    for name, still in STILLS.items():
        svg = asyncio.run(capture(*still))
        (image,) = camera.render([svg])
        image.quantize(256).save(FOLDER / f"{name}.png", optimize=True)

    svgs = [asyncio.run(capture(NARROW, frame.second_of_demo, frame.keys)) for frame in _FRAMES]
    first, *rest = camera.render(svgs, scale=1)
    durations = [frame.milliseconds_shown for frame in _FRAMES]
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
