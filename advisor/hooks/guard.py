"""Whether to stop an action on a cold cache, and what to say. Each is stopped once in a cold spell."""

import os
import zlib
from pathlib import Path

from advisor import locations, storage, words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.baseline.price_table import canonical
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.move_prices import PricedMove
from advisor.session import reader
from advisor.session.reader import Reader
from advisor.transcript import speakers, tools


def compaction(path: Path, instructions: object, now: float, setup: Setup) -> str | None:
    """The hook cannot tell /compact from "Summarize from here", so the message suits both."""
    advice = _advice_if_cold(reader.read_for_advice(path, setup.price_table), now, setup)
    if advice is None or not _costs_extra(compact := advice.prices[COMPACT], setup.config.guard.min_extra_usd):
        return None
    if _pass(advice, str(instructions or "")).exists() or not storage.claim(_marker("compact", advice)):
        return None
    lines = (
        _how_cold(advice),
        f"Compacting costs about {words.usd(compact.usd)} now; warm it would be {words.usd(compact.usd_warm)}.",
        f"Continuing costs {words.usd(advice.prices[CONTINUE].usd)}. {_handoff(advice)}",
        *_counsel(advice),
        "Do the same again to go ahead.",
    )
    return "\n".join(lines)


def let_through(advice: Advice, instructions: str) -> None:
    """For a compaction whose cold price the user has been shown. It holds until the next request. Raises OSError."""
    storage.claim(_pass(advice, instructions))


def let_prompt_through(advice: Advice) -> None:
    """For a cold spell in which the plugin asks about prompts itself. Raises OSError."""
    storage.claim(_marker("prompt", advice))


def prompt(path: Path, text: object, now: float, setup: Setup) -> str | None:
    if not isinstance(text, str) or not path.exists() or not speakers.typed([text], None):
        return None
    read = reader.read_for_advice(path, setup.price_table)
    advice = _advice_if_cold(read, now, setup)
    if advice and advice.inputs.cache.keeps_missing:
        return None  # every prompt would be stopped, and no move would mend it
    if advice is None or not _costs_extra(carry_on := advice.prices[CONTINUE], setup.config.guard.prompt_min_extra_usd):
        return None
    # Stopping a scheduled task would delete it.
    if read.session.work.background.was_scheduled(tools.instructions(text)) or not storage.claim(
        _marker("prompt", advice)
    ):
        return None
    saved, compact = locations.state_file("prompts", path.stem).with_suffix(".txt"), advice.prices[COMPACT]
    storage.write(saved, text.encode("utf-8", "replace"))
    storage.prune(saved.parent)
    lines = (
        _how_cold(advice),
        f"This prompt costs about {words.usd(carry_on.usd)} now; warm it would be {words.usd(carry_on.usd_warm)}.",
        ("" if compact.unavailable else f"Compacting first costs {words.usd(compact.usd)}. ") + _handoff(advice),
        *_counsel(advice),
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


def _marker(action: str, advice: Advice) -> Path:
    """Claiming it raises OSError where the try cannot be noted, since the second would then be stopped too."""
    reading = advice.inputs.reading
    spell = f"{action}-{advice.session.id[:40]}-{canonical(reading.model or '')[:40]}-{reading.touched or 0:.0f}"
    return locations.state_file("stopped", spell).with_suffix("")


def _pass(advice: Advice, instructions: str) -> Path:
    return _marker(f"pass{zlib.crc32(' '.join(instructions.split()).encode(errors='replace')):x}", advice)


def _how_cold(advice: Advice) -> str:
    inputs, cache = advice.inputs, advice.inputs.cache
    since = cache.expires_at
    state = f"is cold ({cache.reason})" if since is None else f"has been cold for {words.span(inputs.now - since)}"
    return f"The cache {state}, so {words.tokens(inputs.context)} tokens must be processed again."


def _handoff(advice: Advice) -> str:
    """With the start of the id, since a busier session in the same folder would be the default."""
    if advice.facts.running:
        return "A handoff would lose work that is still running."
    command = f"session-advisor handoff {words.shell_word(advice.session.id[:8])} --arm"
    return f"A handoff costs {words.usd(advice.prices[HANDOFF].usd)} ({command})."


def _counsel(advice: Advice) -> list[str]:
    chosen = advice.recommendation
    if chosen.undo:
        return [f"Recommended: switch back, which is free. Before the {chosen.undo} change, the cache is still warm."]
    if chosen.move is CONTINUE:
        return ["Recommended: continue."]
    return [f"Recommended: {chosen.move.name}, which saves {phrases.saving(advice, chosen.move)} against continuing."]
