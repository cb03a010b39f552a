"""Parses and stores the figures that Claude Code passes to status lines and to our plugin.

Both report into one record for each session. Neither gives every figure, and either may fall silent, so the record
keeps the freshest reading of each figure, with who gave it and when.
"""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from advisor import locations
from advisor.claude import plan_limit_log, settings
from advisor.claude.transcript.fields import dig, items, name, number
from advisor.store import records

Source = Literal["status line", "plugin"]

LIMITS = ("five_hour", "seven_day", "spend_limit")
# The fields that a report can give. Each limit is a figure too, under its own name.
_FIGURES = (
    *("model", "effort", "fast", "thinking", "context", "window", "compact_window", "used_percent", "used_of"),
    *("expires_at", "miss_at", "miss_causes", "cost_usd", "requests", "logged_requests", "read_tokens"),
)


class Origin(Struct, frozen=True):
    source: Source
    at: float


class PlanLimit(Struct, frozen=True):
    used_percent: float
    resets_at: float | None = None


class ClientFigures(Struct, frozen=True):
    at: float  # The time of the latest report. `origin_of` gives the time of each figure.
    format: int = 1
    model: str = ""
    context: int | None = None  # The input tokens of the latest response, or 0 just after a compaction.
    window: int | None = None
    compact_window: int | None = None  # The window that auto-compact keeps the context within.
    used_percent: float | None = None  # How much of that window the context fills.
    used_of: int | None = None  # The context that the percentage was given for.
    expires_at: float | None = None
    miss_at: float | None = None
    miss_causes: tuple[str, ...] = ()
    limits: dict[str, PlanLimit] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # Claude Code's own environment variables.
    effort: str = ""
    fast: bool | None = None
    cost_usd: float | None = None  # Claude Code's own total for the session.
    requests: int | None = None  # The status line's count of requests.
    logged_requests: int | None = None  # The transcript's count, when the plugin last reported.
    read_tokens: int | None = None  # The tokens that the latest response read from the cache.
    since: float | None = None  # When the current model, effort and speed were first seen together.
    earlier_model: str = ""  # The model in use before the last change of model, effort or speed.
    thinking: bool | None = None
    thinking_switched_at: tuple[float, ...] = ()  # When thinking was turned on or off since the latest request.
    origins: dict[str, Origin] = field(default_factory=dict)

    def origin_of(self, figure: str) -> Origin:
        # A record without origins came from one report, and only a status line reports the speed.
        return self.origins.get(figure) or Origin("plugin" if self.fast is None else "status line", self.at)

    def since_time(self, moment: float, *figures: str) -> "ClientFigures":
        """Leaves out each of these figures, or each of all, that was last reported before a time."""
        stale = [each for each in figures or (*_FIGURES, *LIMITS) if self.origin_of(each).at < moment]
        limits = {key: limit for key, limit in self.limits.items() if key not in stale}
        return replace(self, limits=limits, **{each: getattr(_BLANK, each) for each in stale if each in _FIGURES})


_BLANK = ClientFigures(0)


def from_input(payload: object, at: float, variables: dict[str, str]) -> ClientFigures:
    limits = {}
    for key in LIMITS:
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
        limits=limits,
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
    return records.CLIENT_FIGURES.file(session_id)


def load(session_id: str) -> ClientFigures | None:
    figures = records.CLIENT_FIGURES.load(session_id, ClientFigures)
    if figures is None:
        return None
    used_of = figures.used_of if figures.origins else figures.context
    variables = settings.users_own(figures.variables)
    return replace(figures, limits=_believable(figures.limits), used_of=used_of, variables=variables)


def save(session_id: str, report: ClientFigures, source: Source = "status line") -> None:
    """Adds a report to the session's record, and notes what has changed since the report before. Raises OSError."""
    report = replace(report, limits=_believable(report.limits))
    earlier = load(session_id) or ClientFigures(report.at)
    figures = _merged(earlier, report, source)
    if _choice_in(earlier) == _choice_in(figures):
        figures = replace(figures, since=earlier.since or earlier.at)
    else:
        figures = replace(figures, since=report.at, earlier_model=earlier.model)
    figures = replace(figures, thinking_switched_at=_thinking_switches(earlier, figures))
    records.CLIENT_FIGURES.save(session_id, figures)
    _log_plan_limits(session_id, earlier, figures, source)


def _merged(earlier: ClientFigures, report: ClientFigures, source: Source) -> ClientFigures:
    given = {each: getattr(report, each) for each in _FIGURES if getattr(report, each) != getattr(_BLANK, each)}
    if source == "status line" and report.model:
        given["effort"] = report.effort  # A model with no effort levels reports none.
    if report.used_percent is not None:
        given["used_of"] = report.context
    if report.miss_at is not None:
        given["miss_causes"] = report.miss_causes

    limits = earlier.limits | report.limits
    if not report.limits and _spent_between(earlier, report):
        limits = {}  # A request was answered with no limits, so the session is no longer on a plan.

    kept = [each for each in _FIGURES if getattr(earlier, each) != getattr(_BLANK, each)]
    origins = {each: earlier.origin_of(each) for each in (*kept, *limits)}
    origins |= dict.fromkeys((*given, *report.limits), Origin(source, report.at))
    variables = settings.users_own(report.variables, earlier.variables)
    return replace(earlier, at=report.at, limits=limits, variables=variables, origins=origins, **given)


def _choice_in(figures: ClientFigures) -> tuple[str, str, bool | None]:
    return figures.model.removesuffix("[1m]"), figures.effort, figures.fast


def _thinking_switches(earlier: ClientFigures, figures: ClientFigures) -> tuple[float, ...]:
    """When thinking was turned on or off since the latest request.

    A switch that first shows together with a new request may have come before that request, so is not counted.
    """
    if (earlier.context, earlier.requests) != (figures.context, figures.requests):
        return ()
    if None in (earlier.thinking, figures.thinking) or earlier.thinking == figures.thinking:
        return earlier.thinking_switched_at
    return (*earlier.thinking_switched_at, figures.at)


def _log_plan_limits(session_id: str, earlier: ClientFigures, figures: ClientFigures, source: Source) -> None:
    """Logs the plan's limits, unless they are unchanged and the session has spent nothing."""
    usd = _spent_between(earlier, figures)
    if not usd and earlier.limits == figures.limits:
        return
    five_hour = figures.limits.get("five_hour", PlanLimit(0))
    week = figures.limits.get("seven_day", PlanLimit(0))
    if not (five_hour.resets_at or week.resets_at):
        return
    reading = plan_limit_log.PlanReading(
        at=figures.at,
        used_percent=five_hour.used_percent,
        resets_at=five_hour.resets_at or 0,
        session=session_id,
        model=figures.model,
        usd=usd,
        read_tokens=_read_between(earlier, figures, source) if usd else 0,
        account=plan_limit_log.account_of(locations.claude_root()),  # The client that started us passed its folder on.
        week_percent=week.used_percent,
        week_resets_at=week.resets_at or 0,
    )
    plan_limit_log.append(reading)


def _spent_between(earlier: ClientFigures, later: ClientFigures) -> float:
    if earlier.cost_usd is None or later.cost_usd is None:
        return 0
    return max(0, later.cost_usd - earlier.cost_usd)


def _read_between(earlier: ClientFigures, later: ClientFigures, source: Source) -> int:
    """The tokens read from the cache. Each request between two reports is taken to have read as much as the latest."""
    before, after = earlier.requests, later.requests
    if source == "plugin":
        before, after = earlier.logged_requests, later.logged_requests
    requests = 1 if before is None or after is None else max(0, after - before)
    return requests * (later.read_tokens or 0)
