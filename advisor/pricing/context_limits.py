"""The context window and the auto-compact trigger, by Claude Code's own order of precedence."""

import re

from msgspec import Struct

from advisor.baseline.price_table import ModelInfo, canonical
from advisor.client.client_figures import ClientFigures
from advisor.client.settings import ClientSettings
from advisor.config import Setup
from advisor.session.meter_reading import MeterReading
from advisor.transcript.fields import dig

RESERVE = 33_000
SMALLEST, STANDARD, NATIVE_DEFAULT, LARGEST = 100_000, 200_000, 400_000, 1_000_000
OVERSHOOT = 3_000  # the client counts roughly, so a request may pass its trigger by a little
_OUTPUT_RESERVE = 20_000  # the percentage override applies to the window less this
# The 400k default was absent from every release seen before the first, and was seen in the second.
_DEFAULT_MAY_BE_400K_SINCE, _DEFAULT_IS_400K_SINCE = (2, 1, 300), (2, 1, 358)
# From the first release on, a model's 1M variant can be the default. From the second, transcripts name it.
_MAY_BE_EXTENDED_SINCE, _NAMES_VARIANT_SINCE = (2, 1, 76), (2, 1, 300)
_IDLE_TOKENS = 200_000


class Limits(Struct, frozen=True):
    window: int | None
    compact_at: int | None
    source: str  # where `compact_at` came from, or why there is none
    can_compact: bool = True
    idle_compact_from: int | None = None  # the context from which the client may compact an idle session
    is_guess: bool = False  # nothing has shown `compact_at`, and this client may have another


def parse_window(value: object, short_means_thousands: bool = False) -> int | None:
    """`500k`, `1M` or `500000`, within the client's range. None for anything else."""
    found = value is not None and re.fullmatch(r"(\d{1,12}(?:\.\d{1,6})?)([km]?)", str(value).strip().lower())
    if not found or not (size := float(found[1])):
        return None
    unit = found[2] or ("k" if short_means_thousands and 100 <= size <= 1000 else "")
    return min(LARGEST, max(SMALLEST, round(size * {"k": 1e3, "m": 1e6, "": 1}[unit])))


def resolve(reading: MeterReading, setup: Setup, settings: ClientSettings, figures: ClientFigures | None) -> Limits:
    model = setup.price_table.model(reading.model)
    if figures and canonical(figures.model) != canonical(reading.model or ""):
        figures = None
    if figures and figures.window and max(reading.peak, figures.context or 0) > figures.window:
        figures = None  # the context disproves the window that it claims
    window = (figures and figures.window) or _window(reading, model, settings)
    for switch in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT"):
        if settings.is_set(switch):
            return Limits(window, None, f"off ({switch})", can_compact=switch != "DISABLE_COMPACT")
    if settings.get("autoCompactEnabled") is False:
        return Limits(window, None, "off (autoCompactEnabled)")
    chosen = _chosen(reading.model, setup, settings)
    size, source = chosen or _default(reading, model, window)
    is_guess = not chosen and not (figures and _confirms(figures, size)) and _is_guess(reading, model, window, figures)
    if size and window:
        size = min(size, window)
    shown = _shown_by_client(figures, size)
    if shown:
        size, source, is_guess = shown, "roughly, from Claude Code's status line", False
    trigger = size and size - RESERVE
    percent = settings.variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "").strip()
    share = float(percent) / 100 if re.fullmatch(r"\d{1,3}(?:\.\d+)?", percent) else 0
    if size and trigger and 0 < (lowered := int((size - _OUTPUT_RESERVE) * share)) < trigger:
        trigger, source = lowered, "set by CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
    elif not (chosen or shown) and (seen := reading.learned.auto_compacted_at):
        is_guess = False
        if seen < 0.9 * (trigger or LARGEST):
            trigger, source = seen, "where it last happened in this session"
    source = "a guess for this version of Claude Code" if is_guess else source
    return Limits(window, trigger, source, idle_compact_from=_idle_threshold(settings), is_guess=is_guess)


def _is_guess(
    reading: MeterReading, model: ModelInfo | None, window: int | None, figures: ClientFigures | None
) -> bool:
    if model is None or window is None:
        return False
    if model.extends:
        is_unmarked = _MAY_BE_EXTENDED_SINCE <= reading.release < _NAMES_VARIANT_SINCE
        return window < LARGEST and is_unmarked and not (figures and figures.window)
    is_unseen = not reading.release or _DEFAULT_MAY_BE_400K_SINCE <= reading.release < _DEFAULT_IS_400K_SINCE
    return window > NATIVE_DEFAULT and is_unseen and not _passed_the_default(reading)


def _passed_the_default(reading: MeterReading) -> bool:
    return reading.peak > NATIVE_DEFAULT - RESERVE + OVERSHOOT


def _window(reading: MeterReading, model: ModelInfo | None, settings: ClientSettings) -> int | None:
    if model is None or model.window is None:
        stated = parse_window(settings.variables.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))
        return stated if stated and reading.peak <= stated else None
    if reading.peak > STANDARD:
        return max(model.window, LARGEST)
    if settings.is_set("CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        return min(model.window, STANDARD)
    named = reading.extended or (reading.model or "").endswith("[1m]") or str(settings.get("model")).endswith("[1m]")
    outgrown = reading.peak > model.window - RESERVE + OVERSHOOT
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


def _default(reading: MeterReading, model: ModelInfo | None, window: int | None) -> tuple[int | None, str]:
    if window is None:
        return None, "unknown for this model"
    if window <= NATIVE_DEFAULT or (model and model.extends):
        return window, "model default"
    if () < reading.release < _DEFAULT_MAY_BE_400K_SINCE:
        return window, "the default in this version of Claude Code"
    if _passed_the_default(reading):
        return window, "none came at the usual 367k, so it must be near the model's limit"
    return NATIVE_DEFAULT, "model default"


def _implied(figures: ClientFigures | None) -> tuple[float, float] | None:
    """The least and the largest window that fit the client's whole-number percentage."""
    if not (figures and figures.context and figures.used_percent and 5 <= figures.used_percent < 100):
        return None
    return 100 * figures.context / (figures.used_percent + 1), 100 * figures.context / (figures.used_percent - 1)


def _confirms(figures: ClientFigures, size: int | None) -> bool:
    bounds = _implied(figures)
    return bool(bounds and size and bounds[0] <= size <= bounds[1])


def _shown_by_client(figures: ClientFigures | None, assumed: int | None) -> int | None:
    """The window that the client's percentage implies, where that rules ours out."""
    bounds = _implied(figures)
    if not (bounds and figures and figures.context and figures.used_percent) or _confirms(figures, assumed):
        return None
    low, high = bounds
    middle = 100 * figures.context / figures.used_percent
    rounded = (round(middle / step) * step for step in (100_000, 50_000, 10_000, 1_000))
    size = next((each for each in rounded if low <= each <= high), None)
    return size if size and SMALLEST <= size <= LARGEST else None


def _idle_threshold(settings: ClientSettings) -> int | None:
    if settings.get("idleCompaction") is False:
        return None
    return parse_window(settings.variables.get("CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS")) or _IDLE_TOKENS
