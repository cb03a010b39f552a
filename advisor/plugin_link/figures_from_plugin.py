"""Stores what the plugin reports of a session, in the same record as a status line's figures."""

from advisor.claude import client_figures, plan_limit_log, settings
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.claude.transcript.fields import dig, items, moment, name, number
from advisor.plugin_link.protocol import ClientState
from advisor.session.session import Session


def save(client: ClientState, session: Session | None, now: float) -> None:
    earlier = client_figures.load(client.session)
    has_status_line = earlier is not None and earlier.fast is not None  # only a status line reports the speed
    if has_status_line:
        return  # it reports all that the plugin does, and more

    requests = session.meter.requests if session else []
    figures = ClientFigures(
        at=now,
        model=name(client.model, 200),
        context=_count(dig(client.context, "tokens")),
        window=_count(dig(client.context, "window")) or None,
        expires_at=client.expires_at,
        limits=_plan_limits(client),
        variables=settings.own_variables(),
        cost_usd=client.cost_usd,
        requests=len(requests) if session else None,
        read_tokens=requests[-1].usage.tokens.read if requests else None,
    )
    client_figures.save(client.session, figures)


def _plan_limits(client: ClientState) -> dict[str, PlanLimit]:
    limits = {}
    for limit in items(client.limits):
        kind = name(dig(limit, "kind"))
        used = number(dig(limit, "percentUsed"))
        if (
            kind in ("five_hour", "seven_day", "spend_limit")
            and used is not None
            and plan_limit_log.is_in_range(used, kind)
        ):
            limits[kind] = PlanLimit(used, moment(name(dig(limit, "resetsAt"))))
    return limits


def _count(value: object) -> int | None:
    count = number(value)
    return None if count is None else int(count)
