"""The JSON of `status`, which docs/json.md describes. Fields may be added, but never renamed or removed."""

from msgspec.structs import asdict

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move, RewindTarget
from advisor.moves.registry import MOVES
from advisor.words import dollars


def status(advice: Advice) -> dict[str, object]:
    return {
        **essentials(advice),
        "billing": advice.inputs.billing,
        "read_weight": advice.inputs.read_weight,
        "spent_usd": dollars(advice.spend.measured_usd),
        "unlogged_usd": dollars(advice.spend.unlogged_usd),
        "unlogged_is_estimate": None if advice.spend.unlogged_usd is None else advice.spend.unlogged_is_estimate,
        "remaining_requests": advice.inputs.median_remaining,
        "moves": {move.key: _move(advice, move) for move in MOVES},
        "keep_warm": _move(advice, KEEP_WARM),
        "rewind_targets": [_target(target) for target in advice.targets],
        "running": [{"kind": job.kind, "title": words.one_line(job.title)} for job in advice.facts.running],
        "findings": [
            {"rule": each.rule, "message": each.message, "stake_usd": dollars(each.stake_usd)}
            for each in advice.findings
        ],
        "plan_limits": _plan_limits(advice) or None,
        "skipped_lines": advice.skipped_lines,
        "problems": advice.problems,
    }


def essentials(advice: Advice) -> dict[str, object]:
    """The fields that the JSON of `status` and the JSON of `sessions` have in common."""
    session = advice.session
    inputs = advice.inputs
    chosen = advice.recommendation
    cache = inputs.cache
    limits = inputs.limits
    return {
        "session": {
            "id": session.id,
            "path": str(session.path),
            "model": inputs.reading.model,
            "title": session.title,
            "branch": session.branch or None,
        },
        "activity": advice.activity,
        "waiting_for": advice.waiting_for,
        "context": {
            "tokens": inputs.context,
            "estimated": inputs.context_is_estimated,
            "window": limits.window,
            "compact_at": limits.compact_at,
            "compact_at_source": limits.source,
        },
        "cache": {
            "state": cache.state,
            "ttl_seconds": cache.ttl,
            "expires_at": words.iso(cache.expires_at),
            "reason": cache.reason,
            "doubt": cache.doubt,
        },
        "recommendation": {
            "move": chosen.move.key,
            "reason": chosen.reason,
            "command": chosen.command,
            "urgency": chosen.urgency,
            "undo": chosen.undo,
        },
    }


def _move(advice: Advice, move: Move) -> dict[str, object]:
    priced = advice.prices[move]
    return {
        "available": priced.unavailable is None,
        "unavailable_reason": priced.unavailable,
        "command": priced.command,
        "tokens": None if priced.unavailable else asdict(priced.tokens),
        "usd": dollars(priced.usd),
        "usd_low": dollars(priced.usd_low),
        "usd_high": dollars(priced.usd_high),
        "usd_warm": dollars(priced.usd_warm),
        "usd_cold": dollars(priced.usd_cold),
        "plan_percent": _rounded(advice.plan_percent(move), 2),
        "context_after": priced.context_after,
        "horizon_usd": dollars(priced.horizon_usd),
        "break_even_requests": advice.prices.break_even(move),
        "loses": advice.loses(move),
    }


def _rounded(value: float | None, digits: int) -> float | None:
    if value is None:
        return None
    return round(value, digits)


def _target(target: RewindTarget) -> dict[str, object]:
    return {
        "prompt": target.prompt,
        "context_after": target.context_after,
        "usd": dollars(target.usd),
        "tokens_shed": target.shed,
        "cached": target.cached,
        "files_edited_since": target.edited,
    }


def _plan_limits(advice: Advice) -> dict[str, dict[str, object]]:
    limits: dict[str, dict[str, object]] = {
        name: {"used_percent": limit.used_percent, "resets_at": words.iso(limit.resets_at)}
        for name, limit in advice.plan_limits.items()
    }
    plan = advice.plan_use
    if plan:
        limits["five_hour"] |= {
            "used_percent": plan.used_percent,
            "percent_per_hour": _rounded(plan.percent_per_hour, 1),
            "runs_out_at": words.iso(plan.runs_out_at),
            "top_session": plan.top_session,
        }
    return limits
