"""Whether to stop an action on a cold cache, and what to say. Each is stopped once in a cold spell."""

import os
from pathlib import Path

from advisor import locations, storage, words
from advisor.advice import surroundings
from advisor.advice.quote import Quote, quote
from advisor.baseline.table import canonical
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.pricing.moves import Move, Pricer
from advisor.pricing.position import Hints, Position
from advisor.session import reader
from advisor.transcript.inputs import NOTICES


def compaction(path: Path, now: float, setup: Setup) -> str | None:
    quoted = _quote_if_cold(path, now, setup)
    if quoted is None or not _costs_extra(quoted.moves["compact"], setup.config.guard.min_extra_usd):
        return None
    compact, carry_on, pricer = quoted.moves["compact"], quoted.moves["continue"], quoted.pricer
    if (compact.usd or 0) < (carry_on.usd or 0):
        rival = f"That is still cheaper than continuing ({words.usd(carry_on.usd)})."
    elif compact.break_even and (compact.horizon_usd or 0) < (carry_on.horizon_usd or 0):
        repaid = words.count(compact.break_even, "request")
        rival = f"Continuing costs {words.usd(carry_on.usd)}; compacting still wins after {repaid}."
    else:
        rival = f"Continuing costs {words.usd(carry_on.usd)}."
    lines = (
        _how_cold(pricer.position),
        f"/compact costs about {words.usd(compact.usd)} now; warm it would be {words.usd(compact.usd_warm)}.",
        f"{rival} {_handoff(quoted, path)}",
        "Run /compact again to go ahead.",
    )
    return "\n".join(lines) if _is_first_try("compact", path, pricer) else None


def prompt(path: Path, typed: object, now: float, setup: Setup) -> str | None:
    if not isinstance(typed, str) or typed.startswith(NOTICES) or not path.exists():
        return None
    quoted = _quote_if_cold(path, now, setup)
    if quoted is None or not _costs_extra(quoted.moves["continue"], setup.config.guard.prompt_min_extra_usd):
        return None
    if not _is_first_try("prompt", path, quoted.pricer):
        return None
    carry_on, compact = quoted.moves["continue"], quoted.moves["compact"]
    saved = locations.state_file("prompts", path.stem).with_suffix(".txt")
    storage.write(saved, typed.encode("utf-8", "replace"))
    storage.prune(saved.parent)
    compacting = "" if compact.unavailable else f"Compacting first costs {words.usd(compact.usd)}. "
    lines = (
        _how_cold(quoted.pricer.position),
        f"This prompt costs about {words.usd(carry_on.usd)} now; warm it would be {words.usd(carry_on.usd_warm)}.",
        compacting + _handoff(quoted, path),
        f"Send it again to go ahead. It is also saved in {saved}",
    )
    return "\n".join(lines)


def _quote_if_cold(path: Path, now: float, setup: Setup) -> Quote | None:
    session = reader.read(path, setup.prices, whole=False).session
    if session.place.entrypoint.startswith("sdk") and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "1":
        return None
    quoted = quote(session, now, setup, surroundings.gather(session, now, setup.prices), Hints())
    position = quoted.pricer.position
    if not position.cache.lost_history:
        return None
    if position.tariff is None:
        raise AdvisorError(f"no price for {position.snapshot.model}, so the extra cost is unknown")
    return quoted


def _costs_extra(move: Move, floor: float) -> bool:
    return move.usd is not None and move.usd_warm is not None and move.usd - move.usd_warm > floor


def _is_first_try(action: str, path: Path, pricer: Pricer) -> bool:
    """Raises OSError where the try cannot be noted, since the second would then be stopped too."""
    snapshot = pricer.position.snapshot
    spell = f"{action}-{path.stem[:40]}-{canonical(snapshot.model or '')[:40]}-{snapshot.touched or 0:.0f}"
    return storage.claim(locations.state_file("stopped", spell).with_suffix(""))


def _how_cold(position: Position) -> str:
    cache, size = position.cache, words.tokens(position.context)
    since = cache.expires_at
    state = f"is cold ({cache.reason})" if since is None else f"has been cold for {words.span(position.now - since)}"
    return f"The cache {state}, so {size} tokens must be processed again."


def _handoff(quoted: Quote, path: Path) -> str:
    """With the start of the id, since a busier session in the same folder would be the default."""
    command = f"session-advisor handoff {words.shell_word(path.stem[:8])} --arm"
    return f"A handoff costs {words.usd(quoted.moves['handoff'].usd)} ({command})."
