"""However writes, the API, the plugin and the clock fail, keeping warm never spends past a cap."""

import contextlib
import errno
import random
from collections import Counter
from datetime import date

import pytest

from advisor.errors import AdvisorError
from advisor.keep_warm import stored_run
from advisor.store import files
from advisor.usage import Tokens, Usage
from tests.fake_plugin import FakePlugin, answer
from tests.support import configure, grow, load_setup, usage

DAILY_CAP_USD = 0.40
SESSIONS = 6
STEPS = 90


class World:
    """Sessions that share one clock and one disk, and an API that keeps the true bill."""

    def __init__(self, seed, new_session, monkeypatch):
        self.random = random.Random(seed)
        self.plugins = [
            FakePlugin(grow(new_session(f"s{n}", ttl=300), 150_000 + 30_000 * n, step=300_000), slot=n)
            for n in range(SESSIONS)
        ]
        self.true_time = max(each.writer.at for each in self.plugins)
        self.clock_error = 0
        self.by_day = Counter()
        self.by_run = Counter()
        self.in_flight = []
        self.write_failure_chance = 0
        real_write = files.write

        def unreliable_write(path, data, **options):
            if self.random.random() < self.write_failure_chance:
                raise OSError(errno.ENOSPC, "No space left on device")
            real_write(path, data, **options)

        monkeypatch.setattr(files, "write", unreliable_write)

    @property
    def now(self):
        return self.true_time + self.clock_error

    def step(self):
        wakes = [each.schedule["wakeAt"] for each in self.plugins if each.schedule and each.schedule["wakeAt"]]
        self.true_time += min([120, *(max(1, wake - self.now) for wake in wakes)])
        if self.random.random() < 0.04:
            self.clock_error += self.random.choice([-4_000, -200, 200, 30_000])
        self.write_failure_chance = self.random.choice([0, 0, 0, 0.3, 1])

        # Every order of this step is given before any of them is answered.
        for plugin in self.random.sample(self.plugins, SESSIONS):
            plugin.writer.at = self.now
            with contextlib.suppress(OSError, AdvisorError):
                self._act(plugin)
        while self.in_flight:
            with contextlib.suppress(OSError):
                self._send(*self.in_flight.pop())

    def _act(self, plugin):
        chance = self.random.random()
        if chance < 0.10:
            plugin.writer.turn("I am back.")
        elif chance < 0.13 and not self.write_failure_chance:
            plugin.keep_warm(self.random.choice([10, 25]))
        elif chance < 0.17:
            plugin.schedule = None  # the plugin restarted
        elif plugin.schedule and (plugin.schedule["wakeAt"] or float("inf")) > self.now:
            return
        plugin.schedule = None  # and it stays so if the program fails
        if order := plugin.ask("wake")["order"]:
            self.in_flight.append((plugin, order))

    def _send(self, plugin, order):
        writer = plugin.writer
        fate = self.random.choice(["hit"] * 5 + ["api error", "timeout", "killed before", "killed after"])
        plugin.schedule = None
        if fate == "killed before":
            return
        if fate == "api error":
            answer(order, self.now, refusal="api-error")
            return

        if order["action"]["type"] == "compact":
            tokens = writer.compact()
        else:
            tokens = Tokens(read=writer.cached, input=25, output=1)
            writer.touched = self.now
        self._bill(plugin, order, tokens)
        if fate == "timeout":
            answer(order, self.now, refusal="no-answer")
        elif fate == "hit":
            answer(order, self.now, usage=usage(tokens.read, tokens.write_5m, tokens.input, tokens.output))

    def _bill(self, plugin, order, tokens):
        usd = load_setup().price_table.cost(Usage(plugin.writer.model, tokens))
        run = (plugin.id, order["label"]["absence"])
        self.by_day[date.fromtimestamp(self.now)] += usd
        self.by_run[run] += usd
        assert self.by_run[run] <= stored_run.load(plugin.id).cap_usd
        assert max(self.by_day.values()) <= DAILY_CAP_USD


@pytest.mark.parametrize("seed", range(6))
def test_spending_never_passes_a_cap(seed, new_session, monkeypatch):
    compacts = "true" if seed % 2 else "false"
    configure(f"[away]\nautomatic = true\ncompact = {compacts}\ndaily_cap_usd = {DAILY_CAP_USD}")
    world = World(seed, new_session, monkeypatch)
    for _ in range(STEPS):
        world.step()
    assert max(world.by_day.values()) > DAILY_CAP_USD / 3  # or the caps were never near
