"""Replays the engine over transcripts, to see how often it speaks: python -m scripts.replay FOLDER

The advice is worked out after each request, at each change in the cache's state, and before each typed prompt.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from advisor import words
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.claude.transcript import events
from advisor.config import Billing, Config, Setup
from advisor.pricing.inputs import ExternalFacts, UserChoices
from advisor.rules import registry
from advisor.session.session import Session
from scripts import corpus
from scripts.corpus import percent


class Lead(NamedTuple):
    """The move that was recommended as a prompt was typed."""

    move: str
    occasion: str
    interrupts: bool


class Replay(Struct):
    # For each request, the rules that had a finding after the request or in the pause that followed.
    findings: list[set[str]] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)


def replay(path: Path, billing: Billing | None = None, has_plugin: bool = False) -> Replay:
    setup = Setup(Config(billing=billing))
    outside = ExternalFacts(has_plugin=has_plugin)
    seen = Replay()
    cache_changes_at = None
    for _, entry, session in corpus.walk(path, setup):
        event = entry.event
        requests = session.meter.requests
        is_same_response = isinstance(event, events.Response) and bool(requests) and event.id == requests[-1].id
        ends_request = isinstance(event, events.Response | events.Prompt | events.Boundary) and not is_same_response
        if ends_request and len(requests) > len(seen.findings) and session.last_activity:
            advice = _advice_at(session, session.last_activity, setup, outside)
            seen.findings.append({finding.rule for finding in advice.findings})
            cache_changes_at = advice.inputs.cache.changes_at
        if seen.findings and isinstance(event, events.Prompt) and entry.at:
            while cache_changes_at and cache_changes_at <= entry.at:
                advice = _advice_at(session, cache_changes_at, setup, outside)
                seen.findings[-1] |= {finding.rule for finding in advice.findings}
                cache_changes_at = advice.inputs.cache.changes_at
            advice = _advice_at(session, entry.at, setup, outside)
            chosen = advice.recommendation
            seen.leads.append(Lead(chosen.move.name, advice.occasion or "no occasion", chosen.calls_for_a_move))
    return seen


def _advice_at(session: Session, now: float, setup: Setup, outside: ExternalFacts) -> Advice:
    advice = advise(session, now, setup, outside, UserChoices())
    for problem in advice.problems:
        if problem.startswith("Rule "):
            raise RuntimeError(f"{session.path}: {problem}")
    return advice


def _run_lengths(flags: list[bool]) -> list[int]:
    """Returns the length of each unbroken run of true values."""
    return [len(list(run)) for flag, run in groupby(flags) if flag]


def _print_rules(sessions: list[Replay], request_count: int) -> None:
    rows = []
    for rule in registry.RULES:
        firings = []
        session_count = 0
        for session in sessions:
            runs = _run_lengths([rule in rules for rules in session.findings])
            firings += runs
            if runs:
                session_count += 1
        share_of_sessions = percent(session_count, len(sessions))
        share_of_requests = percent(sum(firings), request_count, 1)
        rows.append((f"`{rule}`", len(firings), share_of_sessions, share_of_requests))
    corpus.print_table(("Rule", "Firings", "Sessions", "Requests"), rows)


def _print_resets(sessions: list[Replay], prompt_count: int) -> None:
    resets: Counter[Lead] = Counter()
    runs = []
    for session in sessions:
        resets.update(lead for lead in session.leads if lead.interrupts)
        runs += _run_lengths([lead.interrupts for lead in session.leads])
    rows = [(lead.move, lead.occasion, count) for lead, count in resets.most_common()]
    corpus.print_table(("Interrupts", "On", "Prompts"), rows)
    share = percent(resets.total(), prompt_count, 1)
    print(f"A move interrupts at {share} of typed prompts, at most {max(runs, default=0)} in a row.")


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("--plugin", action="store_true", help="as if the plugin were connected")
    parser.add_argument("--billing", choices=("plan", "api"), help="in place of what each session shows")
    arguments = parser.parse_args()
    replay_one = partial(replay, billing=arguments.billing, has_plugin=arguments.plugin)
    paths = corpus.sessions(arguments.folder)
    with ProcessPoolExecutor() as pool:
        sessions = [each for each in pool.map(replay_one, paths) if each.findings]
    request_count = sum(len(each.findings) for each in sessions)
    prompt_count = sum(len(each.leads) for each in sessions)
    quiet_count = sum(each.findings.count(set()) for each in sessions)

    print(
        f"{words.count(len(sessions), 'session')}, {words.count(request_count, 'request')} "
        f"and {words.count(prompt_count, 'typed prompt')} after the first.\n"
    )
    _print_rules(sessions, request_count)
    _print_resets(sessions, prompt_count)
    print(f"{percent(quiet_count, request_count, 1)} of requests have no finding.")


if __name__ == "__main__":
    main()
