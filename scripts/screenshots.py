"""Makes everything in screenshots/ from the demo: python -m scripts.screenshots"""

import asyncio
import os
import time
from pathlib import Path

from advisor.demo import playback
from advisor.widgets.app import AdvisorApp
from scripts import camera

FOLDER = Path(__file__).parent.parent / "screenshots"
NARROW, MEDIUM, WIDE = (45, 30), (80, 24), (120, 28)
_START = 1_798_207_200.0  # a fixed afternoon, so that the pictures change only when the app does
_SETTLE_SECONDS = 0.5

# By name: the size, the second of the demo, and the keys to press.
STILLS = {
    "warm": (NARROW, 3, ""),
    "busy": (NARROW, 10, ""),
    "expiring": (NARROW, 33, ""),
    "confirm": (NARROW, 33, "space"),
    "cold": (NARROW, 42, ""),
    "compacted": (NARROW, 33, "space enter"),
    "light": (MEDIUM, 33, "t"),
    "wide": (WIDE, 33, ""),
    "board": (NARROW, 33, "b"),
    "rewind": (NARROW, 17, "r"),
    "brief": (MEDIUM, 42, "h pagedown pagedown"),
    "graphs": (NARROW, 56, "g"),
}
# The second of the demo, the keys to press, and the milliseconds for which the frame stands.
_FRAMES = (
    (3, "", 1_500),
    *((second, "", 700) for second in (7, 9, 11, 13, 17, 21, 24)),
    (31, "", 1_200),
    (33, "", 2_800),
    (33, "space", 3_200),
    (33, "space enter", 3_500),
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
        camera.develop([asyncio.run(capture(*still))])[0].quantize(256).save(FOLDER / f"{name}.png", optimize=True)
    first, *rest = camera.develop([asyncio.run(capture(NARROW, second, keys)) for second, keys, _ in _FRAMES], scale=1)
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=[each[2] for each in _FRAMES], loop=0)


if __name__ == "__main__":
    main()
