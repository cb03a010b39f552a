"""Stores what the plugin reports of a session, in the same record as a status line's figures."""

from advisor.claude import client_figures, settings
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.claude.transcript.fields import dig, items, moment, name, number
from advisor.plugin_link.protocol import ClientState
from advisor.session.session import Session


def save(client: ClientState, session: Session | None, now: float) -> None:
    requests = session.meter.requests if session else []
    figures = ClientFigures(
        at=now,
        model=name(client.model, 200),
        context=_count(dig(client.context, "tokens")),
        window=_count(dig(client.context, "window")) or None,
        compact_window=_count(client.compact_window) or None,
        expires_at=client.expires_at,
        limits=_plan_limits(client),
        variables=settings.own_variables(),
        cost_usd=client.cost_usd,
        logged_requests=len(requests) if session else None,
        read_tokens=requests[-1].usage.tokens.read if requests else None,
    )
    client_figures.save(client.session, figures, "plugin")


def _plan_limits(client: ClientState) -> dict[str, PlanLimit]:
    limits = {}
    for limit in items(client.limits):
        kind = name(dig(limit, "kind"))
        used = number(dig(limit, "percentUsed"))
        if kind in client_figures.LIMITS and used is not None:
            limits[kind] = PlanLimit(used, moment(name(dig(limit, "resetsAt"))))
    return limits


def _count(value: object) -> int | None:
    count = number(value)
    return None if count is None else int(count)
