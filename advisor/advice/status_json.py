"""The JSON of `status`, which docs/json.md describes. Fields may be added, but never renamed or removed."""

from msgspec.structs import asdict

from advisor import words
from advisor.advice.advice import Advice
from advisor.advice.turn_spend import TurnSpend, Worker
from advisor.claude.plugin_heartbeat import Pause
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move, RewindTarget
from advisor.moves.registry import MOVES
from advisor.pricing.plan_usage import FullLimit, PlanUse
from advisor.words import dollars


def status(advice: Advice) -> dict[str, object]:
    return {
        **essentials(advice),
        "billing": advice.inputs.billing,
        "read_weight": advice.inputs.read_weight,
        "spent_usd": dollars(advice.spend.measured_usd),
        "conversation_usd": dollars(advice.spend.conversation_usd),
        "unlogged_usd": dollars(advice.spend.unlogged_usd),
        "unlogged_is_estimate": None if advice.spend.unlogged_usd is None else advice.spend.unlogged_is_estimate,
        "remaining_requests": advice.inputs.median_remaining,
        "moves": {move.key: _move(advice, move) for move in MOVES},
        "keep_warm": _move(advice, KEEP_WARM),
        "rewind_targets": [_target(target) for target in advice.targets],
        "running": [{"kind": job.kind, "title": words.one_line(job.title)} for job in advice.jobs_at_work],
        "findings": [
            {"rule": each.rule, "message": each.message, "stake_usd": dollars(each.stake_usd)}
            for each in advice.findings
        ],
        "pause": _pause(advice.pause),
        "turn": _turn(advice.turn_spend),
        "plan_limits": {name: _plan_limit(use) for name, use in advice.plan.limits.items()} or None,
        "limit_reached": _full_limit(advice.plan.reached),
        "extra_usage": _full_limit(advice.plan.extra_usage),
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
            "kept_warm_until": words.iso(advice.kept_warm_until),
        },
        "recommendation": {
            "move": chosen.move.key,
            "reason": chosen.reason,
            "command": chosen.command,
            "urgency": chosen.urgency,
            "undo": chosen.undo,
            "cause": chosen.cause,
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


def _plan_limit(use: PlanUse) -> dict[str, object]:
    return {
        "used_percent": use.used_percent,
        "resets_at": words.iso(use.resets_at),
        "percent_per_hour": _rounded(use.percent_per_hour, 1),
        "runs_out_at": words.iso(use.runs_out_at),
        "top_session": use.top_session,
        "shares": [{"session": session_id, "share": round(share, 3)} for session_id, share in use.shares],
        "source": use.source,
        "seen_at": words.iso(use.seen_at),
    }


def _full_limit(limit: FullLimit | None) -> dict[str, object] | None:
    if limit is None:
        return None
    return {"limit": limit.name or None, "resets_at": words.iso(limit.resets_at)}


def _pause(pause: Pause | None) -> dict[str, object] | None:
    if pause is None:
        return None
    return {"cause": pause.cause, "agent": pause.agent, "title": pause.title, "text": pause.text}


def _turn(spent: TurnSpend | None) -> dict[str, object] | None:
    if spent is None:
        return None
    return {
        "started_at": words.iso(spent.started),
        "usd": dollars(spent.usd),
        "usd_per_minute": dollars(spent.usd_per_minute),
        "workers": [_worker(worker) for worker in spent.workers],
        "finished_agents": spent.finished_agents,
        "finished_usd": dollars(spent.finished_usd),
    }


def _worker(worker: Worker) -> dict[str, object]:
    kind = "teammate" if worker.is_teammate else "subagent"
    loop = None
    if worker.loop:
        loop = {"call": worker.loop.label, "calls": worker.loop.calls, "usd": dollars(worker.loop.usd)}
    return {
        "kind": kind if worker.agent_id else "main",
        "id": worker.agent_id,
        "title": words.one_line(worker.title),
        "usd": dollars(worker.usd),
        "usd_per_minute": dollars(worker.usd_per_minute),
        "context": worker.context,
        "loop": loop,
    }
