"""A user in front of the app, who reads the screen and clicks on words."""

import asyncio
import contextlib

import pytest
from textual.events import Key

from advisor.widgets.app import AdvisorApp
from tests.support import Driver

NARROW = (45, 30)
MEDIUM = (80, 24)
WIDE = (120, 40)
STRIP = (160, 8)
SMALL = (30, 10)
TINY = (10, 5)


class Seat:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.press = app, pilot, pilot.press

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def toasts(self):
        return " ".join(f"{each.title} {each.message}" for each in self.app._notifications)

    @property
    def is_home(self):
        return self.app.screen is self.app.overview

    async def until(self, holds):
        for _ in range(600):
            if holds():
                return
            await asyncio.sleep(0.03)
        pytest.fail(f"It never happened. Toasts: {self.toasts}\n{self.text}")

    async def see(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def hear(self, text):
        await self.until(lambda: text in self.toasts)

    async def click(self, text):
        """Its last place on the screen."""
        await self.see(text)
        await self.pilot.pause()
        y, line = [(y, line) for y, line in enumerate(self.text.splitlines()) if text in line][-1]
        await self.pilot.click(offset=(line.index(text), y))

    async def choose(self, title):
        """Runs one of the palette's commands."""
        (command,) = [each for each in self.app.get_system_commands(self.app.screen) if each.title == title]
        command.callback()
        await self.pilot.pause()
        await self.pilot.pause()

    def burst(self, *keys):
        """With no pause between them, as a paste or a slow link sends them."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))


@contextlib.asynccontextmanager
async def opened(monitor, size=NARROW, toasts=False):
    app = AdvisorApp(monitor)
    async with app.run_test(size=size, notifications=toasts) as pilot:
        seat = Seat(app, pilot)
        await seat.until(lambda: app.state.loading is None)
        yield seat


def watching(writer, after=0, size=NARROW):
    return opened(Driver(writer.path, writer.at + after).monitor, size)
