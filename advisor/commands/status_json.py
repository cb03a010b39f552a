"""The public JSON, as docs/json.md gives it. Fields may be added, and never renamed or removed."""

from msgspec.structs import asdict

from advisor import words
from advisor.advice.engine import RewindTarget
from advisor.advice.view import View
from advisor.pricing.moves import LOSES, Move
from advisor.words import dollars


def status(view: View) -> dict[str, object]:
    advice, position = view.advice, view.advice.position
    return {
        **essentials(view),
        "spent_usd": dollars(view.spent_usd),
        "remaining_requests": position.median_remaining,
        "moves": {name: _move(move) for name, move in advice.moves.items()},
        "rewind_targets": [_target(target) for target in advice.targets],
        "findings": [
            {"rule": each.rule, "message": each.message, "stake_usd": dollars(each.stake_usd)}
            for each in advice.findings
        ],
        "plan_limits": {
            name: {"used_percent": limit.used_percent, "resets_at": words.iso(limit.resets_at)}
            for name, limit in view.plan_limits.items()
        }
        or None,
        "skipped_lines": view.skipped_lines,
        "problems": view.problems,
    }


def essentials(view: View) -> dict[str, object]:
    """The parts that `sessions` gives too."""
    position = view.advice.position
    cache, limits = position.cache, position.limits
    return {
        "session": {
            "id": view.id,
            "path": str(view.path),
            "model": position.snapshot.model,
            "title": view.title,
            "branch": view.branch or None,
        },
        "context": {
            "tokens": position.context,
            "estimated": position.context_is_estimated,
            "window": limits.window,
            "compact_at": limits.compact_at,
            "compact_at_source": limits.source,
        },
        "cache": {
            "state": cache.state,
            "ttl_seconds": cache.ttl,
            "expires_at": words.iso(cache.expires_at),
            "reason": cache.reason,
        },
        "recommendation": asdict(view.advice.recommendation),
    }


def _move(move: Move) -> dict[str, object]:
    return {
        "available": move.unavailable is None,
        "unavailable_reason": move.unavailable,
        "tokens": None if move.unavailable else asdict(move.tokens),
        "usd": dollars(move.usd),
        "usd_low": dollars(move.usd_low),
        "usd_high": dollars(move.usd_high),
        "usd_warm": dollars(move.usd_warm),
        "usd_cold": dollars(move.usd_cold),
        "context_after": move.context_after,
        "horizon_usd": dollars(move.horizon_usd),
        "break_even_requests": move.break_even,
        "loses": LOSES[move.name],
    }


def _target(target: RewindTarget) -> dict[str, object]:
    return {
        "prompt": target.prompt,
        "context_after": target.context_after,
        "usd": dollars(target.usd),
        "tokens_shed": target.shed,
        "cached": target.cached,
        "files_edited_since": target.edited,
    }
