"""Each cause of a lost cache: what it cost in all, what it means, and what to do about it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.report.incidents import Restart
from advisor.report.spend import sum_if_known
from advisor.session import misses
from advisor.session.history import EXPIRED

_AT_A_RESET = "at the start of a session, or right after /clear or /compact."
_EXPLAINED = {
    EXPIRED: ("A pause outlasted the cache", "Run /compact before a long break, or start afresh after one."),
    misses.MODEL: ("The model was changed", f"Choose the model {_AT_A_RESET}"),
    misses.EFFORT: ("The effort level was changed", f"Set the effort {_AT_A_RESET}"),
    misses.FAST: ("Fast mode was switched", f"Switch it {_AT_A_RESET}"),
    misses.UPGRADE: ("Claude Code was upgraded", "Finish or compact a large session before you restart to upgrade."),
    misses.RESUME: ("The session was closed and resumed", "Leave a large session open over a short break."),
    misses.TIER: ("The cache lifetime changed", 'Set "promptCacheTtl" once, and change it only between sessions.'),
    "tools changed": ("The set of tools changed", f"Connect MCP servers and plugins {_AT_A_RESET}"),
    "system prompt changed": ("The system prompt changed", f"Change the output style and other settings {_AT_A_RESET}"),
    "earlier messages changed": (
        "Earlier messages were altered",
        "Check any proxy or plugin that rewrites requests. Otherwise it is Claude Code's doing; keep it up to date.",
    ),
}
_UNEXPLAINED = (
    "No cause was recorded",
    "These can be the server's own. A smaller context makes each cheaper, and with "
    "`session-advisor install --statusline` the app shows Claude Code's reason.",
)


class Cause(Struct, frozen=True):
    cause: str
    count: int
    extra_usd: float | None
    remedy: str


def meaning(cause: str) -> str:
    return _EXPLAINED.get(cause, _UNEXPLAINED)[0]


def dearest_first(restarts: Sequence[Restart]) -> list[Cause]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    for each in restarts:
        costs[each.cause].append(each.extra_usd)
    found = [
        Cause(cause, len(costs[cause]), sum_if_known(costs[cause]), _EXPLAINED.get(cause, _UNEXPLAINED)[1])
        for cause in costs
    ]
    return sorted(found, key=lambda each: -(each.extra_usd or 0))
