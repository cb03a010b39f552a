"""The context window and the auto-compact trigger, by Claude Code's own order of precedence."""

import re
from typing import NamedTuple

from msgspec import Struct

from advisor.claude.client_figures import ClientFigures
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.fields import dig
from advisor.config import Setup
from advisor.pricing.price_table import ModelInfo, canonical
from advisor.session.meter.meter_reading import MeterReading

RESERVE = 33_000  # Claude Code compacts this many tokens short of the auto-compact window.
SMALLEST = 100_000
STANDARD = 200_000
NATIVE_DEFAULT = 400_000  # The default auto-compact window of a model whose own window is 1M.
LARGEST = 1_000_000
OVERSHOOT = 3_000  # Claude Code counts roughly, so a request may pass the trigger by this many tokens.
_OUTPUT_RESERVE = 20_000  # The percentage override applies to the window minus this many tokens.
_IDLE_TOKENS = 200_000  # By default, Claude Code compacts an idle session only from this size.
_UNITS = {"k": 1e3, "m": 1e6, "": 1}

# No Claude Code release that we saw before this one had the 400k default window.
_DEFAULT_MAY_BE_400K_SINCE = (2, 1, 300)
# The first release that was seen to have the 400k default window.
_DEFAULT_IS_400K_SINCE = (2, 1, 358)
# From this release on, a model's 1M variant can be the default.
_MAY_BE_EXTENDED_SINCE = (2, 1, 76)
# From this release on, transcripts say when a model's 1M variant is in use.
_NAMES_VARIANT_SINCE = (2, 1, 300)


class Limits(Struct, frozen=True):
    window: int | None
    compact_at: int | None
    source: str  # Says where `compact_at` came from, or why there is no trigger.
    can_compact: bool = True
    idle_compact_from: int | None = None  # From this size of context, Claude Code may compact an idle session.
    is_guess: bool = False  # Nothing has confirmed `compact_at`, and this release may use another trigger.
    is_switched_off: bool = False  # A setting turns auto-compaction off.


class _CompactWindow(NamedTuple):
    """The window that auto-compact keeps the context within, and where its size came from."""

    size: int | None
    source: str


class _ImpliedWindow(NamedTuple):
    """The window sizes that agree with what Claude Code reports: the window itself, or a rounded percentage of it."""

    low: float
    middle: float
    high: float
    source: str

    def allows(self, size: int | None) -> bool:
        return size is not None and self.low <= size <= self.high

    def roundest_size(self) -> int | None:
        for step in (100_000, 50_000, 10_000, 1_000, 1):
            size = round(self.middle / step) * step
            if self.allows(size):
                return size
        return None


def parse_window(value: object, short_means_thousands: bool = False) -> int | None:
    """Reads a size such as `500k`, `1M` or `500000`, and clamps it to Claude Code's range. Other text gives None."""
    if value is None:
        return None
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,6})?)([km]?)", str(value).strip().lower())
    if not found:
        return None
    size = float(found[1])
    unit = found[2]
    if size == 0:
        return None
    if not unit and short_means_thousands and 100 <= size <= 1000:
        unit = "k"
    return min(LARGEST, max(SMALLEST, round(size * _UNITS[unit])))


def resolve(reading: MeterReading, setup: Setup, settings: ClientSettings, figures: ClientFigures | None) -> Limits:
    model = setup.price_table.model(reading.model)
    figures = _usable_figures(figures, reading)
    window = _window(reading, model, settings)
    if figures and figures.window:
        window = figures.window

    if settings.is_set("DISABLE_COMPACT"):
        return Limits(window, None, "off (DISABLE_COMPACT)", can_compact=False, is_switched_off=True)
    if settings.is_set("DISABLE_AUTO_COMPACT"):
        return Limits(window, None, "off (DISABLE_AUTO_COMPACT)", is_switched_off=True)
    if settings.get("autoCompactEnabled") is False:
        return Limits(window, None, "off (autoCompactEnabled)", is_switched_off=True)

    chosen = _chosen(reading.model, setup, settings)
    size, source = chosen or _default(reading, model, window)
    implied = _implied(figures)
    is_confirmed = implied is not None and implied.allows(min(size or 0, window or LARGEST))
    if chosen:
        is_guess = not is_confirmed and settings.window_is_in_doubt and source.endswith("settings")
        why_guess = f"{source}, unless Claude Code started before that was set"
    elif settings.window_is_in_doubt:
        is_guess = not is_confirmed and size != window
        why_guess = "a guess: Claude Code takes the new autoCompactWindow only when it is restarted"
    else:
        is_guess = not is_confirmed and _is_guess(reading, model, window, figures)
        why_guess = "a guess for this version of Claude Code"
    if size and window:
        size = min(size, window)

    shown = _shown_by_client(implied, size)
    if implied and shown:
        size = shown
        source = implied.source
        is_guess = False

    trigger = size - RESERVE if size else None
    lowered = _lowered_trigger(size, settings)
    seen = reading.learned.auto_compacted_at
    if lowered:
        trigger = lowered
        source = "set by CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
    elif seen and not chosen and not shown:
        is_guess = False
        if seen < 0.9 * (trigger or LARGEST):
            trigger = seen
            source = "where it last happened in this session"

    if is_guess:
        source = why_guess
    return Limits(window, trigger, source, idle_compact_from=_idle_threshold(settings), is_guess=is_guess)


def _usable_figures(figures: ClientFigures | None, reading: MeterReading) -> ClientFigures | None:
    """Drops Claude Code's figures if they are for another model, or name a window that the context has outgrown."""
    if figures is None or canonical(figures.model) != canonical(reading.model or ""):
        return None
    if figures.window and max(reading.peak, figures.context or 0) > figures.window:
        return None
    return figures


def _lowered_trigger(size: int | None, settings: ClientSettings) -> int | None:
    """The trigger that the percentage override sets. The override can lower the trigger, but never raise it."""
    percent = settings.variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "").strip()
    if not size or not re.fullmatch(r"\d{1,3}(?:\.\d+)?", percent):
        return None
    share = float(percent) / 100
    lowered = int((size - _OUTPUT_RESERVE) * share)
    if 0 < lowered < size - RESERVE:
        return lowered
    return None


def _is_guess(
    reading: MeterReading, model: ModelInfo | None, window: int | None, figures: ClientFigures | None
) -> bool:
    """Whether this release of Claude Code may have another default window than the one we assume."""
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
        if stated and reading.peak <= stated:
            return stated
        return None
    if reading.peak > STANDARD:
        return max(model.window, LARGEST)
    if settings.is_set("CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        return min(model.window, STANDARD)
    named = reading.extended or (reading.model or "").endswith("[1m]") or str(settings.get("model")).endswith("[1m]")
    outgrown = reading.peak > model.window - RESERVE + OVERSHOOT
    if model.extends and (named or outgrown):
        return LARGEST
    return model.window


def _chosen(model: str | None, setup: Setup, settings: ClientSettings) -> _CompactWindow | None:
    """The auto-compact window that the user has set with a variable, a flag or a setting."""
    size = parse_window(settings.variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"))
    if size:
        return _CompactWindow(size, "CLAUDE_CODE_AUTO_COMPACT_WINDOW")

    flag = setup.config.autocompact
    if flag is not None:
        size = parse_window(flag, short_means_thousands=True)
        if size is None:
            return None
        return _CompactWindow(size, "--autocompact, as you stated it")

    for scope, values in settings.scopes:
        for_model = _model_setting(values.get("modelSettings"), model)
        if for_model == "auto":
            return None
        size = parse_window(for_model)
        if size:
            return _CompactWindow(size, f"modelSettings in {scope} settings")
        size = parse_window(values.get("autoCompactWindow"))
        if size:
            return _CompactWindow(size, f"autoCompactWindow in {scope} settings")
    return None


def _model_setting(by_model: object, model: str | None) -> object:
    if not isinstance(by_model, dict) or model is None:
        return None
    for spelling, values in by_model.items():
        window = dig(values, "autoCompactWindow")
        if window is not None and canonical(spelling) == canonical(model):
            return window
    return None


def _default(reading: MeterReading, model: ModelInfo | None, window: int | None) -> _CompactWindow:
    if window is None:
        return _CompactWindow(None, "unknown for this model")
    if window <= NATIVE_DEFAULT or (model and model.extends):
        return _CompactWindow(window, "model default")
    if reading.release and reading.release < _DEFAULT_MAY_BE_400K_SINCE:
        return _CompactWindow(window, "the default in this version of Claude Code")
    if _passed_the_default(reading):
        return _CompactWindow(window, "none came at the usual 367k, so it must be near the model's limit")
    return _CompactWindow(NATIVE_DEFAULT, "model default")


def _implied(figures: ClientFigures | None) -> _ImpliedWindow | None:
    if figures is None:
        return None
    stated = figures.compact_window
    percent = figures.used_percent
    used = figures.used_of
    rough = None
    if used and percent is not None and 5 <= percent < 100:
        low, middle, high = (100 * used / (percent + offset) for offset in (1, 0, -1))
        rough = _ImpliedWindow(low, middle, high, "roughly, from Claude Code's status line")
    # Claude Code tells a plugin 1M even where its default of 400k applies, so only a smaller window is news.
    if not stated or stated >= LARGEST:
        return rough
    is_outdated = figures.origin_of("used_percent").at > figures.origin_of("compact_window").at
    if rough and is_outdated and not rough.allows(stated):
        return rough
    return _ImpliedWindow(stated, stated, stated, "as Claude Code reports it")


def _shown_by_client(implied: _ImpliedWindow | None, assumed: int | None) -> int | None:
    """The window that Claude Code's figures imply, if they rule out the window that we assumed."""
    if implied is None or implied.allows(assumed):
        return None
    size = implied.roundest_size()
    if size and SMALLEST <= size <= LARGEST:
        return size
    return None


def _idle_threshold(settings: ClientSettings) -> int | None:
    if settings.get("idleCompaction") is False:
        return None
    return parse_window(settings.variables.get("CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS")) or _IDLE_TOKENS
