"""The mod's report, kept as a status line's figures would be."""

from advisor.acting.protocol import Report
from advisor.client import bridge, settings
from advisor.session.session import Session
from advisor.transcript.fields import dig, items, moment, name


def save(report: Report, session: Session | None, now: float) -> None:
    earlier = bridge.load(report.session)
    if earlier and earlier.fast is not None:  # only a status line knows that, and it has all that the mod has
        return
    requests = session.meter.requests if session else []
    limits = {
        name(dig(each, "kind")): {
            "used_percentage": dig(each, "percentUsed"),
            "resets_at": moment(name(dig(each, "resetsAt"))),
        }
        for each in items(report.limits)
    }
    payload = {
        "model": {"id": report.model},
        "context_window": {
            "total_input_tokens": dig(report.context, "tokens"),
            "context_window_size": dig(report.context, "window"),
            "current_usage": {"cache_read_input_tokens": requests[-1].usage.tokens.read if requests else None},
        },
        "prompt_cache": {
            "expires_at": report.expires_at,
            "requests": None if session is None else len(requests),
        },
        "cost": {"total_cost_usd": report.cost_usd},
        "rate_limits": limits,
    }
    bridge.save(report.session, bridge.from_input(payload, now, settings.own_variables()))
