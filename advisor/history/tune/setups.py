"""The set-ups that `tune` compares, their names, and which of them it recommends."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from advisor import words
from advisor.errors import AdvisorError
from advisor.history.replay.world import Bill, Policy
from advisor.pricing.context_limits import LARGEST, NATIVE_DEFAULT, SMALLEST
from advisor.usage import FIVE_MINUTES, ONE_HOUR

FEWEST_SESSIONS = 5
FEWEST_REQUESTS = 300
LEAST_SAVING_SHARE = 0.03  # A smaller saving is within what the simulation's assumptions could explain.
CLOSE_SHARE = 0.03  # Two savings are close if they differ by no more than this share of the bill.
_SHARE_PER_CHANGE = 0.005  # Of two set-ups with as many summaries, the longer must save this much more per change.

_WINDOWS = (NATIVE_DEFAULT, 300_000, 250_000, 200_000, 150_000)


class Changes(Struct, frozen=True):
    """What a set-up changes. None and False leave a setting as it is."""

    window: int | None = None
    ttl: int | None = None
    keeps_warm: bool = False
    trims: Literal["cold", "always"] | None = None

    @property
    def parts(self) -> list[str]:
        parts = []
        if self.window:
            parts.append(f"window-{self.window // 1_000}k")
        if self.ttl:
            parts.append(f"cache-{words.tier(self.ttl)}")
        if self.keeps_warm:
            parts.append("keep-warm")
        if self.trims:
            parts.append(f"trim-{self.trims}")
        return parts

    @property
    def name(self) -> str:
        return "+".join(self.parts)

    @property
    def needs_plugin(self) -> bool:
        return self.keeps_warm or self.trims is not None

    def on_top_of(self, present: Policy) -> Policy:
        return Policy(
            window=self.window or present.window,
            ttl=self.ttl or present.ttl,
            keeps_warm=self.keeps_warm or present.keeps_warm,
            trims=self.trims or present.trims,
        )


class Option(Struct, frozen=True):
    """A set-up, and how its replay compares with that of the present one."""

    changes: Changes
    bill: Bill
    baseline: Bill

    @property
    def saving_usd(self) -> float:
        return self.baseline.cost - self.bill.cost

    @property
    def saving_share(self) -> float:
        if not self.baseline.cost:
            return 0
        return self.saving_usd / self.baseline.cost

    @property
    def extra_summaries(self) -> int:
        return self.bill.summaries - self.baseline.summaries

    @property
    def extra_wait_seconds(self) -> int:
        return self.bill.wait_seconds - self.baseline.wait_seconds


def parse(name: str) -> Changes:
    """The changes that a name such as `window-200k+keep-warm` stands for. Raises AdvisorError."""
    window = None
    ttl = None
    keeps_warm = False
    trims: Literal["cold", "always"] | None = None
    for part in name.strip().lower().split("+"):
        size = re.fullmatch(r"window-([0-9]{3,4})k", part)
        if size and window is None and SMALLEST <= int(size[1]) * 1_000 <= LARGEST:
            window = int(size[1]) * 1_000
        elif part in ("cache-5m", "cache-1h") and ttl is None:
            ttl = ONE_HOUR if part == "cache-1h" else FIVE_MINUTES
        elif part == "keep-warm":
            keeps_warm = True
        elif part in ("trim-cold", "trim-always") and trims is None:
            trims = "cold" if part == "trim-cold" else "always"
        else:
            raise AdvisorError(
                f"No option is called `{words.one_line(name, 80)}`. Join any of these with +: one of window-100k to "
                "window-1000k, cache-5m or cache-1h, keep-warm, and trim-cold or trim-always."
            )
    return Changes(window, ttl, keeps_warm, trims)


def candidates(present: Policy, present_window: int | None, is_plan: bool) -> list[Changes]:
    """Each single change, and the combinations that came out well on public sessions."""
    other_ttl = FIVE_MINUTES if present.ttl == ONE_HOUR else ONE_HOUR
    wanted = [Changes(window=window) for window in _WINDOWS]
    wanted += [Changes(ttl=other_ttl), Changes(keeps_warm=True), Changes(trims="cold"), Changes(trims="always")]
    wanted.append(Changes(200_000, keeps_warm=True))
    wanted += [Changes(window, keeps_warm=True, trims="cold") for window in (None, 300_000, 250_000, 200_000)]
    wanted += [Changes(window, keeps_warm=True, trims="always") for window in (None, 200_000)]
    # Nobody has measured how a plan counts the two kinds of cache write, so no combination rests on giving one up.
    if not (is_plan and other_ttl == FIVE_MINUTES):
        wanted += [Changes(window, other_ttl) for window in (300_000, 200_000)]
        wanted += [Changes(window, other_ttl, keeps_warm=True, trims="cold") for window in (None, 250_000)]

    real = [_without_what_is_in_force(each, present, present_window) for each in wanted]
    return [each for each in dict.fromkeys(real) if each.parts]


def is_too_short(sessions: int, requests: int) -> bool:
    return sessions < FEWEST_SESSIONS or requests < FEWEST_REQUESTS


def recommend(options: Sequence[Option]) -> Option | None:
    """Of the options that save about as much as the best, the one with the fewest summaries."""
    worthwhile = [each for each in options if each.saving_share >= LEAST_SAVING_SHARE]
    if not worthwhile:
        return None
    best_share = max(each.saving_share for each in worthwhile)
    close = [each for each in worthwhile if each.saving_share >= best_share - CLOSE_SHARE]

    def rank(option: Option) -> tuple[int, float]:
        return option.bill.summaries, _SHARE_PER_CHANGE * len(option.changes.parts) - option.saving_share

    return min(close, key=rank)


def _without_what_is_in_force(changes: Changes, present: Policy, present_window: int | None) -> Changes:
    return Changes(
        window=None if changes.window == present_window else changes.window,
        ttl=changes.ttl,
        keeps_warm=changes.keeps_warm and not present.keeps_warm,
        trims=None if changes.trims == present.trims else changes.trims,
    )
