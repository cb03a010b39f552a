"""The work since one prompt looks like a detour.

Evidence: you said "wrong path", or a check has failed the same way through three rounds of edits; then rewind is
recommended. If you have reported a failure again after a fix, or edits are being undone, it only asks. It never picks
a prompt from before a commit, or one that removes under 5k.

What to do: rewind to that prompt, and ask again with what you learned. In `/rewind`, "Summarize from here" keeps the
lesson.

When it is wrong: hard debugging looks the same, and may be one step from done. Only English complaints are recognised.
"""

from advisor import words
from advisor.moves.rewind import REWIND
from advisor.rules.contract import LEAST_STAKE_USD, Finding, RuleContext

_WORTH_SHEDDING = 5_000


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    dead_end = context.facts.dead_end
    target = prices.materials.target
    said = context.inputs.choices.wrong_path
    if target is None or not (said or dead_end) or prices[REWIND].unavailable:
        return None
    saving = prices.saving(REWIND)
    stake = saving if saving is not None and saving >= LEAST_STAKE_USD else None
    offer = f'Rewinding to before "{words.clip(target.prompt, 40)}" removes {words.tokens(target.shed)}.'
    if said:
        return Finding(f"You said this is a wrong path. {offer}", stake, about=REWIND, grounds="the user's word")
    if not dead_end or target.turn < dead_end.turn or target.crosses_commit or target.shed < _WORTH_SHEDDING:
        return None
    if dead_end.is_certain:
        return Finding(f"{dead_end.evidence}. {offer}", stake, severity="warning", about=REWIND, grounds="evidence")
    return Finding(f"Stuck? {dead_end.evidence}. {offer}", stake, about=REWIND)
