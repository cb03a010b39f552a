"""Makes everything in screenshots/ from the demo: python -m scripts.screenshots"""

import asyncio
import os
import time
from pathlib import Path

from advisor.demo import playback
from advisor.widgets.app import AdvisorApp
from scripts import camera

FOLDER = Path(__file__).parent.parent / "screenshots"
NARROW, MEDIUM, WIDE = (45, 30), (80, 24), (120, 40)
_START = 1_798_207_200.0  # a fixed afternoon, so that the pictures change only when the app does
_SETTLE_SECONDS = 0.5

# By name: the size, the second of the demo, and the keys to press.
STILLS = {
    "warm": (NARROW, 3, ""),
    "expiring": (NARROW, 33, ""),
    "cold": (NARROW, 42, ""),
    "compacted": (NARROW, 56, ""),
    "light": (MEDIUM, 33, "t"),
    "wide": (WIDE, 33, ""),
    "board": (NARROW, 33, "b"),
    "rewind": (NARROW, 17, "r"),
    "brief": (MEDIUM, 42, "h"),
    "graphs": (NARROW, 56, "g"),
}
_ANIMATED_SECONDS = (3, 7, 9, 11, 13, 17, 21, 24, 27, 31, 35, 39, 44, 50, 56)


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
        camera.develop([asyncio.run(capture(*still))])[0].quantize(256).save(FOLDER / f"{name}.png", optimize=True)
    first, *rest = camera.develop([asyncio.run(capture(NARROW, second, "")) for second in _ANIMATED_SECONDS], scale=1)
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=1_100, loop=0)


if __name__ == "__main__":
    main()
