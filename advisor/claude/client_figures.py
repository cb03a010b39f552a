"""Parses and stores the figures that Claude Code passes to status lines and to our plugin."""

from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from advisor import locations, storage
from advisor.claude import plan_limit_log
from advisor.claude.transcript.fields import dig, items, name, number


class PlanLimit(Struct, frozen=True):
    used_percent: float
    resets_at: float | None = None


class ClientFigures(Struct, frozen=True):
    at: float
    format: int = 1
    model: str = ""
    context: int | None = None  # The input tokens of the latest response, or 0 just after a compaction.
    window: int | None = None
    used_percent: float | None = None  # How much of the auto-compact window the context fills.
    expires_at: float | None = None
    miss_at: float | None = None
    miss_causes: tuple[str, ...] = ()
    limits: dict[str, PlanLimit] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # Claude Code's own environment variables.
    effort: str = ""
    fast: bool | None = None
    cost_usd: float | None = None  # Claude Code's own total for the session.
    requests: int | None = None
    read_tokens: int | None = None  # The tokens that the latest response read from the cache.
    since: float | None = None  # When the current model, effort and speed were first seen together.
    earlier_model: str = ""  # The model in use before the last change of model, effort or speed.
    thinking: bool | None = None
    thinking_switched_at: tuple[float, ...] = ()  # When thinking was turned on or off since the latest request.


def from_input(payload: object, at: float, variables: dict[str, str]) -> ClientFigures:
    limits = {}
    for key in ("five_hour", "seven_day", "spend_limit"):
        used = _number(payload, "rate_limits", key, "used_percentage")
        if used is not None:
            limits[key] = PlanLimit(used, _number(payload, "rate_limits", key, "resets_at"))
    given_causes = items(dig(payload, "prompt_cache", "last_miss_cause", "causes"))
    causes = [name(cause, 60) for cause in given_causes[:5]]
    return ClientFigures(
        at=at,
        model=name(dig(payload, "model", "id"), 200),
        context=_count(payload, "context_window", "total_input_tokens"),
        window=_count(payload, "context_window", "context_window_size") or None,
        used_percent=_number(payload, "context_window", "used_percentage"),
        expires_at=_number(payload, "prompt_cache", "expires_at"),
        miss_at=_number(payload, "prompt_cache", "last_miss_at"),
        miss_causes=tuple(cause for cause in causes if cause),
        limits=_believable(limits),
        variables=variables,
        effort=name(dig(payload, "effort", "level"), 20),
        fast=_flag(payload, "fast_mode"),
        thinking=_flag(payload, "thinking", "enabled"),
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
    if value is None:
        return None
    return int(value)


def _flag(payload: object, *keys: str) -> bool | None:
    value = dig(payload, *keys)
    if isinstance(value, bool):
        return value
    return None


def file_for(session_id: str) -> Path:
    return locations.state_file("bridge", session_id)


def save(session_id: str, figures: ClientFigures) -> None:
    """Stores a session's figures, with what has changed since the figures stored before. Raises OSError."""
    earlier = load(session_id)
    if earlier is None:
        figures = replace(figures, since=figures.at, earlier_model="")
    elif (earlier.model, earlier.effort, earlier.fast) == (figures.model, figures.effort, figures.fast):
        figures = replace(figures, since=earlier.since or earlier.at, earlier_model=earlier.earlier_model)
    else:
        figures = replace(figures, since=figures.at, earlier_model=earlier.model)
    figures = replace(figures, thinking_switched_at=_thinking_switches(earlier, figures))
    storage.save(file_for(session_id), figures)
    _log_plan_limit(session_id, earlier, figures)


def _log_plan_limit(session_id: str, earlier: ClientFigures | None, figures: ClientFigures) -> None:
    """Logs the five-hour limit, unless the limit is unchanged and the session has spent nothing."""
    limit = figures.limits.get("five_hour")
    if limit is None or not limit.resets_at:
        return
    usd, read_tokens = _spent_between(earlier, figures)
    if not usd and earlier and earlier.limits.get("five_hour") == limit:
        return
    reading = plan_limit_log.PlanReading(
        at=figures.at,
        used_percent=limit.used_percent,
        resets_at=limit.resets_at,
        session=session_id,
        model=figures.model,
        usd=usd,
        read_tokens=read_tokens,
        account=plan_limit_log.account_of(locations.claude_root()),  # The client that started us passed its folder on.
    )
    plan_limit_log.append(reading)


def _thinking_switches(earlier: ClientFigures | None, figures: ClientFigures) -> tuple[float, ...]:
    """When thinking was turned on or off since the latest request.

    A switch that first shows together with a new request may have come before that request, so is not counted.
    """
    if earlier is None or (earlier.context, earlier.requests) != (figures.context, figures.requests):
        return ()
    if None in (earlier.thinking, figures.thinking) or earlier.thinking == figures.thinking:
        return earlier.thinking_switched_at
    return (*earlier.thinking_switched_at, figures.at)


def _spent_between(earlier: ClientFigures | None, figures: ClientFigures) -> tuple[float, int]:
    """The dollars spent, and the tokens read from the cache, between two sets of figures.

    The status line can miss requests. Each missed request is taken to have read as much as the latest one.
    """
    if not earlier or earlier.cost_usd is None or figures.cost_usd is None or figures.cost_usd <= earlier.cost_usd:
        return 0, 0
    requests = 1
    if figures.requests is not None and earlier.requests is not None:
        requests = max(0, figures.requests - earlier.requests)
    return figures.cost_usd - earlier.cost_usd, requests * (figures.read_tokens or 0)


def load(session_id: str) -> ClientFigures | None:
    figures = storage.load(file_for(session_id), ClientFigures)
    if figures is None:
        return None
    return replace(figures, limits=_believable(figures.limits))
