"""Decides whether to stop a compaction or a prompt on a cold cache. A second try always goes through."""

import contextlib
import os
import zlib
from collections.abc import Collection
from pathlib import Path

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.claude.transcript import speakers, tools
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.move_prices import PricedMove
from advisor.moves.trim import TRIM
from advisor.pricing.price_table import canonical
from advisor.session import reader
from advisor.session.reader import Reader
from advisor.store import records

_ID_CHARS = 40  # of a session's id, in a marker's name


def compaction(path: Path, instructions: object, now: float, setup: Setup) -> str | None:
    """The message that stops a cold compaction, or None to allow it.

    The hook cannot tell /compact from "Summarize from here", so the message suits both.
    """
    advice = _advice_if_cold(reader.read_for_advice(path, setup.price_table), now, setup)
    if advice is None:
        return None
    compact = advice.prices[COMPACT]
    if not _costs_extra(compact, setup.config.guard.min_extra_usd):
        return None
    if records.STOPPED.file(_pass_marker(advice, str(instructions or ""))).exists():
        return None
    is_first_try = records.STOPPED.claim(_marker("compact", advice))
    if not is_first_try:
        return None
    lines = (
        _how_cold(advice),
        _cold_price(compact),
        f"Continuing costs {words.usd(advice.prices[CONTINUE].usd)}. {_trim(advice)}{_handoff(advice)}",
        _recommendation(advice),
        "Do the same again to go ahead.",
    )
    return "\n".join(lines)


def refuse_cold_order_once(advice: Advice) -> None:
    """For `do compact`, which asks nothing. Raises AdvisorError with the price the first time, or OSError."""
    compact = advice.prices[COMPACT]
    if advice.inputs.cache.lost_history and records.STOPPED.claim(_marker("do", advice)):
        raise AdvisorError(f"{_how_cold(advice)} {_cold_price(compact)} Run this again to go ahead.")


def stopped_compactions(session_ids: Collection[str]) -> list[tuple[str, float]]:
    """The session and the time of each cold compaction that the guard has stopped in these sessions."""
    by_name = {records.STOPPED.file(f"compact-{each[:_ID_CHARS]}").name: each for each in session_ids}
    stops = []
    for marker in records.STOPPED.all_files():
        # The model's name follows the session's id, and both can hold dashes.
        name = marker.name
        while name and name not in by_name:
            name = name.rpartition("-")[0]
        if name:
            with contextlib.suppress(OSError):
                stops.append((by_name[name], marker.stat().st_mtime))
    return stops


def let_through(advice: Advice, instructions: str) -> None:
    """Allows a compaction whose cold price the user has already seen, until the next request. Raises OSError."""
    records.STOPPED.claim(_pass_marker(advice, instructions))


def let_prompt_through(advice: Advice) -> None:
    """Allows prompts until the next request, because the plugin asks the user about them itself. Raises OSError."""
    records.STOPPED.claim(_marker("prompt", advice))


def prompt(path: Path, text: object, now: float, setup: Setup) -> str | None:
    """The message that stops a typed prompt on a cold cache, or None to allow it."""
    if not isinstance(text, str) or not path.exists() or not speakers.typed([text], None):
        return None
    read = reader.read_for_advice(path, setup.price_table)
    advice = _advice_if_cold(read, now, setup)
    if advice is None:
        return None
    if advice.inputs.cache.keeps_missing:
        # When the cache misses on every request, the guard would stop every prompt and no move would help.
        return None
    carry_on = advice.prices[CONTINUE]
    if not _costs_extra(carry_on, setup.config.guard.prompt_min_extra_usd):
        return None
    if read.session.work.background.was_scheduled(tools.instructions(text)):
        # Stopping the prompt of a scheduled task would delete the task.
        return None
    is_first_try = records.STOPPED.claim(_marker("prompt", advice))
    if not is_first_try:
        return None

    saved = records.PROMPTS.save(path.stem, text.encode("utf-8", "replace"))

    alternatives = _trim(advice) + _handoff(advice)
    compact = advice.prices[COMPACT]
    if not compact.unavailable:
        alternatives = f"Compacting first costs {words.usd(compact.usd)}. {alternatives}"
    lines = (
        _how_cold(advice),
        f"This prompt costs about {words.usd(carry_on.usd)} now; warm it would be {words.usd(carry_on.usd_warm)}.",
        alternatives,
        _recommendation(advice),
        f"Send it again to go ahead. It is also saved in {saved}",
    )
    return "\n".join(lines)


def _advice_if_cold(read: Reader, now: float, setup: Setup) -> Advice | None:
    if read.session.place.entrypoint.startswith("sdk") and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "1":
        return None
    advice = advice_for(read, now, setup)
    if not advice.inputs.cache.lost_history:
        return None
    if advice.inputs.tariff is None:
        raise AdvisorError(f"no price for {advice.inputs.reading.model}, so the extra cost is unknown")
    return advice


def _costs_extra(move: PricedMove, floor: float) -> bool:
    return move.usd is not None and move.usd_warm is not None and move.usd - move.usd_warm > floor


def _marker(action: str, advice: Advice) -> str:
    """The name of the file that records that an action was stopped since the session's last request.

    If the file cannot be written, the OSError lets the action through. Otherwise every retry would be stopped too.
    """
    reading = advice.inputs.reading
    return f"{action}-{advice.session.id[:_ID_CHARS]}-{canonical(reading.model or '')[:40]}-{reading.touched or 0:.0f}"


def _pass_marker(advice: Advice, instructions: str) -> str:
    """The name of the file that allows a compaction with these instructions."""
    normalised = " ".join(instructions.split())
    checksum = zlib.crc32(normalised.encode(errors="replace"))
    return _marker(f"pass{checksum:x}", advice)


def _cold_price(compact: PricedMove) -> str:
    return f"Compacting costs about {words.usd(compact.usd)} now; warm it would be {words.usd(compact.usd_warm)}."


def _how_cold(advice: Advice) -> str:
    inputs = advice.inputs
    cache = inputs.cache
    if cache.expires_at is None:
        state = f"is cold ({cache.reason})"
    else:
        state = f"has been cold for {words.span(inputs.now - cache.expires_at)}"
    return f"The cache {state}, so {words.tokens(inputs.context)} tokens must be processed again."


def _trim(advice: Advice) -> str:
    trim = advice.prices[TRIM]
    if trim.unavailable:
        return ""
    return f"A trim costs {words.usd(trim.usd)}, and keeps all that was said ({trim.command}). "


def _handoff(advice: Advice) -> str:
    if advice.prices[HANDOFF].unavailable:
        return ""
    if advice.facts.running:
        return "A handoff would lose work that is still running."
    # The command names the session, because `handoff` would otherwise pick the busiest one in the folder.
    command = f"session-advisor handoff {words.shell_word(advice.session.id[:8])} --arm"
    if advice.prices.materials.has_plugin:
        command = "/advise handoff"
    return f"A handoff costs {words.usd(advice.prices[HANDOFF].usd)} ({command})."


def _recommendation(advice: Advice) -> str:
    chosen = advice.recommendation
    if chosen.undo:
        return f"Recommended: switch back, which is free. Before the {chosen.undo} change, the cache is still warm."
    if chosen.move is CONTINUE:
        return "Recommended: continue."
    return f"Recommended: {chosen.move.name}, which {phrases.payoff(advice, chosen.move)}."
