"""The mod's report, kept as a status line's figures would be."""

from msgspec.structs import replace

from advisor.acting.protocol import Report
from advisor.client import bridge, settings
from advisor.transcript.fields import dig, items, moment, name


def save(report: Report, now: float) -> None:
    limits = {
        name(dig(each, "kind")): {
            "used_percentage": dig(each, "percentUsed"),
            "resets_at": moment(dig(each, "resetsAt")),
        }
        for each in items(report.limits)
    }
    payload = {
        "model": {"id": report.model},
        "context_window": {
            "total_input_tokens": dig(report.context, "tokens"),
            "context_window_size": dig(report.context, "window"),
        },
        "prompt_cache": {"expires_at": report.expires_at},
        "cost": {"total_cost_usd": report.cost_usd},
        "rate_limits": limits,
    }
    ours, earlier = bridge.from_input(payload, now, settings.own_variables()), bridge.load(report.session)
    if earlier and earlier.fast is not None and earlier.at > now - _STATUS_LINE_SECONDS:
        return
    bridge.save(report.session, ours)
