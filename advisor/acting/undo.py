"""Brings back a conversation as it was before its latest trim, compaction, handoff, clear or rewind.

A transcript only grows, so every earlier state is still in it and no snapshot has to be kept. An undo copies the
transcript's beginning to a new session, and has the plugin resume that. After a clear it resumes the old session.
"""

import contextlib
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.advice import choose, external_facts, user_choices
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.automatic import modes
from advisor.claude.sessions import continuations, project_transcripts
from advisor.claude.transcript import job_notices, raw_rows
from advisor.claude.transcript.events import ModelChoice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move_prices import MovePrices, PricedMove
from advisor.plugin_link import mailbox
from advisor.pricing.inputs import NotNow, UserChoices, pricing_inputs
from advisor.session import reader
from advisor.session.history_records import Reset
from advisor.session.meter import cache_misses
from advisor.session.meter.meter_reading import MAYBE_SWITCHES, SWITCHES, CacheBreak, MeterReading
from advisor.session.session import Session
from advisor.session.work.background_jobs import Job
from advisor.store import files

# A miss with one of these causes shows a change that the earlier conversation's cache does not survive either.
_LASTING_BREAKS: dict[str, CacheBreak] = {cache_misses.THINKING: "thinking", cache_misses.LOGIN: "login"}


class UndoPlan(Struct, frozen=True, eq=False):
    reset: Reset
    source: Path  # the transcript that holds the earlier conversation
    earlier: MovePrices  # that conversation, priced as of now
    not_now: NotNow  # stored for it, or the advice or the automatic mode would make the same move again at once
    prompts_since: int
    replies_since: int
    notices: list[str]  # one for each job that the earlier conversation still waits for
    reported: list[Job]  # those of its jobs that have ended since
    running: list[Job]  # their reports will not arrive

    @property
    def next_prompt(self) -> PricedMove:
        return self.earlier[CONTINUE]

    @property
    def leaves_work_behind(self) -> bool:
        is_unfinished = self.reset.was_in_a_turn
        return bool(self.prompts_since or self.replies_since or self.reported or self.running or is_unfinished)

    @property
    def paragraphs(self) -> list[str]:
        size = words.tokens(self.earlier.inputs.context)
        paragraphs = [
            f"This brings back the conversation as it was before the {self.reset.kind}, at {size} tokens.",
            f"{self._warmth}, so your next prompt costs about {words.usd(self.next_prompt.usd)}.",
        ]
        if self.prompts_since or self.replies_since:
            paragraphs.append(f"It leaves behind the {self._said_since} since then.")
        if self.reset.was_in_a_turn and not self.prompts_since:
            paragraphs.append("Claude had not finished its answer then, so tell it to continue.")
        if self.reported:
            paragraphs.append(f"Claude is told again how {_labels(self.reported)} ended.")
        if self.running:
            paragraphs.append(f"It drops the report of {_labels(self.running)}.")
        return [*paragraphs, "Files stay as they are, and /resume still has the present conversation."]

    @property
    def _warmth(self) -> str:
        cache = self.earlier.inputs.cache
        if cache.is_warm and cache.expires_at:
            return f"Its cache is warm until {words.clock(cache.expires_at)}"
        if cache.lost_history:
            return f"Its cache is cold ({cache.reason})"
        return "Its cache is unknown"

    @property
    def _said_since(self) -> str:
        counts = []
        if self.prompts_since:
            counts.append(words.count(self.prompts_since, "prompt"))
        if self.replies_since:
            counts.append(words.count(self.replies_since, "response"))
        return " and ".join(counts)


def plan(advice: Advice, setup: Setup) -> UndoPlan:
    """Changes nothing. Raises AdvisorError if there is nothing to undo."""
    now = advice.inputs.now
    path = advice.session.path
    present = reader.read_for_advice(path, setup.price_table).session
    reset = _latest_reset(present, advice, now)
    if reset.kind in ("clear", "handoff"):
        source = _session_before_clear(advice)
        earlier_read = reader.read_for_advice(source, setup.price_table)
    else:
        source = path
        earlier_read = reader.read_for_advice(path, setup.price_table, until=reset.at - 0.001)
    earlier = earlier_read.session
    earlier_advice = advice_for(earlier_read, now, setup, has_plugin=True)

    outside = external_facts.gather(present, now, setup)
    reading = _reading_if_resumed(earlier, present, advice, reset)
    prices = MovePrices(pricing_inputs(reading, now, setup, outside, UserChoices()))
    # `earlier_advice` takes in the client's figures, which are about the present conversation's cache.
    occasion = "cold return" if prices.inputs.cache.lost_history else earlier_advice.occasion
    # A scheduled task comes back with its conversation, so nothing has to be said of it.
    awaited = [job for job in earlier.work.background.running(reset.at) if job.kind != "scheduled task"]
    received = job_notices.received(path, {job.id for job in awaited}) if awaited else {}
    still_running = {job.id: job for job in advice.facts.running}
    unreported = [job for job in awaited if job.id in still_running or job.id not in received]
    reported = [job for job in awaited if job not in unreported]
    return UndoPlan(
        reset=reset,
        source=source,
        earlier=prices,
        not_now=choose.refusal_of_every_reset(earlier_advice.prices, occasion),
        prompts_since=sum(1 for turn in present.work.turns if turn.prompt and turn.number > reset.last_turn),
        replies_since=_replies_since(present, earlier if source == path else None),
        notices=[received[job.id] if job in reported else job_notices.unreported(job.id, job.label) for job in awaited],
        reported=reported,
        running=list((still_running | {job.id: job for job in unreported}).values()),
    )


@contextlib.contextmanager
def restoring(advice: Advice, undo: UndoPlan) -> Iterator[str]:
    """Gives the id of the session to resume. If the plugin then refuses, no copy is left. Raises OSError."""
    is_a_copy = undo.source == advice.session.path or bool(undo.notices)
    restored = _copy(undo) if is_a_copy else undo.source
    try:
        user_choices.say_not_now(restored.stem, undo.not_now, time.time())
        yield restored.stem
    except (mailbox.NotDone, OSError):
        if is_a_copy:
            files.delete(restored)
        raise
    if modes.is_paused(advice.session.id):
        modes.pause(restored.stem)
    for set_aside in {advice.session.id, undo.source.stem} - {restored.stem}:
        continuations.note_undo(set_aside, restored.stem, time.time())


def _labels(jobs: list[Job]) -> str:
    return words.some([job.label for job in jobs], 2)


def _reading_if_resumed(earlier: Session, present: Session, advice: Advice, reset: Reset) -> MeterReading:
    """The earlier conversation runs under the model, settings and account of now, which its cache may not be for."""
    latest = advice.inputs.reading
    clock = present.meter.clock
    reading = earlier.meter.reading(ModelChoice(latest.model, clock.choice.effort or clock.effort or None, latest.fast))
    if reading.cache_break:
        return reading
    if latest.cache_break in (*SWITCHES, *MAYBE_SWITCHES):
        return replace(reading, cache_break=latest.cache_break)
    for rebuild in present.meter.misses.rebuilds:
        if (rebuild.request.start or 0) > reset.at and rebuild.cause in _LASTING_BREAKS:
            return replace(reading, cache_break=_LASTING_BREAKS[rebuild.cause])
    return reading


def _replies_since(present: Session, its_earlier_state: Session | None) -> int:
    before = len(its_earlier_state.meter.requests) if its_earlier_state else 0
    return len(present.meter.requests) - before


def _latest_reset(session: Session, advice: Advice, now: float) -> Reset:
    if advice.session.prompt_id != session.work.turn.id:
        # Claude Code writes nothing for a rewind until the next prompt, so only its own figures show this one.
        return Reset("rewind", now, last_turn=session.work.turn.number)
    if session.latest_reset is None:
        raise AdvisorError("There is nothing to undo: the conversation as it now stands has had no reset.")
    return session.latest_reset


def _session_before_clear(advice: Advice) -> Path:
    session = advice.session
    earlier_id = continuations.cleared_from(session.id)
    path = project_transcripts.transcript_of(session.root, earlier_id, session.home) if earlier_id else None
    if path is None:
        raise AdvisorError("The conversation before this one is not known. Find it with /resume in Claude Code.")
    return path


def _copy(undo: UndoPlan) -> Path:
    """Its replies are marked as inherited, so that nobody counts their cost a second time."""
    source = undo.source
    copy = source.with_stem(str(uuid.uuid4()))
    try:
        with files.writing(copy) as file:
            last_message = b""
            for line in raw_rows.lines_before(source, _first_row_left_out(undo)):
                file.write(raw_rows.as_inherited(line, source.stem))
                if undo.notices and job_notices.is_in_conversation(line):
                    last_message = line
            if undo.notices:
                file.write(job_notices.row_after(last_message, undo.notices, time.time()))
            # A further undo in the copy may go back past the /clear that began the original.
            if before_clear := continuations.cleared_from(source.stem):
                continuations.note_clear(copy.stem, before_clear)
    except LookupError as error:
        raise AdvisorError("The transcript no longer holds the earlier conversation.") from error
    return copy


def _first_row_left_out(undo: UndoPlan) -> str | None:
    row = undo.reset.row
    if row and undo.reset.kind == "rewind":
        return raw_rows.start_of_branch(undo.source, row)
    return row
