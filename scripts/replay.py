"""Replays the engine over transcripts, for firing rates and steadiness: python -m scripts.replay FOLDER

docs/benchmarks.md gives the method.
"""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, groupby
from pathlib import Path

from msgspec import Struct

from advisor import words
from advisor.advice.engine import advise
from advisor.config import Setup
from advisor.pricing.position import Hints, Surroundings
from advisor.rules import registry
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.tail import Tail
from scripts import corpus
from scripts.corpus import percent

_TOO_SOON = 3  # requests
_END = events.Entry(None)


class Moment(Struct):
    """The advice after one request, and all that fired in the pause that followed."""

    move: str
    resets: int
    rules: set[str]


def moments(path: Path) -> list[Moment]:
    setup, found = Setup(), list[Moment]()
    session, seen, change = Session(path, setup.prices), 0, None

    def look(now: float) -> tuple[Moment, float | None]:
        advice = advise(session, now, setup, Surroundings(), Hints())
        if advice.problems:
            raise RuntimeError(f"{path}: {advice.problems[0]}")
        resets = len(session.meter.compactions) + sum(each.kind == "rewind" for each in session.meter.turnings)
        rules = {finding.rule for finding in advice.findings}
        return Moment(advice.recommendation.move, resets, rules), advice.position.cache.changes_at

    for entry in chain(Tail(path).read(), [_END]):
        requests, answered = session.meter.requests, session.last_activity
        goes_on = isinstance(entry.event, events.Response) and bool(requests) and entry.event.id == requests[-1].id
        is_turning = isinstance(entry.event, events.Response | events.Prompt | events.Boundary) or entry is _END
        if len(requests) > seen and answered and is_turning and not goes_on:
            seen, (moment, change) = len(requests), look(answered)
            found.append(moment)
        if found and isinstance(entry.event, events.Prompt) and entry.at:
            while change and change <= entry.at:
                later, change = look(change)
                found[-1].rules |= later.rules
        session.apply(entry)
    return found


def runs(session: list[Moment]) -> list[list[Moment]]:
    """Each stretch of requests with the same recommendation."""
    return [list(run) for _, run in groupby(session, lambda moment: moment.move)]


def reversals(session: list[Moment]) -> Iterator[bool]:
    """Each return to the recommendation before within three requests, and whether a real reset caused it."""
    stretches = runs(session)
    for before, brief, after in zip(stretches, stretches[1:], stretches[2:], strict=False):
        if len(brief) <= _TOO_SOON and before[-1].move == after[0].move:
            yield before[-1].resets != after[0].resets


def main() -> None:
    with ProcessPoolExecutor() as pool:
        sessions = list(
            filter(None, pool.map(moments, corpus.sessions(corpus.parser_for(__doc__).parse_args().folder)))
        )
    requests = sum(map(len, sessions))
    print(f"{words.count(len(sessions), 'session')} and {words.count(requests, 'request')}.\n")
    rows = []
    for rule in registry.RULES:
        standing = [[rule in moment.rules for moment in session] for session in sessions]
        firings = sum(fires for flags in standing for fires, _ in groupby(flags))
        shares = percent(sum(map(any, standing)), len(sessions)), percent(sum(map(sum, standing)), requests, 1)
        rows.append((f"`{rule}`", firings, *shares))
    corpus.print_table(("Rule", "Firings", "Sessions", "Requests"), rows)
    moves = Counter(moment.move for session in sessions for moment in session)
    print("Recommended:", ", ".join(f"{move} {percent(count, requests, 1)}" for move, count in moves.most_common()))
    changes = sum(len(runs(session)) - 1 for session in sessions)
    print(f"Changes: {changes}" + (f", one in {requests / changes:.0f} requests" if changes else ""))
    back = Counter(by_reset for session in sessions for by_reset in reversals(session))
    print(f"Back and forth within three requests: {back[False]}, and {back[True]} across a real compaction or rewind")


if __name__ == "__main__":
    main()
