"""The account of what the advisor saved or lost: each thing that it did, set against the requests that followed.

`account.py` gathers the records for it, and shows how to call it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.claude import settings
from advisor.config import Setup
from advisor.history.account import other_course, ping_effect
from advisor.history.account.account_entries import AccountEntry, Kind
from advisor.history.account.other_course import OtherCourse, Rereading
from advisor.history.digest import Digest
from advisor.history.report import restarts_and_compactions
from advisor.pricing import context_limits, priors
from advisor.pricing.price_table import canonical
from advisor.session.history_records import EXPIRED, Compaction, Request
from advisor.session.meter.meter_reading import MeterReading
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Usage

_RESETS = ("trim", "compact", "handoff", "clear", "rewind")
_CLOCK_SLACK_SECONDS = 2
_LONGEST_START_SECONDS = 120  # A compaction that we asked for starts within this time.
# A warm reset starts as a loss, and is repaid request by request. It is judged once it has had its chance.
_REQUESTS_TO_SETTLE = 60
_ABANDONED_SECONDS = 86_400
_NOTHING_YET = "no request has followed"


class Act(Struct, frozen=True):
    """Something that the advisor did, as its own files record it."""

    kind: Kind | Literal["undo"]
    session: str
    at: float
    billed_usd: float = 0  # The measured cost of the request that the act itself made.
    assumed_usd: float = 0  # The estimate for that request, where no bill came back.
    successor: str | None = None  # The session that a handoff, a clear or an undo led to.
    usage: Usage | None = None  # What a ping was billed for.
    missed: bool = False  # A ping read less than was cached.
    is_automatic: bool = False


class PricedSession(Struct, frozen=True):
    digest: Digest
    requests: list[Request]
    setup: Setup


def entries(acts: Sequence[Act], sessions: Mapping[str, PricedSession], now: float) -> list[AccountEntry]:
    """Latest first."""
    acts_by_session: dict[str, list[Act]] = defaultdict(list)
    for act in sorted(acts, key=lambda each: each.at):
        acts_by_session[act.session].append(act)
    found = []
    for session_id, own_acts in acts_by_session.items():
        if session_id in sessions:
            found += _SessionAccount(sessions[session_id], acts_by_session, sessions, now).entries()
        else:
            found += [_entry([act], None, "the transcript is gone") for act in own_acts if _needs_no_proof(act)]
    return sorted(found, key=lambda entry: -entry.at)


def _needs_no_proof(act: Act) -> bool:
    return act.kind not in ("trim", "undo")


def _entry(
    acts: Sequence[Act], avoided_usd: float | None, note: str, requests: int = 0, is_settled: bool = True
) -> AccountEntry:
    last = acts[-1]
    assert last.kind != "undo"
    if avoided_usd is not None:
        avoided_usd -= sum(act.assumed_usd for act in acts)
    paid_usd = sum((act.billed_usd for act in acts), 0.0)
    misses = sum(act.missed for act in acts)
    if misses:
        note = f"{misses} missed the cache; {note}"
    is_automatic = all(act.is_automatic for act in acts)
    return AccountEntry(
        last.kind, last.session, last.at, len(acts), paid_usd, avoided_usd, requests, note, is_automatic, is_settled
    )


def _counted_under(move: Act, acts: Sequence[Act]) -> AccountEntry:
    return replace(_entry(acts, 0, f"any gain is counted under the {move.kind}"), is_shared=True)


class _SessionAccount:
    def __init__(
        self,
        own: PricedSession,
        acts_by_session: Mapping[str, list[Act]],
        sessions: Mapping[str, PricedSession],
        now: float,
    ) -> None:
        self._now = now
        self._digest = own.digest
        self._requests = own.requests
        self._setup = own.setup
        self._prices = own.setup.price_table
        self._sessions = sessions
        self._acts_by_session = acts_by_session
        self._acts = acts_by_session[own.digest.session]
        self._settings = settings.load(own.setup.root, own.digest.project, settings.own_variables())
        self._moves = [act for act in self._acts if act.kind in _RESETS and self._took_place(act)]

    def entries(self) -> list[AccountEntry]:
        pings_by_pause: dict[int, list[Act]] = defaultdict(list)
        entries = [self._move(act) for act in self._moves]
        for act in self._acts:
            if act.kind == "ping":
                pings_by_pause[self._requests_before(act.at)].append(act)
            elif act.kind == "stopped compaction":
                entries.append(self._stop(act))
        return entries + [self._pings(pings, pause) for pause, pings in pings_by_pause.items()]

    def _took_place(self, act: Act) -> bool:
        """An automatic trim is recorded before the client has accepted it, so only its boundary proves it."""
        return _needs_no_proof(act) or self._compaction_of(act) is not None

    def _compaction_of(self, act: Act) -> Compaction | None:
        for compaction in self._digest.compactions:
            if compaction.at is None or compaction.has_summary != (act.kind == "compact"):
                continue
            earliest = (compaction.started or compaction.at) - _LONGEST_START_SECONDS
            latest = compaction.at + _CLOCK_SLACK_SECONDS
            tries = [each for each in self._acts if each.kind == act.kind and earliest <= each.at <= latest]
            if tries and tries[-1] is act:
                return compaction
        return None

    def _requests_before(self, moment: float) -> int:
        return _count_before(self._requests, moment)

    def _pause_of(self, act: Act) -> int:
        """The index of the session's first request after the act."""
        compaction = self._compaction_of(act) if act.kind in ("trim", "compact") else None
        if compaction:
            return compaction.index
        return self._requests_before(act.at)

    def _move_in_pause(self, act: Act) -> Act | None:
        """Our move that followed the act with no request in between."""
        pause = self._pause_of(act)
        for move in self._moves:
            if move.at > act.at and self._pause_of(move) == pause:
                return move
        return None

    def _summary_in_pause(self, act: Act) -> Compaction | None:
        pause = self._pause_of(act)
        for compaction in self._digest.compactions:
            if compaction.has_summary and compaction.index == pause and (compaction.at or 0) > act.at:
                return compaction
        return None

    def _pings(self, pings: list[Act], pause: int) -> AccountEntry:
        requests = self._requests
        pings = [self._at_own_tier(ping, pause) for ping in pings]
        move = self._move_in_pause(pings[-1])
        if move:
            return _counted_under(move, pings)
        summary = self._summary_in_pause(pings[-1])
        if summary and summary.logged:
            usage = summary.logged
            returned_at = summary.started
        elif pause < len(requests):
            usage = requests[pause].usage
            returned_at = requests[pause].start
        else:
            return _entry(pings, 0, _NOTHING_YET, is_settled=self._now - pings[-1].at >= self._ttl(pause))

        if pause == 0:
            return _entry(pings, 0, "there was no conversation to keep yet", requests=1)
        before = requests[pause - 1].usage
        seconds = self._seconds_idle(pause, returned_at)
        effect = ping_effect.of_pause(before, usage, seconds, self._ttl(pause), self._digest.learned, self._prices)
        return _entry(pings, effect.spared_usd, effect.note, requests=1)

    def _at_own_tier(self, ping: Act, pause: int) -> Act:
        """The plugin's token counts give no tier, so a ping's write is priced at that of its conversation."""
        if ping.usage is None or not ping.usage.tokens.written:
            return ping
        written = ping.usage.tokens.written
        for_an_hour = written if self._ttl(pause) == ONE_HOUR else 0
        tokens = replace(ping.usage.tokens, write_5m=written - for_an_hour, write_1h=for_an_hour)
        return replace(ping, billed_usd=self._prices.cost(replace(ping.usage, tokens=tokens)) or ping.billed_usd)

    def _stop(self, stop: Act) -> AccountEntry:
        move = self._move_in_pause(stop)
        if self._summary_in_pause(stop):
            return _entry([stop], 0, "you compacted all the same")
        if move:
            return _counted_under(move, [stop])
        pause = self._pause_of(stop)
        following = self._following(self._digest, pause, stop.at)
        if not following or pause == 0:
            return _entry([stop], 0, _NOTHING_YET)
        course = self._other_course(pause, following[0], compacts_first=True)
        avoided_usd = other_course.extra_usd(
            course, following, [Rereading()] * len(following), self._digest, self._prices
        )
        return _entry([stop], avoided_usd, "you went on without it", len(following))

    def _move(self, move: Act) -> AccountEntry:
        pause = self._pause_of(move)
        compaction = self._compaction_of(move) if move.kind in ("trim", "compact") else None
        if compaction and not move.billed_usd:
            priced = restarts_and_compactions.priced(move.session, compaction, self._prices)
            move = replace(move, billed_usd=priced.usd or 0, assumed_usd=priced.estimated_usd or 0)
        if move.kind == "compact" and compaction is None:
            return _entry([move], 0, "the transcript shows no compaction")

        after = self._digest
        first = pause
        if move.kind in ("handoff", "clear"):
            if move.successor is None or move.successor not in self._sessions:
                return _entry([move], 0, _NOTHING_YET, is_settled=False)
            after = self._sessions[move.successor].digest
            first = 0
        following = self._following(after, first, move.at, compaction)
        undo = self._undo_of(move, after, compaction)
        if not following or pause == 0:
            is_settled = self._is_over(after, move, compaction)
            return _entry([move], 0, "undone" if undo else _NOTHING_YET, is_settled=is_settled)

        course = self._other_course(pause, following[0], self._replaced_a_compaction(move), compaction)
        size_after = following[0].usage.tokens.context
        if move.kind != "trim":
            # What was forgotten is also sought with searches and commands, which look like new work.
            course = replace(course, assumed_reread=min(priors.REREAD, max(0, course.context - size_after)))
        later = after.additions()[first : first + len(following)]
        seen = other_course.rereading(self._digest.additions()[:pause], later)
        avoided_usd = other_course.extra_usd(course, following, seen, self._digest, self._prices)
        note = f"{words.tokens(course.context)} to {words.tokens(size_after)}"
        read_again = sum(each.tokens for each in seen)
        if read_again:
            note += f", {words.tokens(read_again)} read again"
        if course.compacts_first:
            note += ", in place of a cold compaction"
        if undo:
            note += ", then undone"
            if avoided_usd is not None:
                avoided_usd -= self._lost_by_undo(undo, following[-1], course.ttl)
        has_paid = (avoided_usd or 0) > move.billed_usd + move.assumed_usd
        enough = priors.REREAD_REQUESTS if has_paid else _REQUESTS_TO_SETTLE
        is_settled = len(following) >= enough or self._is_over(after, move, compaction)
        return _entry([move], avoided_usd, note, len(following), is_settled)

    def _is_over(self, after: Digest, move: Act, own: Compaction | None) -> bool:
        """Whether no more requests will count for the move."""
        end, _ = self._next_change(after, move.at, own)
        return end < math.inf or self._now - max(move.at, after.ended) >= _ABANDONED_SECONDS

    def _replaced_a_compaction(self, move: Act) -> bool:
        for stop in self._acts:
            if stop.kind == "stopped compaction" and not self._summary_in_pause(stop):
                replacement = self._move_in_pause(stop)
                if replacement and replacement.at == move.at:
                    return True
        return False

    def _next_change(self, digest: Digest, moment: float, own: Compaction | None) -> tuple[float, Act | None]:
        """When the conversation was next reset or undone, and our act if it was ours."""
        changes: list[tuple[float, Act | None]] = [(math.inf, None)]
        for act in self._acts_by_session.get(digest.session, []):
            if act.at > moment and act.kind in ("handoff", "clear", "rewind", "undo"):
                changes.append((act.at, act))
        for compaction in digest.compactions:
            if compaction is not own and compaction.at is not None and compaction.at > moment:
                changes.append((compaction.at, None))
        return min(changes, key=lambda change: change[0])

    def _following(self, digest: Digest, first: int, moment: float, own: Compaction | None = None) -> list[Request]:
        """The requests from `first` up to the next reset or undo, which ends what an act is credited with."""
        end, _ = self._next_change(digest, moment, own)
        requests = self._sessions[digest.session].requests
        return requests[first : _count_before(requests, end)]

    def _undo_of(self, move: Act, digest: Digest, own: Compaction | None) -> Act | None:
        _, act = self._next_change(digest, move.at, own)
        if act and act.kind == "undo":
            return act
        return None

    def _lost_by_undo(self, undo: Act, last: Request, ttl: int) -> float:
        """The restored conversation may have gone cold while work on the other one would have kept it warm."""
        if undo.successor is None or undo.successor not in self._sessions:
            return 0
        restored = self._sessions[undo.successor].digest
        first = _count_before(self._sessions[undo.successor].requests, undo.at)
        for rebuild in restored.rebuilds:
            if rebuild.index != first or rebuild.cause != EXPIRED:
                continue
            if (rebuild.request.start or math.inf) - (last.start or 0) < ttl:
                return rebuild.extra_usd(self._prices.tariff_for(rebuild.request.usage)) or 0
        return 0

    def _other_course(
        self, pause: int, first: Request, compacts_first: bool, compaction: Compaction | None = None
    ) -> OtherCourse:
        previous = self._requests[pause - 1].usage
        context = previous.tokens.context + previous.tokens.output
        sent_at = first.start
        if compaction:
            context = max(context, compaction.before or 0)
            if sent_at:  # With no compaction to wait for, the request would have been sent sooner.
                sent_at -= compaction.seconds or 0
        cached = first.usage.tokens.read
        is_same_model = canonical(previous.model) == canonical(first.usage.model)
        if is_same_model and not compacts_first and self._seconds_idle(pause, sent_at) < self._ttl(pause):
            cached = previous.tokens.cached
        reading = MeterReading(
            model=first.usage.model,
            extended=self._digest.extended,
            peak=previous.tokens.context,
            learned=self._digest.learned,
        )
        limits = context_limits.resolve(reading, self._setup, self._settings, figures=None)
        return OtherCourse(context, cached, self._ttl(pause), compacts_first, limits.compact_at)

    def _seconds_idle(self, pause: int, moment: float | None) -> float:
        """How long the cache would have lain unused with no pings. A doubt counts against the advisor."""
        previous = self._requests[pause - 1]
        charge = self._digest.charges.get(previous.id)
        touched = (charge.at if charge else None) or previous.start
        if moment is None or touched is None:
            return 0
        return moment - touched

    def _ttl(self, pause: int) -> int:
        for index in reversed(range(pause)):
            tokens = self._requests[index].usage.tokens
            if tokens.written:
                return ONE_HOUR if tokens.write_1h else FIVE_MINUTES
        return FIVE_MINUTES


def _count_before(requests: Sequence[Request], moment: float) -> int:
    """How many of the session's requests had started before this time."""
    count = len(requests)
    while count and (requests[count - 1].start or 0) >= moment:
        count -= 1
    return count
