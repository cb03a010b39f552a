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
WIDE = (120, 40)
STRIP = (160, 8)
FILM = (100, 30)
_START = 1_798_207_200.0  # The time is fixed, so that the pictures change only when the app does.
_SETTLE_SECONDS = 0.5


class Still(NamedTuple):
    size: tuple[int, int]
    second_of_demo: float
    keys: str = ""


STILLS = {
    "warm": Still(NARROW, 3),
    "busy": Still(NARROW, 9),
    "expiring": Still(NARROW, 18),
    "cold": Still(NARROW, 25),
    "confirm": Still(NARROW, 25, "space"),
    "wide": Still(WIDE, 74),
    "strip": Still(STRIP, 25),
    "brake": Still(NARROW, 74),
    "automatic": Still(NARROW, 82),
    "history": Still(FILM, 58, "h s"),
    "board": Still(NARROW, 58, "b down down"),
}


async def capture(still: Still, has_captions: bool) -> str:
    with playback.paused(_START, still.second_of_demo, has_captions) as monitor:
        app = AdvisorApp(monitor)
        async with app.run_test(size=still.size) as pilot:
            await pilot.pause(_SETTLE_SECONDS)
            for key in still.keys.split():
                await pilot.press(key)
                await pilot.pause(_SETTLE_SECONDS)
            return app.export_screenshot(simplify=True)


def scene_lengths() -> list[float]:
    with playback.staged(_START) as demo:
        return [scene.lasts for scene in demo.remaining_scenes()]


def film() -> None:
    """One frame from the middle of each scene, shown for as long as the scene lasts."""
    frames = []
    milliseconds = []
    began = 0.0
    for lasts in scene_lengths():
        svg = asyncio.run(capture(Still(FILM, began + lasts / 2), has_captions=True))
        frames += camera.render([svg], scale=1)
        milliseconds.append(round(1_000 * lasts))
        began += lasts
    first, *rest = frames
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=milliseconds, loop=0)


def main() -> None:
    os.environ["TZ"] = "UTC"
    os.environ.pop("NO_COLOR", None)
    if hasattr(time, "tzset"):
        time.tzset()
    FOLDER.mkdir(exist_ok=True)
    for name, still in STILLS.items():
        svg = asyncio.run(capture(still, has_captions=False))
        (image,) = camera.render([svg])
        image.save(FOLDER / f"{name}.png", optimize=True)
    film()


if __name__ == "__main__":
    main()
