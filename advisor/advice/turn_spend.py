"""What the turn that Claude is working on has cost so far, who is spending, and how fast."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.advice.activity import LONGEST_SILENCE
from advisor.pricing.price_table import PriceTable
from advisor.session import loop_costs
from advisor.session.loop_costs import LoopCost
from advisor.session.meter.ledger import Charge
from advisor.session.session import Session
from advisor.session.work.agents import Agent
from advisor.session.work.background_jobs import Job

_RATE_SECONDS = 300  # The rate is measured over this many of the latest seconds.
_LEAST_RATE_SECONDS = 60  # A younger turn has no rate, because its first request would decide the figure.
_REPORT_SECONDS = 60  # An agent's report wakes the conversation within this long of the agent's last row.


class Worker(Struct, frozen=True):
    """The main conversation, or an agent that is at work for it."""

    agent_id: str | None  # The client's id for the agent, or None for the main conversation.
    title: str
    usd: float  # In this turn.
    usd_per_minute: float | None
    context: int | None
    loop: LoopCost | None
    is_teammate: bool = False


class TurnSpend(Struct, frozen=True):
    """The turn's cost at list prices, with that of its subagents and teammates."""

    usd: float
    seconds: float
    usd_per_minute: float | None
    started: float = 0  # It stays the same for the whole turn.
    workers: tuple[Worker, ...] = ()  # The main conversation, and then each running agent, oldest first.
    finished_agents: int = 0
    finished_usd: float = 0  # The workers' costs and this add up to the turn's.


class _Sum(Struct):
    usd: float = 0
    recent_usd: float = 0


def measure(
    session: Session, now: float, price_table: PriceTable, running: Sequence[Job] = (), is_working: bool = True
) -> TurnSpend | None:
    """`running` are the background jobs. Gives None unless the conversation or one of its agents is at work."""
    started = turn_start(session)
    if started is None:
        return None
    at_work = [agent for agent in session.agents.values() if _is_at_work(agent, session, running, started, now)]
    if not (is_working or at_work):
        return None

    sums = _sums_by_agent(session, started, now, price_table)
    loops = {loop.agent_id: loop for loop in loop_costs.going_on(session)}
    main = sums.get(None, _Sum())
    workers = [
        Worker(None, "main", main.usd, _rate(main, now - started), session.meter.prefix.context, loops.get(None))
    ]
    for agent in sorted(at_work, key=lambda each: each.began or now):
        spent = sums.get(agent.id, _Sum())
        job = session.job_of(agent)
        worker = Worker(
            agent_id=agent.id,
            title=session.title_of(agent),
            usd=spent.usd,
            usd_per_minute=_rate(spent, now - max(started, agent.began or now)),
            context=agent.context,
            loop=loops.get(agent.id),
            is_teammate=job is not None and job.kind == "teammate",
        )
        workers.append(worker)

    finished = [sums[key] for key in sums.keys() - {None, *(agent.id for agent in at_work)}]
    whole = _Sum(sum(each.usd for each in sums.values()), sum(each.recent_usd for each in sums.values()))
    return TurnSpend(
        usd=whole.usd,
        seconds=max(0.0, now - started),
        usd_per_minute=_rate(whole, now - started),
        started=started,
        workers=tuple(workers),
        finished_agents=len(finished),
        finished_usd=sum(each.usd for each in finished),
    )


def turn_start(session: Session) -> float | None:
    """When the latest prompt was sent, or when a notice woke the session after it and after all its agents.

    A turn goes on while its agents do, and through the replies to their reports. A compaction starts no turn.
    """
    prompted = session.prompts.all[-1].at or 0
    for request in reversed(session.meter.requests):
        woken = request.start or 0
        if woken <= prompted:
            break
        if request.after_idle and not request.opens_turn and not _had_agents_at(session, woken):
            return woken
    return prompted or None


def _had_agents_at(session: Session, moment: float) -> bool:
    for agent in session.agents.values():
        is_older = agent.began is not None and agent.began < moment
        if is_older and (moment < agent.last_activity + _REPORT_SECONDS or _goes_on(agent, session)):
            return True
    return False


def _goes_on(agent: Agent, session: Session) -> bool:
    job = session.job_of(agent)
    return job is not None and not (job.ended or job.is_idle or agent.has_stopped)


def _is_at_work(agent: Agent, session: Session, running: Sequence[Job], turn_started: float, now: float) -> bool:
    if agent.has_stopped or now - agent.last_activity > LONGEST_SILENCE:
        return False
    job = session.job_of(agent)
    if job is not None and job not in running:
        return False
    if job is not None:
        # An idle teammate can be woken by another teammate, which the lead's transcript does not show.
        return not job.is_idle or agent.last_activity > (session.last_activity or 0)
    # The conversation waits for this agent, or another agent or a workflow started it.
    if session.work.awaits_subagent or any(each.kind in ("subagent", "teammate") for each in running):
        return agent.last_activity >= min(turn_started, now - _RATE_SECONDS)
    # Its start is not in this transcript, as after a /clear, so only a fresh row shows that it runs.
    return not session.exit and agent.last_activity > max(session.last_activity or 0, now - _REPORT_SECONDS)


def _sums_by_agent(session: Session, started: float, now: float, price_table: PriceTable) -> dict[str | None, _Sum]:
    """The main conversation, under None, has every charge that is no agent's, such as a compaction's."""
    charges: dict[str, tuple[str | None, Charge]] = {}
    for key, charge in session.ledger.charges.items():
        if (charge.at or 0) >= started:
            charges[key] = None, charge
    for agent in session.agents.values():
        if agent.last_activity >= started:
            own = agent.ledger.charges
            charges |= {key: (agent.id, own[key]) for key in agent.responses if key in own}

    sums: dict[str | None, _Sum] = {}
    for agent_id, charge in charges.values():
        if charge.at is None or charge.at < started or charge.inherited:
            continue
        usd = charge.priced_usd(price_table)
        spent = sums.setdefault(agent_id, _Sum())
        spent.usd += usd
        if charge.at >= now - _RATE_SECONDS:
            spent.recent_usd += usd
    return sums


def _rate(spent: _Sum, seconds: float) -> float | None:
    if seconds < _LEAST_RATE_SECONDS:
        return None
    return spent.recent_usd / min(seconds, _RATE_SECONDS) * 60
