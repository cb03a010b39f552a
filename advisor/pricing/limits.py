"""The context window and the auto-compact trigger, by Claude Code's own order of precedence."""

import re

from msgspec import Struct

from advisor.baseline.table import Model, canonical
from advisor.client.bridge import Figures
from advisor.client.settings import ClientSettings
from advisor.config import Setup
from advisor.session.snapshot import Snapshot
from advisor.transcript.fields import dig

RESERVE = 33_000
SMALLEST, STANDARD, NATIVE_DEFAULT, LARGEST = 100_000, 200_000, 400_000, 1_000_000
OVERSHOOT = 3_000  # the client counts roughly, so a request may pass its trigger by a little
_IDLE_TOKENS = 200_000


class Limits(Struct, frozen=True):
    window: int | None
    compact_at: int | None
    source: str  # where `compact_at` came from, or why there is none
    can_compact: bool = True
    idle_compact_from: int | None = None  # the context from which the client may compact an idle session


def parse_window(value: object, short_means_thousands: bool = False) -> int | None:
    """`500k`, `1M` or `500000`, within the client's range. None for anything else."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,6})?)([km]?)", str(value).strip().lower())
    if not found or not (size := float(found[1])):
        return None
    unit = found[2] or ("k" if short_means_thousands and 100 <= size <= 1000 else "")
    return min(LARGEST, max(SMALLEST, round(size * {"k": 1e3, "m": 1e6, "": 1}[unit])))


def resolve(snapshot: Snapshot, setup: Setup, settings: ClientSettings, figures: Figures | None) -> Limits:
    model = setup.prices.model(snapshot.model)
    if figures and canonical(figures.model) != canonical(snapshot.model or ""):
        figures = None
    window = (figures and figures.window) or _window(snapshot, model, settings)
    for switch in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT"):
        if settings.is_set(switch):
            return Limits(window, None, f"off ({switch})", can_compact=switch != "DISABLE_COMPACT")
    if settings.get("autoCompactEnabled") is False:
        return Limits(window, None, "off (autoCompactEnabled)")
    chosen = _chosen(snapshot.model, setup, settings)
    size, source = chosen or _default(snapshot, model, window)
    if size and window:
        size = min(size, window)
    shown = _shown_by_client(figures, size)
    if shown:
        size, source = shown, "Claude Code's status line, roughly"
    trigger = size and size - RESERVE
    percent = settings.variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "")
    if size and trigger and re.fullmatch(r"[1-9]\d?", percent) and size * int(percent) // 100 < trigger:
        trigger, source = size * int(percent) // 100, "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
    elif not (chosen or shown) and (seen := snapshot.learned.auto_compacted_at) and seen < 0.9 * (trigger or LARGEST):
        trigger, source = seen, "the last auto-compaction here"
    return Limits(window, trigger, source, idle_compact_from=_idle_threshold(settings))


def _window(snapshot: Snapshot, model: Model | None, settings: ClientSettings) -> int | None:
    if model is None or model.window is None:
        return parse_window(settings.variables.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))
    if snapshot.peak > STANDARD:
        return max(model.window, LARGEST)
    if settings.is_set("CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        return min(model.window, STANDARD)
    named = snapshot.extended or (snapshot.model or "").endswith("[1m]") or str(settings.get("model")).endswith("[1m]")
    outgrown = snapshot.peak > model.window - RESERVE + OVERSHOOT
    return LARGEST if model.extends and (named or outgrown) else model.window


def _chosen(model: str | None, setup: Setup, settings: ClientSettings) -> tuple[int, str] | None:
    if size := parse_window(settings.variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")):
        return size, "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
    flag = setup.config.autocompact
    if flag is not None:
        size = parse_window(flag, short_means_thousands=True)
        return (size, "--autocompact, as you stated it") if size else None
    for scope, values in settings.scopes:
        own = _model_setting(values.get("modelSettings"), model)
        if own == "auto":
            return None
        if size := parse_window(own):
            return size, f"modelSettings in {scope} settings"
        if size := parse_window(values.get("autoCompactWindow")):
            return size, f"autoCompactWindow in {scope} settings"
    return None


def _model_setting(by_model: object, model: str | None) -> object:
    if not isinstance(by_model, dict) or model is None:
        return None
    windows = (
        dig(values, "autoCompactWindow") for key, values in by_model.items() if canonical(key) == canonical(model)
    )
    return next((window for window in windows if window is not None), None)


def _default(snapshot: Snapshot, model: Model | None, window: int | None) -> tuple[int | None, str]:
    if window is None:
        return None, "unknown for this model"
    if window <= NATIVE_DEFAULT or (model and model.extends):
        return window, "model default"
    if snapshot.peak > NATIVE_DEFAULT - RESERVE + OVERSHOOT:
        return window, "the full window, since the context passed the default"
    return NATIVE_DEFAULT, "model default"


def _shown_by_client(figures: Figures | None, assumed: int | None) -> int | None:
    """The window that the client's whole-number percentage implies, where that rules ours out."""
    if not (figures and figures.context and figures.used_percent and 5 <= figures.used_percent < 100):
        return None
    low, high = (100 * figures.context / (figures.used_percent + slack) for slack in (1, -1))
    if assumed and low <= assumed <= high:
        return None
    middle = 100 * figures.context / figures.used_percent
    rounded = (round(middle / step) * step for step in (100_000, 50_000, 10_000, 1_000))
    size = next((each for each in rounded if low <= each <= high), None)
    return size if size and SMALLEST <= size <= LARGEST else None


def _idle_threshold(settings: ClientSettings) -> int | None:
    if settings.get("idleCompaction") is False:
        return None
    return parse_window(settings.variables.get("CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS")) or _IDLE_TOKENS
