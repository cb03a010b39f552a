"""Claude or one of its agents keeps making the same calls, and learns nothing from them.

Evidence: one call eight times, or a short cycle of calls four times, with no edit between and the same results apart
from any clock. Each call is a request that reads the whole context. It notifies once for each prompt and agent.

What to do: press Escape, and tell Claude to wait with one blocking command, or to try something else. `brake.loops`
does the first for you.

When it is wrong: the repeats are the point, as when Claude hunts a flaky test. Calls that each block for four minutes
or more do not count.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext
from advisor.session.loop_costs import LoopCost

NAME = "repeated-call"
_OVER_AFTER_SECONDS = 30 * 60  # A loop that has been silent this long lost its client.


def check(context: RuleContext) -> Finding | None:
    if context.outside.client_has_exited:
        return None
    since = max(context.inputs.now - _OVER_AFTER_SECONDS, context.outside.client_started)
    loops = [loop for loop in context.facts.loops if loop.latest >= since]
    if not loops:
        return None
    dearest = loops[0]
    message = sentence(dearest)
    if len(loops) > 1:
        message += f" {words.count(len(loops) - 1, 'other loop')} too."
    # The oldest loop names the alarm, so that two loops which take turns as the dearest sound only one.
    oldest = min(loops, key=lambda loop: loop.started)
    once_for = f"loop-{context.facts.prompt_id}-{oldest.agent_id or 'main'}"
    return Finding(message, dearest.usd, severity="alarm", title="Claude is repeating itself", once_for=once_for)


def sentence(loop: LoopCost) -> str:
    who = f'The agent "{words.one_line(loop.agent_title, 40)}"' if loop.agent_id else "Claude"
    what = f"made the same call {loop.calls} times"
    if loop.cycle > 1:
        what = f"made {loop.calls} calls in a cycle of {loop.cycle}"
    text = f"{who} has {what} with nothing new: {loop.label}."
    if loop.usd is None:
        return text
    rate = loop.usd_per_minute
    pace = f", at {words.usd(60 * rate)} an hour" if rate else ""
    return f"{text} That has cost {words.usd(loop.usd)}{pace}."
