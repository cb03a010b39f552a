"""The last compaction dropped something that matters.

Evidence: for 15 requests after a compaction, the audit finds a constraint, open task, changed file or failing command
that is in neither the summary nor the re-attached files, or a rule or skill that did not return.

What to do: open the audit, and paste its reminder.

When it is wrong: the audit compares words, so a paraphrase can look like a loss. `audit --judge` asks a model.
"""

from collections import Counter

from advisor import words
from advisor.advice.finding import Case, Finding
from advisor.brief.audit import audit

_NEWS_FOR = 15  # requests


def check(case: Case) -> Finding | None:
    meter = case.session.meter
    if (
        not meter.compactions
        or meter.compactions[-1].partial
        or len(meter.requests) - meter.compactions[-1].index > _NEWS_FOR
    ):
        return None
    result = audit(case.turns, case.session.home)
    if result is None:
        return None
    gone = Counter(card.kind for card in result.lost if card.weight != "supporting")
    gone += Counter({"rule file": len(result.rules_gone), "skill": len(result.skills_gone)})
    if not gone:
        return None
    counts = ", ".join("the goal" if kind == "goal" else words.count(number, kind) for kind, number in gone.items())
    return Finding(
        f"Not found after the compaction: {counts}. The audit has a reminder to paste.", command=result.reminder
    )
