"""The figures that Claude Code passes to status lines, kept for the app to read."""

from pathlib import Path

from msgspec import Struct, field

from advisor import locations, storage
from advisor.transcript.fields import dig, items, name


class PlanLimit(Struct, frozen=True):
    used_percent: float
    resets_at: float | None = None


class Figures(Struct, frozen=True):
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


def from_input(payload: object, at: float, variables: dict[str, str]) -> Figures:
    limits = {
        key: PlanLimit(used, _number(payload, "rate_limits", key, "resets_at"))
        for key in ("five_hour", "seven_day", "spend_limit")
        if (used := _number(payload, "rate_limits", key, "used_percentage")) is not None
    }
    context = _number(payload, "context_window", "total_input_tokens")
    causes = items(dig(payload, "prompt_cache", "last_miss_cause", "causes"))[:5]
    return Figures(
        at=at,
        model=name(dig(payload, "model", "id"), 200),
        context=None if context is None else int(context),
        window=int(_number(payload, "context_window", "context_window_size") or 0) or None,
        used_percent=_number(payload, "context_window", "used_percentage"),
        expires_at=_number(payload, "prompt_cache", "expires_at"),
        miss_at=_number(payload, "prompt_cache", "last_miss_at"),
        miss_causes=tuple(filter(None, (name(cause, 60) for cause in causes))),
        limits=limits,
        variables=variables,
    )


def _number(payload: object, *keys: str) -> float | None:
    value = dig(payload, *keys)
    return (
        float(value) if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e10 else None
    )


def file_for(session_id: str) -> Path:
    return locations.state_file("bridge", session_id)


def save(session_id: str, figures: Figures) -> None:
    storage.save(file_for(session_id), figures)


def load(session_id: str) -> Figures | None:
    return storage.load(file_for(session_id), Figures)
