"""The task looks finished.

Evidence: the turn ended after a push or pull request, or after a commit that closed the task list, with no later edit
or failure, no open task, and no question or next step in the reply. Or you said "task done".

What to do: `/clear`, if the next task is unrelated.

When it is wrong: the next task builds on this one, as review comments on that pull request would.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer


def check(offer: Offer) -> Finding | None:
    said, evidence = offer.position.hints.done, offer.position.snapshot.progress.finished
    if offer.moves["clear"].unavailable or not (said or (evidence and offer.saves_clearly("clear"))):
        return None
    saving = offer.saving("clear")
    gain = (
        f"saves about {words.usd(saving)}"
        if saving and saving > 0
        else f"sheds {words.tokens(max(0, offer.shed('clear')))}"
    )
    message = f"{'You said the task is done' if said else evidence}. If the next task is unrelated, clearing {gain}."
    return Finding(message, saving, "clear", insists=said)
