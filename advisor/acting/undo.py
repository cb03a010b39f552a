"""Brings back a conversation as it was before its latest trim, compaction, handoff, clear or rewind.

A transcript only grows, so every earlier state is still in it and no snapshot has to be kept. An undo copies the
transcript's beginning to a new session, and has the plugin resume that. After a clear it resumes the old session.
"""

import os
import time
import uuid
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage, words
from advisor.acting import confirmations, orders
from advisor.advice import choose, user_choices
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.claude.sessions import project_transcripts
from advisor.claude.transcript import raw_rows
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves import actions
from advisor.moves.actions import Undo
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move_prices import MovePrices
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.protocol import Order, OrderRecord
from advisor.pricing.inputs import ExternalFacts, UserChoices, pricing_inputs
from advisor.session import reader
from advisor.session.history_records import Reset
from advisor.session.session import Session

_PATIENCE_SECONDS = 120


class _ClearedFrom(Struct):
    session: str
    format: int = 1


class UndoOffer(Struct, frozen=True, eq=False):
    advice: Advice  # of the session as it is now
    reset: Reset
    source: Path  # the transcript that holds the earlier conversation
    prompts_since: int
    earlier: MovePrices  # that conversation, priced as of now

    @property
    def leaves_work_behind(self) -> bool:
        return bool(self.prompts_since or self.reset.was_in_a_turn or self.advice.facts.running)

    @property
    def paragraphs(self) -> list[str]:
        inputs = self.earlier.inputs
        size = words.tokens(inputs.context)
        price = words.usd(self.earlier[CONTINUE].usd)
        warmth = "Its cache has gone cold" if inputs.cache.lost_history else "Its cache is unknown"
        if inputs.cache.is_warm and inputs.cache.expires_at:
            warmth = f"Its cache is warm until {words.clock(inputs.cache.expires_at)}"
        paragraphs = [
            f"This brings back the conversation as it was before the {self.reset.kind}, at {size} tokens.",
            f"{warmth}, so your next prompt costs about {price}.",
        ]
        if self.prompts_since:
            paragraphs.append(f"It leaves behind the {words.count(self.prompts_since, 'prompt')} since then.")
        elif self.reset.was_in_a_turn:
            paragraphs.append("It leaves behind what Claude has done since then, so your last prompt is not finished.")
        if self.advice.facts.running:
            paragraphs.append(f"It also drops {words.some([job.label for job in self.advice.facts.running], 2)}.")
        if warning := confirmations.about_keeping_warm(self.advice):
            paragraphs.append(warning)
        return [*paragraphs, "Files stay as they are, and /resume still has the present conversation."]


def note_clear(session_id: str, cleared_from: str) -> None:
    """Only the plugin knows for certain which session a /clear came from. Raises OSError."""
    path = locations.state_file("cleared-from", session_id)
    if not path.exists():
        storage.save(path, _ClearedFrom(cleared_from))


def offer(path: Path, setup: Setup, now: float) -> UndoOffer:
    """Changes nothing. Raises AdvisorError if there is nothing to undo."""
    read = reader.read_for_advice(path, setup.price_table)
    advice = advice_for(read, now, setup)
    reset = _latest_reset(read.session, advice, now)

    if reset.kind in ("clear", "handoff"):
        source = _session_before_clear(advice)
        earlier = reader.read_for_advice(source, setup.price_table).session
    else:
        source = path
        earlier = reader.read_for_advice(path, setup.price_table, until=reset.at - 0.001).session
    inputs = pricing_inputs(earlier.meter.reading(), now, setup, ExternalFacts(), UserChoices())
    prompts_since = sum(1 for turn in read.session.work.turns if turn.prompt and turn.number > reset.last_turn)
    return UndoOffer(advice, reset, source, prompts_since, MovePrices(inputs))


def carry_out(offered: UndoOffer, setup: Setup) -> str:
    """Waits until it is done, and says so. Raises AdvisorError with the reason, or OSError."""
    session = offered.advice.session
    beat = orders.require_plugin(offered.advice, time.time())
    latest = offer(session.path, setup, time.time())
    if latest.prompts_since != offered.prompts_since or latest.reset.row != offered.reset.row:
        raise AdvisorError(outcomes.MOVED_ON)

    is_a_copy = offered.source == session.path
    restored = _copy_before(session.path, offered.reset) if is_a_copy else offered.source
    deadline = time.time() + mailbox.TAKE_SECONDS
    record = OrderRecord(session.id, actions.verb(Undo))
    order = Order(session.id, beat.prompt, deadline, Undo(restored.stem), mailbox.new_answer_file(session.id), record)
    try:
        _step_back(restored, setup)
        outcome = outcomes.of_answer(mailbox.send(order, _PATIENCE_SECONDS), setup.price_table)
        if outcome and outcome.refusal:
            raise mailbox.NotDone(outcome.refusal)
    except (mailbox.NotDone, OSError):
        if is_a_copy:
            restored.unlink(missing_ok=True)
        raise
    return f"The conversation is back as it was before the {offered.reset.kind}."


def _latest_reset(session: Session, advice: Advice, now: float) -> Reset:
    if advice.session.prompt_id != session.work.turn.id:
        # Claude Code writes nothing for a rewind until the next prompt, so only its own figures show this one.
        return Reset("rewind", now, last_turn=session.work.turn.number)
    if session.latest_reset is None:
        raise AdvisorError("There is nothing to undo: the conversation as it now stands has had no reset.")
    return session.latest_reset


def _session_before_clear(advice: Advice) -> Path:
    session = advice.session
    record = storage.load(locations.state_file("cleared-from", session.id), _ClearedFrom)
    path = project_transcripts.transcript_of(session.root, record.session, session.home) if record else None
    if path is None:
        raise AdvisorError("The conversation before this one is not known. Find it with /resume in Claude Code.")
    return path


def _copy_before(transcript: Path, reset: Reset) -> Path:
    """Its replies are marked as inherited, so that nobody counts their cost a second time."""
    copy = transcript.with_stem(str(uuid.uuid4()))
    draft = copy.with_suffix(".tmp")
    try:
        row = reset.row
        if row and reset.kind == "rewind":
            row = raw_rows.start_of_branch(transcript, row)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            for line in raw_rows.lines_before(transcript, row):
                file.write(raw_rows.as_inherited(line, transcript.stem))
        _pass_on_clear(transcript.stem, copy.stem)
        draft.replace(copy)
    except LookupError as error:
        raise AdvisorError("The transcript no longer holds the earlier conversation.") from error
    finally:
        draft.unlink(missing_ok=True)
    return copy


def _pass_on_clear(session_id: str, copy_id: str) -> None:
    """A further undo in the copy may go back past the /clear that began the original."""
    record = storage.load(locations.state_file("cleared-from", session_id), _ClearedFrom)
    if record:
        note_clear(copy_id, record.session)


def _step_back(restored: Path, setup: Setup) -> None:
    """An undo counts as "not now", or the same advice, or the automatic mode, would make the move again at once."""
    now = time.time()
    advice = advice_for(reader.read_for_advice(restored, setup.price_table), now, setup, has_plugin=True)
    user_choices.say_not_now(restored.stem, choose.refusal_of_every_reset(advice.prices, advice.occasion), now)
