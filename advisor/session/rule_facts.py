"""What rules may know of a session, copied out so that nothing can change under them."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.session import dead_ends, shipped_work
from advisor.session.background_jobs import Job
from advisor.session.context_contents import Breakdown
from advisor.session.dead_ends import DeadEnd
from advisor.session.records import Rebuild
from advisor.session.session import Session
from advisor.session.turn import Ending, Turn

_RECENT_REBUILDS = 5


class SessionFacts(Struct, frozen=True):
    id: str = ""
    home: str = ""
    ending: Ending = "finished"
    shipped: str | None = None  # the evidence
    dead_end: DeadEnd | None = None
    running: tuple[Job, ...] = ()
    awaits_subagent: bool = False
    contents: Breakdown = Breakdown()
    rebuilds: tuple[Rebuild, ...] = ()  # the latest few
    ttl_dropped_at: int | None = None
    written_5m: int = 0
    lost_to_short_pauses: int = 0
    research_calls: int = 0  # reads and searches since anything else was done
    research_chars: int = 0
    memory_loaded: float | None = None
    # Since the last compaction:
    edited: tuple[str, ...] = ()
    rule_files: tuple[str, ...] = ()
    skills: tuple[tuple[str, int], ...] = ()  # each with its characters


def facts_of(session: Session, turns: Sequence[Turn], running: tuple[Job, ...], contents: Breakdown) -> SessionFacts:
    """`turns` are those still live, which after a rewind can be fewer than the session knows."""
    meter, work = session.meter, session.work
    is_current = turns[-1] is work.turn
    recent = turns[max((index for index, turn in enumerate(turns) if turn.follows_compaction), default=0) :]
    shipped = shipped_work.shipped(turns)
    return SessionFacts(
        id=session.id,
        home=session.home,
        ending=turns[-1].ending,
        shipped=shipped if is_current else None,
        dead_end=dead_ends.find(turns, work.streaks.values()) if is_current and not shipped else None,
        running=running,
        awaits_subagent=work.awaits_subagent,
        contents=contents,
        rebuilds=tuple(meter.misses.rebuilds[-_RECENT_REBUILDS:]),
        ttl_dropped_at=meter.clock.ttl_dropped_at,
        written_5m=meter.misses.written_5m,
        lost_to_short_pauses=meter.misses.lost_to_short_pauses,
        research_calls=work.research_streak if is_current else 0,
        research_chars=work.research_chars,
        memory_loaded=session.memory_loaded,
        edited=tuple(dict.fromkeys(path for turn in recent for path in turn.edited)),
        rule_files=tuple(dict.fromkeys(path for turn in recent for path in turn.rules)),
        skills=tuple({name: chars for turn in recent for name, chars in turn.skills.items()}.items()),
    )
