"""What the plugin does when a compaction starts: trim in its place, or add the user's words to its summary."""

from pathlib import Path

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.config import TrimConfig
from advisor.errors import AdvisorError, describe
from advisor.moves import actions
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import Answer, CompactionRequest, OrderRecord, PluginResponse
from advisor.store import files
from advisor.trim import trim_edits, when_to_trim


def wants_trim_before_prompt(advice: Advice, config: TrimConfig) -> bool:
    return config.automatic != "off" and _may_trim_unasked(advice) and when_to_trim.pays_when_cold(advice.prices)


def wants_trim_in_turn(advice: Advice, config: TrimConfig) -> bool:
    if config.automatic != "always" or not _may_trim_unasked(advice):
        return False
    return when_to_trim.pays_when_cold(advice.prices) or when_to_trim.pays_when_warm(advice.prices)


def can_trim_before_a_request(advice: Advice) -> bool:
    """The plugin starts such a trim by setting off the client's automatic compaction, so that must be on."""
    return not advice.inputs.limits.is_switched_off


def respond(advice: Advice, request: CompactionRequest, config: TrimConfig) -> PluginResponse:
    """A response with no edits stops a trim that was asked for, and lets any other compaction write its summary."""
    if request.cause in ("trim", "automatic trim") or _trims_in_place_of_summary(advice, request, config):
        try:
            return _trim(advice, request)
        except (AdvisorError, OSError) as error:
            if request.cause != "client":
                return PluginResponse(text=f"Nothing was trimmed. {describe(error)}")
    if request.cause == "compact" or config.automatic != "off":
        return PluginResponse(appendix=advice.prices.materials.user_words.text or None)
    return PluginResponse()


def _may_trim_unasked(advice: Advice) -> bool:
    """After "not now" or an undo, the automatic mode waits until the advice itself leads with a trim again."""
    has_said_no = advice.inputs.choices.not_now is not None and advice.recommendation.move is not TRIM
    return can_trim_before_a_request(advice) and not has_said_no


def _trims_in_place_of_summary(advice: Advice, request: CompactionRequest, config: TrimConfig) -> bool:
    if request.cause != "client" or not request.is_automatic or config.automatic != "always":
        return False
    reading = advice.inputs.reading
    refilled_at_once = reading.compactions > 0 and reading.since_reset < when_to_trim.FEWEST_REQUESTS_BETWEEN
    return when_to_trim.makes_room(advice.prices) and not refilled_at_once


def _trim(advice: Advice, request: CompactionRequest) -> PluginResponse:
    priced = advice.prices[TRIM]
    if priced.unavailable:
        raise AdvisorError(priced.unavailable)
    edits = trim_edits.prepare(advice.session.path, advice.prices.materials.trim, request)
    if request.cause != "trim":
        _record_unordered_trim(advice)
    return PluginResponse(trim=edits, text=_what_happened(advice, request))


def _record_unordered_trim(advice: Advice) -> None:
    """A trim that we ordered has the plugin's answer as its record. This gives the others one too."""
    record = OrderRecord(advice.session.id, actions.verb(actions.Trim), is_automatic=True)
    files.save(Path(mailbox.new_answer_file(advice.session.id)), Answer(record, advice.inputs.now))


def _what_happened(advice: Advice, request: CompactionRequest) -> str:
    before = words.tokens(advice.inputs.context)
    after = words.tokens(advice.prices[TRIM].context_after)
    done = f"Trimmed {before} to about {after}: old tool output went to files, and old thinking was dropped."
    if request.cause == "client":
        return f"{done} That saved writing a summary."
    trim_usd = advice.prices[TRIM].usd
    continue_usd = advice.prices[CONTINUE].usd
    if trim_usd is None or continue_usd is None:
        return done
    if trim_usd < continue_usd:
        return f"{done} That saves about {words.usd(continue_usd - trim_usd)} on the next request."
    return f"{done} Over the rest of the session that saves {phrases.saving(advice, TRIM)}."
