"""The loops of a session's main conversation and of its agents, each with what it has cost."""

from msgspec import Struct

from advisor.session.session import Session
from advisor.session.work.agents import Agent
from advisor.session.work.loops import Loop

_LEAST_RATE_SECONDS = 10


class LoopCost(Struct, frozen=True):
    key: str  # It stays the same for as long as the loop goes on.
    agent_id: str | None  # The client's id for the agent, or None for the main conversation.
    agent_title: str
    label: str  # The call that was made most often, such as "Bash gh run list".
    calls: int
    cycle: int  # How many different calls the loop goes round.
    usd: float | None  # At list prices. It is None for a model with no price.
    started: float
    latest: float

    @property
    def usd_per_minute(self) -> float | None:
        seconds = self.latest - self.started
        if self.usd is None or seconds < _LEAST_RATE_SECONDS:
            return None
        # The time between the first call and the latest covers all calls but one.
        return self.usd * (self.calls - 1) / self.calls / seconds * 60


def going_on(session: Session) -> tuple[LoopCost, ...]:
    """The loops whose latest result was another repeat, dearest first. Agents' loops need a full read."""
    found = []
    if session.loop_watch.current and session.meter.busy:
        found.append(_cost(session.loop_watch.current, session, None))
    for agent in session.agents.values():
        job = session.job_of(agent)
        was_stopped = job is not None and job.ended and agent.last_activity <= (session.last_activity or 0)
        if agent.loop_watch.current and not (agent.has_stopped or was_stopped):
            found.append(_cost(agent.loop_watch.current, session, agent))
    return tuple(sorted(found, key=lambda loop: -(loop.usd or 0)))


def all_loops(session: Session) -> list[LoopCost]:
    """Every loop that the session has had, oldest first."""
    found = [_cost(loop, session, None) for loop in session.loop_watch.loops]
    for agent in session.agents.values():
        found += [_cost(loop, session, agent) for loop in agent.loop_watch.loops]
    return sorted(found, key=lambda loop: loop.started)


def _cost(loop: Loop, session: Session, agent: Agent | None) -> LoopCost:
    ledger = agent.ledger if agent else session.ledger
    return LoopCost(
        key=loop.responses[0],
        agent_id=agent.id if agent else None,
        agent_title=session.title_of(agent) if agent else "",
        label=loop.label,
        calls=loop.calls,
        cycle=loop.cycle,
        usd=ledger.cost_of(loop.responses),
        started=loop.started,
        latest=loop.latest,
    )
