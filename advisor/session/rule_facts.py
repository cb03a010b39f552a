"""The facts about a session that rules may use, copied so that the facts cannot change while a rule runs."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.session import loop_costs
from advisor.session.history_records import Rebuild
from advisor.session.loop_costs import LoopCost
from advisor.session.meter.context_contents import Breakdown
from advisor.session.session import Session
from advisor.session.work import dead_ends, shipped_work
from advisor.session.work.background_jobs import Job
from advisor.session.work.dead_ends import DeadEnd
from advisor.session.work.turn import Ending, Turn

_RECENT_REBUILDS = 5


class SessionFacts(Struct, frozen=True):
    id: str = ""
    home: str = ""
    ending: Ending = "finished"
    shipped: str | None = None  # A sentence that says how the latest turn shipped its work, if it did.
    dead_end: DeadEnd | None = None
    running: tuple[Job, ...] = ()
    awaits_subagent: bool = False
    loops: tuple[LoopCost, ...] = ()  # The loops that are going on, dearest first.
    prompt_id: str = ""
    contents: Breakdown = Breakdown()
    rebuilds: tuple[Rebuild, ...] = ()  # Only the latest few cache rebuilds are included.
    ttl_dropped_at: int | None = None
    written_5m: int = 0
    lost_to_short_pauses: int = 0
    research_calls: int = 0  # The number of reads and searches since the last prompt, edit or subagent.
    research_tokens: int = 0  # What their results take of the context now.
    memory_loaded: float | None = None
    # The edited files, rule files and skills cover only the time since the last compaction.
    edited: tuple[str, ...] = ()
    rule_files: tuple[str, ...] = ()
    skills: tuple[tuple[str, int], ...] = ()  # Each skill's name is paired with its length in characters.


def facts_of(session: Session, turns: Sequence[Turn], running: tuple[Job, ...], contents: Breakdown) -> SessionFacts:
    """Gather the facts. `turns` are the turns still in the conversation, which a rewind may have cut short."""
    meter = session.meter
    work = session.work
    shipped = None
    dead_end = None
    research: set[str] = set()
    if turns[-1] is work.turn:
        research = work.research
        shipped = shipped_work.shipped(turns)
        if not shipped:
            dead_end = dead_ends.find(turns, work.streaks.values())

    results = [item for item in contents.items if item.kind == "tool results"]
    research_tokens = sum(item.size for item in results if item.call and item.call.id in research)

    edited: list[str] = []
    rule_files: list[str] = []
    skills: dict[str, int] = {}
    for turn in _since_last_compaction(turns):
        edited.extend(turn.edited)
        rule_files.extend(turn.rules)
        skills.update(turn.skills)
    return SessionFacts(
        id=session.id,
        home=session.home,
        ending=turns[-1].ending,
        shipped=shipped,
        dead_end=dead_end,
        running=running,
        awaits_subagent=work.awaits_subagent,
        loops=loop_costs.going_on(session),
        prompt_id=session.prompts.all[-1].turn_id,
        contents=contents,
        rebuilds=tuple(meter.misses.rebuilds[-_RECENT_REBUILDS:]),
        ttl_dropped_at=meter.clock.ttl_dropped_at,
        written_5m=meter.misses.written_5m,
        lost_to_short_pauses=meter.misses.lost_to_short_pauses,
        research_calls=len(research),
        research_tokens=research_tokens,
        memory_loaded=session.memory_loaded,
        edited=tuple(dict.fromkeys(edited)),
        rule_files=tuple(dict.fromkeys(rule_files)),
        skills=tuple(skills.items()),
    )


def _since_last_compaction(turns: Sequence[Turn]) -> Sequence[Turn]:
    for index in reversed(range(len(turns))):
        if turns[index].follows_compaction:
            return turns[index:]
    return turns
