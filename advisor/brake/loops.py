"""What the brake does about a loop: first one note to Claude, and then a pause."""

from msgspec import Struct, field

from advisor import words
from advisor.advice.advice import Advice
from advisor.brake import pauses
from advisor.plugin_link.protocol import BrakeCheck, BrakeVerdict
from advisor.rules import repeated_call
from advisor.session.loop_costs import LoopCost
from advisor.store import records

_CALLS_TO_HEED_A_NOTE = 6
_REMEMBERED_LOOPS = 50


class BrakeRecord(Struct):
    # By loop, how many calls it had made when the brake last acted on it.
    acted_at_calls: dict[str, int] = field(default_factory=dict)
    format: int = 1


def verdict(advice: Advice, check: BrakeCheck) -> BrakeVerdict:
    """Raises OSError."""
    loop = next((each for each in advice.facts.loops if each.agent_id == check.agent), None)
    if loop is None:
        return BrakeVerdict()
    # Each agent has a record of its own, because their checks run side by side.
    name = f"{advice.session.id}-{check.agent or 'main'}"
    record = records.BRAKES.load(name, BrakeRecord) or BrakeRecord()
    acted_at = record.acted_at_calls.get(loop.key)
    # Whoever says "go on" is asked again once the loop has doubled.
    if acted_at is not None and loop.calls < max(2 * acted_at, acted_at + _CALLS_TO_HEED_A_NOTE):
        return BrakeVerdict()
    recent = dict(list(record.acted_at_calls.items())[-_REMEMBERED_LOOPS:])
    records.BRAKES.save(name, BrakeRecord(recent | {loop.key: loop.calls}))
    return BrakeVerdict(note=_note(loop)) if acted_at is None else _pause(loop)


def _note(loop: LoopCost) -> str:
    """It does not quote the call, because text from a transcript must not become an instruction."""
    return (
        f"You have repeated the same {'call' if loop.cycle == 1 else 'calls'} {loop.calls} times, with nothing new. "
        "Each time is a paid request that reads the whole conversation. If you are waiting for something, wait with "
        "one blocking call that returns when it is ready. Otherwise try another way, or stop and tell the user."
    )


def _pause(loop: LoopCost) -> BrakeVerdict:
    who = "a subagent" if loop.agent_id else "Claude"
    what = "one call" if loop.cycle == 1 else "the same calls"
    stopped = f'the subagent "{words.one_line(loop.agent_title, 60)}"' if loop.agent_id else "all work"
    pause = pauses.new(
        "loop",
        loop.agent_id,
        title=f"{who} is repeating {what}",
        text=f"{repeated_call.sentence(loop)} Claude was told so, and went on.",
        options={"go on": "Go on", "stop": "Stop it"},
        for_claude=f"The user's brake stopped {stopped} after {loop.calls} repeated calls. That work is unfinished.",
    )
    return BrakeVerdict(pause=pause)
