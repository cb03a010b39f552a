"""What the advisor has saved or lost, across sessions and Claude folders.

Each function reads the transcripts of the sessions concerned, if they have changed since the last look. So call them
on a worker thread, and not after every request. The records behind them are kept for 30 days.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from advisor.acting import guard
from advisor.config import Setup
from advisor.history.account import savings
from advisor.history.account.account_entries import Account, AccountEntry
from advisor.history.account.savings import Act, PricedSession
from advisor.history.library import Library
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.protocol import Answer
from advisor.store import records
from advisor.usage import Usage

_WEEK_SECONDS = 7 * 86_400


def since(setup: Setup, moment: float, now: float, only: Collection[str] | None = None) -> Account:
    """Pass `only`, some session ids, for the account of those sessions."""
    moment = max(moment, now - records.KEEP_SECONDS)
    library = Library(setup)
    answers = mailbox.answers_since(0)
    stops = _stops(library)
    recent = {each.record.session for each in answers if each.at >= moment}
    recent |= {each.session for each in stops if each.at >= moment}
    if only is not None:
        recent &= set(only)
    return _of_sessions(recent, answers, stops, library, now).starting(moment)


def week_usd(setup: Setup, now: float) -> float | None:
    """The estimated net saving of the last seven days. None if nothing was done, or if its effect is unknown."""
    week = since(setup, now - _WEEK_SECONDS, now)
    if week.unknown == len(week.entries):
        return None
    return week.net_usd


def latest_automatic(
    setup: Setup, kind: Literal["trim", "ping"], count: int, now: float, after: float = 0
) -> list[AccountEntry]:
    """The latest automatic trims or keep-warm runs since `after`, latest first, each with a known `net_usd`.

    It reads only as many sessions as it takes to find `count` of them.
    """
    answers = mailbox.answers_since(0)
    verb = "warm" if kind == "ping" else "trim"
    own = [each for each in answers if each.record.is_automatic and each.record.verb == verb and each.at > after]
    latest_in = {each.record.session: each.at for each in own}
    library = Library(setup)
    found: list[AccountEntry] = []
    for session in sorted(latest_in, key=latest_in.__getitem__, reverse=True):
        if len(found) >= count and latest_in[session] < found[count - 1].at:
            break
        for entry in _of_sessions({session}, answers, [], library, now).entries:
            is_wanted = entry.kind == kind and entry.is_automatic and entry.at > after
            if is_wanted and entry.net_usd is not None and not entry.is_shared:
                found.append(entry)
        found.sort(key=lambda entry: -entry.at)
    return found[:count]


def _stops(library: Library) -> list[Act]:
    if not records.STOPPED.all_files():
        return []
    session_ids = [files.path.stem for files in library.all_sessions()]
    return [Act("stopped compaction", session, at) for session, at in guard.stopped_compactions(session_ids)]


def _of_sessions(
    wanted: set[str], answers: Sequence[Answer], stops: Sequence[Act], library: Library, now: float
) -> Account:
    related = set(wanted)
    for _ in range(2):  # A handoff leads to a second session, and an undo of something there leads to a third.
        related |= {each.successor for each in answers if each.record.session in related and each.successor}
    sessions = {}
    for digest in library.read(library.with_ids(related)):
        if not digest.is_unread:
            sessions[digest.session] = PricedSession(digest, digest.requests(), library.setup_of(digest.transcript))

    acts = [stop for stop in stops if stop.session in related]
    for answer in answers:
        session = answer.record.session
        if session in related:
            act = _act(answer, sessions[session].setup if session in sessions else library.setup)
            if act:
                acts.append(act)
    return Account(0, tuple(entry for entry in savings.entries(acts, sessions, now) if entry.session in wanted))


def _act(answer: Answer, setup: Setup) -> Act | None:
    outcome = outcomes.of_answer(answer, setup.price_table)
    if outcome is None:
        return None
    billed_usd = outcome.billed_usd or 0
    assumed_usd = outcome.counted_usd if outcome.billed_usd is None else 0
    if outcome.refusal and not (billed_usd or assumed_usd):
        return None
    record = answer.record
    bill = (record.session, answer.at, billed_usd, assumed_usd)
    match record.verb:
        case "warm":
            usage = None
            if outcome.tokens:
                usage = Usage(answer.model or record.model, outcome.tokens, record.fast, record.region)
            return Act("ping", *bill, usage=usage, missed=outcome.fell_short, is_automatic=record.is_automatic)
        case "trim" | "compact" | "handoff" | "clear" | "rewind" | "undo":
            return Act(record.verb, *bill, answer.successor, is_automatic=record.is_automatic)
    return None
