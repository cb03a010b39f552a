"""What the advisor has saved or lost, across sessions and Claude folders.

    week = account.since(setup, now - 7 * 86_400, now)
    week.verdict                                  # "saved about $4.10"
    week.paid_usd, week.avoided_usd, week.net_usd  # The first is measured, and the other two are estimates.
    week.entries                                  # Latest first; see `advisor.report.account_entries.AccountEntry`.

Pass `only`, a set of session ids, for the account of those sessions. The result is immutable. This reads each
transcript that has changed since the last call or `report`, so run it on a worker thread, and not after every request.
It shares no state with the monitor. The records behind it are kept for 30 days, so it reaches no further back.
"""

import contextlib
from collections.abc import Collection, Mapping
from pathlib import Path

from advisor import locations, storage
from advisor.claude.sessions.session_files import SessionFiles
from advisor.config import Setup
from advisor.history.account import savings
from advisor.history.account.account_entries import Account
from advisor.history.account.savings import Act, PricedSession
from advisor.history.library import Library
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.protocol import Answer
from advisor.usage import Usage

_STOP_PREFIX = "compact-"
_ID_CHARS_IN_MARKER = 40


def since(setup: Setup, moment: float, now: float, only: Collection[str] | None = None) -> Account:
    moment = max(moment, now - storage.KEEP_SECONDS)
    answers = mailbox.answers_since(0)
    markers = list((locations.state_folder() / "stopped").glob(f"{_STOP_PREFIX}*"))
    if not answers and not markers:
        return Account(moment)

    library = Library(setup)
    transcripts = {files.path.stem: files for files in library.all_sessions()}
    acts = _stops(markers, transcripts)
    for answer in answers:
        files = transcripts.get(answer.record.session)
        act = _act(answer, setup.for_transcript(files.path) if files else setup)
        if act:
            acts.append(act)

    wanted = {act.session for act in acts if act.at >= moment and (only is None or act.session in only)}
    related = set(wanted)
    for _ in range(2):  # A handoff leads to a second session, and an undo of something there leads to a third.
        related |= {act.successor for act in acts if act.session in related and act.successor}
    sessions = {}
    for digest in library.read(library.with_ids(related)):
        if not digest.is_unread:
            sessions[digest.session] = PricedSession(digest, digest.requests(), setup.for_transcript(digest.transcript))
    whole = savings.account([act for act in acts if act.session in related], sessions, moment)
    return Account(moment, tuple(entry for entry in whole.entries if entry.session in wanted))


def _act(answer: Answer, setup: Setup) -> Act | None:
    outcome = outcomes.of_answer(answer, setup.price_table)
    if outcome is None:
        return None
    billed_usd = outcome.billed_usd or 0
    assumed_usd = outcome.counted_usd if outcome.billed_usd is None else 0
    if outcome.refusal and not (billed_usd or assumed_usd):
        return None
    verb = answer.record.verb
    session = answer.record.session
    match verb:
        case "warm":
            record = answer.record
            usage = None
            if outcome.tokens:
                usage = Usage(answer.model or record.model, outcome.tokens, record.fast, record.region)
            return Act("ping", session, answer.at, billed_usd, assumed_usd, usage=usage)
        case "trim" | "compact" | "handoff" | "clear" | "rewind" | "undo":
            return Act(verb, session, answer.at, billed_usd, assumed_usd, answer.successor)
    return None


def _stops(markers: list[Path], transcripts: Mapping[str, SessionFiles]) -> list[Act]:
    """A marker's name has the session's id and then the model's, and both can hold dashes."""
    ids = {locations.state_file("stopped", each[:_ID_CHARS_IN_MARKER]).stem: each for each in transcripts}
    stops = []
    for marker in markers:
        name = marker.name.removeprefix(_STOP_PREFIX)
        while name and name not in ids:
            name = name.rpartition("-")[0]
        if name:
            with contextlib.suppress(OSError):
                stops.append(Act("stopped compaction", ids[name], marker.stat().st_mtime))
    return stops
