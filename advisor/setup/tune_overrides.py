"""Finds the variables and settings that would take precedence over what `tune` writes."""

from advisor import words
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.fields import dig
from advisor.config import Config
from advisor.history.tune.setups import Changes
from advisor.pricing.context_limits import parse_window


def of(changes: Changes, settings: ClientSettings, config: Config) -> list[str]:
    """One sentence for each thing that would keep a part of the changes from taking effect."""
    found = []
    if changes.window:
        found += [f"{cause} overrides the window." for cause in _of_window(settings, config)]
        found += [f"{cause} turns auto-compaction off, so no window applies." for cause in _switches(settings)]
    if changes.ttl:
        found += [f"{cause} overrides the cache lifetime." for cause in _of_ttl(settings, words.tier(changes.ttl))]
    if changes.trims:
        found += [f"{cause} turns auto-compaction off, which an automatic trim needs." for cause in _switches(settings)]
    return found


def _of_window(settings: ClientSettings, config: Config) -> list[str]:
    causes = []
    if parse_window(settings.variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")):
        causes.append("The variable CLAUDE_CODE_AUTO_COMPACT_WINDOW")
    if settings.variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "").strip():
        causes.append("The variable CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
    if config.autocompact is not None:
        causes.append("The --autocompact flag, which your config says that you use,")
    for scope, values in settings.scopes:
        by_model = values.get("modelSettings")
        if isinstance(by_model, dict) and any(dig(each, "autoCompactWindow") for each in by_model.values()):
            causes.append(f"modelSettings in {scope} settings, where /autocompact saves,")
        if scope != "user" and parse_window(values.get("autoCompactWindow")):
            causes.append(f"autoCompactWindow in {scope} settings")
    return causes


def _of_ttl(settings: ClientSettings, wanted: str) -> list[str]:
    other = "5m" if wanted == "1h" else "1h"
    causes = []
    if other == "5m" and settings.is_set("FORCE_PROMPT_CACHING_5M"):
        causes.append("The variable FORCE_PROMPT_CACHING_5M")
    if settings.variables.get("CLAUDE_CODE_PROMPT_CACHE_TTL", "").strip() == other:
        causes.append("The variable CLAUDE_CODE_PROMPT_CACHE_TTL")
    for scope, values in settings.scopes:
        if scope != "user" and values.get("promptCacheTtl") == other:
            causes.append(f"promptCacheTtl in {scope} settings")
    return causes


def _switches(settings: ClientSettings) -> list[str]:
    causes = [f"The variable {name}" for name in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT") if settings.is_set(name)]
    if settings.get("autoCompactEnabled") is False:
        causes.append("The setting autoCompactEnabled")
    return causes
