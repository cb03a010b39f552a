"""The figures that Claude Code passes to status lines and to our plugin, kept for every front end to read."""

from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from advisor import locations, storage
from advisor.client import plan_limit_log
from advisor.transcript.fields import dig, items, name, number


class PlanLimit(Struct, frozen=True):
    used_percent: float
    resets_at: float | None = None


class ClientFigures(Struct, frozen=True):
    at: float
    format: int = 1
    model: str = ""
    context: int | None = None  # the latest response's input side; 0 after a compaction
    window: int | None = None
    used_percent: float | None = None  # of the auto-compact window
    expires_at: float | None = None
    miss_at: float | None = None
    miss_causes: tuple[str, ...] = ()
    limits: dict[str, PlanLimit] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # as the client has them
    effort: str = ""
    fast: bool | None = None
    cost_usd: float | None = None  # the client's own total for the session
    requests: int | None = None
    read_tokens: int | None = None  # by the latest response
    since: float | None = None  # the model, effort and speed have been these since then
    earlier_model: str = ""  # before that
    thinking: bool | None = None
    thinking_switched_at: tuple[float, ...] = ()  # each time since the figures last showed a new request


def from_input(payload: object, at: float, variables: dict[str, str]) -> ClientFigures:
    limits = {
        key: PlanLimit(used, _number(payload, "rate_limits", key, "resets_at"))
        for key in ("five_hour", "seven_day", "spend_limit")
        if (used := _number(payload, "rate_limits", key, "used_percentage")) is not None
    }
    causes = items(dig(payload, "prompt_cache", "last_miss_cause", "causes"))[:5]
    thinking = dig(payload, "thinking", "enabled")
    return ClientFigures(
        at=at,
        model=name(dig(payload, "model", "id"), 200),
        context=_count(payload, "context_window", "total_input_tokens"),
        window=_count(payload, "context_window", "context_window_size") or None,
        used_percent=_number(payload, "context_window", "used_percentage"),
        expires_at=_number(payload, "prompt_cache", "expires_at"),
        miss_at=_number(payload, "prompt_cache", "last_miss_at"),
        miss_causes=tuple(filter(None, (name(cause, 60) for cause in causes))),
        limits=_believable(limits),
        variables=variables,
        effort=name(dig(payload, "effort", "level"), 20),
        fast=fast if isinstance(fast := dig(payload, "fast_mode"), bool) else None,
        thinking=thinking if isinstance(thinking, bool) else None,
        cost_usd=_number(payload, "cost", "total_cost_usd"),
        requests=_count(payload, "prompt_cache", "requests"),
        read_tokens=_count(payload, "context_window", "current_usage", "cache_read_input_tokens"),
    )


def _believable(limits: dict[str, PlanLimit]) -> dict[str, PlanLimit]:
    return {key: limit for key, limit in limits.items() if plan_limit_log.is_in_range(limit.used_percent, key)}


def _number(payload: object, *keys: str) -> float | None:
    return number(dig(payload, *keys))


def _count(payload: object, *keys: str) -> int | None:
    value = _number(payload, *keys)
    return None if value is None else int(value)


def file_for(session_id: str) -> Path:
    return locations.state_file("bridge", session_id)


def save(session_id: str, figures: ClientFigures) -> None:
    """Also notes what has changed since the figures before. Raises OSError."""
    earlier = load(session_id)
    if earlier and (earlier.model, earlier.effort, earlier.fast) == (figures.model, figures.effort, figures.fast):
        figures = replace(figures, since=earlier.since or earlier.at, earlier_model=earlier.earlier_model)
    else:
        figures = replace(figures, since=figures.at, earlier_model=earlier.model if earlier else "")
    figures = replace(figures, thinking_switched_at=_thinking_switches(earlier, figures))
    storage.save(file_for(session_id), figures)
    if (limit := figures.limits.get("five_hour")) and limit.resets_at:
        usd, read = _spent_between(earlier, figures)
        if usd or not earlier or earlier.limits.get("five_hour") != limit:
            used, resets_at = limit.used_percent, limit.resets_at
            plan_limit_log.append(
                plan_limit_log.PlanReading(figures.at, used, resets_at, session_id, figures.model, usd, read)
            )


def _thinking_switches(earlier: ClientFigures | None, figures: ClientFigures) -> tuple[float, ...]:
    """A switch that first shows together with a new request may have come before it, so it is not counted."""
    if earlier is None or (earlier.context, earlier.requests) != (figures.context, figures.requests):
        return ()
    if None in (earlier.thinking, figures.thinking) or earlier.thinking == figures.thinking:
        return earlier.thinking_switched_at
    return (*earlier.thinking_switched_at, figures.at)


def _spent_between(earlier: ClientFigures | None, figures: ClientFigures) -> tuple[float, int]:
    """Dollars, and the tokens read from the cache. A status line can skip requests, which read about as much."""
    if not earlier or earlier.cost_usd is None or figures.cost_usd is None or figures.cost_usd <= earlier.cost_usd:
        return 0, 0
    requests = 1 if figures.requests is None or earlier.requests is None else figures.requests - earlier.requests
    return figures.cost_usd - earlier.cost_usd, max(0, requests) * (figures.read_tokens or 0)


def load(session_id: str) -> ClientFigures | None:
    figures = storage.load(file_for(session_id), ClientFigures)
    if figures is None:
        return None
    return replace(figures, limits=_believable(figures.limits))
