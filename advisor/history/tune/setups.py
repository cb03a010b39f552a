"""The set-ups that `tune` compares, and their names."""

import re
from typing import Literal

from msgspec import Struct

from advisor import words
from advisor.config import Billing
from advisor.errors import AdvisorError
from advisor.history.replay.world import Policy
from advisor.pricing.context_limits import LARGEST, NATIVE_DEFAULT, SMALLEST, STANDARD
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_WINDOWS = (NATIVE_DEFAULT, 300_000, 250_000, STANDARD, 150_000)


class Changes(Struct, frozen=True):
    """What a set-up changes. None and False leave a setting as it is."""

    window: int | None = None
    ttl: int | None = None
    keeps_warm: bool = False
    trims: Literal["cold", "always"] | None = None
    turn_usd: int | None = None  # A budget for each turn. No replay can say what it saves.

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
        if self.turn_usd:
            parts.append(f"budget-{self.turn_usd}")
        return parts

    @property
    def name(self) -> str:
        return "+".join(self.parts)

    @property
    def needs_plugin(self) -> bool:
        return self.keeps_warm or self.trims is not None or self.turn_usd is not None

    def on_top_of(self, present: Policy) -> Policy:
        return Policy(
            window=self.window or present.window,
            ttl=self.ttl or present.ttl,
            keeps_warm=self.keeps_warm or present.keeps_warm,
            trims=self.trims or present.trims,
        )


_FOR_A_KEY = Changes(STANDARD, keeps_warm=True, trims="always")
# On a plan, reads count for little, so a smaller context seldom repays a summary or a trim of a warm cache.
# The window is Claude Code's present default, so it changes only for those who let the context grow further.
_FOR_A_PLAN = Changes(NATIVE_DEFAULT, keeps_warm=True, trims="cold")


def standard(billing: Billing | None) -> Changes:
    """The set-up that did best on public sessions. Unknown billing gets the plan's, which is a gain under either."""
    return _FOR_A_KEY if billing == "api" else _FOR_A_PLAN


def rivals(billing: Billing | None, present: Policy) -> list[Changes]:
    """The set-ups that suit some people better than the standard one."""
    if billing == "plan":
        # Nobody has measured how a plan counts the two kinds of cache write, so no rival changes the lifetime.
        return [Changes(300_000, keeps_warm=True, trims="cold")]
    if billing is None:
        return [_FOR_A_KEY]
    with_the_same_window = Changes(keeps_warm=True, trims="always")
    return [with_the_same_window, Changes(STANDARD, other_ttl(present), keeps_warm=True, trims="always")]


def others(billing: Billing | None, present: Policy) -> list[Changes]:
    """Each single change, and the combinations that need no plugin."""
    found = [Changes(window) for window in _WINDOWS]
    found += [Changes(ttl=other_ttl(present)), Changes(keeps_warm=True), Changes(trims="cold"), Changes(trims="always")]
    if billing != "plan" or other_ttl(present) == ONE_HOUR:
        found += [Changes(window, other_ttl(present)) for window in (300_000, STANDARD)]
    return found


def other_ttl(present: Policy) -> int:
    return FIVE_MINUTES if present.ttl == ONE_HOUR else ONE_HOUR


def parse(name: str) -> Changes:
    """The changes that a name such as `window-200k+keep-warm` stands for. Raises AdvisorError."""
    window = None
    ttl = None
    keeps_warm = False
    trims: Literal["cold", "always"] | None = None
    turn_usd = None
    for part in name.strip().lower().split("+"):
        size = re.fullmatch(r"window-([0-9]{3,4})k", part)
        budget = re.fullmatch(r"budget-([1-9][0-9]{0,2})", part)
        if size and window is None and SMALLEST <= int(size[1]) * 1_000 <= LARGEST:
            window = int(size[1]) * 1_000
        elif part in ("cache-5m", "cache-1h") and ttl is None:
            ttl = ONE_HOUR if part == "cache-1h" else FIVE_MINUTES
        elif part == "keep-warm":
            keeps_warm = True
        elif part in ("trim-cold", "trim-always") and trims is None:
            trims = "cold" if part == "trim-cold" else "always"
        elif budget and turn_usd is None:
            turn_usd = int(budget[1])
        else:
            raise AdvisorError(
                f"No option is called `{words.one_line(name, 80)}`. Join any of these with +: one of window-100k to "
                "window-1000k, cache-5m or cache-1h, keep-warm, trim-cold or trim-always, and budget-1 to budget-999."
            )
    return Changes(window, ttl, keeps_warm, trims, turn_usd)
