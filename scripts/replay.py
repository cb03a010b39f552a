"""Replays the engine over transcripts, to see how often it speaks: python -m scripts.replay FOLDER

docs/benchmarks.md gives the method.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path

from msgspec import Struct, field

from advisor import words
from advisor.config import Setup
from advisor.rules import registry
from advisor.transcript import events
from scripts import corpus
from scripts.corpus import percent


class Replay(Struct):
    findings: list[set[str]] = field(default_factory=list)  # after each request, and in the pause that followed it
    leads: list[tuple[str, str]] = field(default_factory=list)  # as each prompt was typed: the move, and its occasion


def replay(path: Path) -> Replay:
    setup, seen, change = Setup(), Replay(), None
    for _, entry, session in corpus.walk(path, setup):
        event, requests = entry.event, session.meter.requests
        goes_on = isinstance(event, events.Response) and bool(requests) and event.id == requests[-1].id
        is_next = isinstance(event, events.Response | events.Prompt | events.Boundary) and not goes_on
        if len(requests) > len(seen.findings) and session.last_activity and is_next:
            advice = corpus.advice_at(session, session.last_activity, setup)
            seen.findings.append({finding.rule for finding in advice.findings})
            change = advice.inputs.cache.changes_at
        if seen.findings and isinstance(event, events.Prompt) and entry.at:
            while change and change <= entry.at:
                advice = corpus.advice_at(session, change, setup)
                seen.findings[-1] |= {finding.rule for finding in advice.findings}
                change = advice.inputs.cache.changes_at
            advice = corpus.advice_at(session, entry.at, setup)
            seen.leads.append((advice.recommendation.move.name, advice.occasion or "no occasion"))
    return seen


def main() -> None:
    paths = corpus.sessions(corpus.parser_for(__doc__).parse_args().folder)
    with ProcessPoolExecutor() as pool:
        sessions = [each for each in pool.map(replay, paths) if each.findings]
    requests = [rules for each in sessions for rules in each.findings]
    leads = [lead for each in sessions for lead in each.leads]
    counts = (words.count(len(sessions), "session"), words.count(len(requests), "request"))
    print(f"{', '.join(counts)} and {words.count(len(leads), 'typed prompt')} after the first.\n")
    rows = []
    for rule in registry.RULES:
        standing = [[rule in rules for rules in each.findings] for each in sessions]
        firings = sum(fires for flags in standing for fires, _ in groupby(flags))
        shares = percent(sum(map(any, standing)), len(sessions)), percent(sum(map(sum, standing)), len(requests), 1)
        rows.append((f"`{rule}`", firings, *shares))
    corpus.print_table(("Rule", "Firings", "Sessions", "Requests"), rows)
    resets = Counter(lead for lead in leads if lead[0] != "continue")
    corpus.print_table(("Leads", "On", "Prompts"), ((*lead, count) for lead, count in resets.most_common()))
    runs = (groupby(each.leads, lambda lead: lead[0] != "continue") for each in sessions)
    longest = max((len(list(run)) for each in runs for is_reset, run in each if is_reset), default=0)
    print(f"A reset leads at {percent(resets.total(), len(leads), 1)} of typed prompts, at most {longest} in a row.")
    print(f"{percent(requests.count(set()), len(requests), 1)} of requests have no finding.")


if __name__ == "__main__":
    main()
