"""What the plugin does when a compaction starts: trim in its place, or add the user's words to its summary."""

from pathlib import Path

from advisor import words
from advisor.advice import choose, phrases
from advisor.advice.advice import Advice
from advisor.claude import plugin_heartbeat
from advisor.config import TrimConfig
from advisor.errors import AdvisorError, describe
from advisor.keep_warm import stored_run
from advisor.moves import actions
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import Answer, CompactionRequest, OrderRecord, PluginResponse
from advisor.store import files
from advisor.trim import trim_edits, when_to_trim


def trims_when_cold(advice: Advice, config: TrimConfig) -> bool:
    """Whether the automatic mode is on, or the user asked for a trim on their return from this absence."""
    return config.automatic != "off" or _was_asked_for_the_return(advice)


def would_trim_when_cold(advice: Advice, config: TrimConfig) -> bool:
    return _may_trim_unasked(advice, config) and when_to_trim.removes_enough_when_cold(advice.prices)


def is_trim_due(advice: Advice, config: TrimConfig, is_typed: bool = False) -> bool:
    """Whether to trim before the request that is about to be sent. On a warm cache, a typed prompt is never held up."""
    if not _may_trim_unasked(advice, config):
        return False
    if when_to_trim.pays_when_cold(advice.prices):
        return True
    if config.automatic != "always" or is_typed or advice.inputs.choices.not_now:
        return False
    return when_to_trim.pays_when_warm(advice.prices)


def can_trim_before_a_request(advice: Advice) -> bool:
    """The plugin starts such a trim by setting off the client's automatic compaction, so that must be on."""
    beat = plugin_heartbeat.load(advice.session.id, advice.inputs.now)
    return not (advice.inputs.limits.is_switched_off or (beat and beat.refuses_threshold))


def respond(advice: Advice, request: CompactionRequest, config: TrimConfig) -> PluginResponse:
    """A response with no edits stops a trim that was asked for, and lets any other compaction write its summary."""
    if request.cause == "in advance":
        return PluginResponse(skips_summary=_would_replace_summary(advice, config))
    if request.cause == "automatic trim" and not is_trim_due(advice, config):
        return PluginResponse(text="Nothing was trimmed, because that no longer pays.")
    if request.cause in ("trim", "automatic trim") or _trims_in_place_of_summary(advice, request, config):
        try:
            return _trim(advice, request)
        except (AdvisorError, OSError) as error:
            if request.cause != "client":
                return PluginResponse(text=f"Nothing was trimmed. {describe(error)}")
    if request.cause == "compact" or config.automatic != "off":
        return PluginResponse(appendix=advice.prices.materials.user_words.text or None)
    return PluginResponse()


def _was_asked_for_the_return(advice: Advice) -> bool:
    run = stored_run.load(advice.session.id)
    if run is None or not run.trims_on_return:
        return False
    return run.returned is None or (advice.inputs.reading.last_request or 0) < run.returned


def _may_trim_unasked(advice: Advice, config: TrimConfig) -> bool:
    """After "not now" or an undo, the automatic mode lets that cold request pass. It trims before the next one."""
    if not can_trim_before_a_request(advice):
        return False
    if _was_asked_for_the_return(advice):
        return True
    return config.automatic != "off" and not choose.was_refused(advice.inputs, "cold return")


def _trims_in_place_of_summary(advice: Advice, request: CompactionRequest, config: TrimConfig) -> bool:
    return request.cause == "client" and request.is_automatic and _trims_at_the_threshold(advice, config)


def _trims_at_the_threshold(advice: Advice, config: TrimConfig) -> bool:
    reading = advice.inputs.reading
    refilled_at_once = reading.compactions > 0 and reading.since_reset < when_to_trim.FEWEST_REQUESTS_BETWEEN
    return config.automatic == "always" and when_to_trim.makes_room(advice.prices) and not refilled_at_once


def _would_replace_summary(advice: Advice, config: TrimConfig) -> bool:
    """The client prepares a summary near its threshold, or in a long pause in case the cache expires."""
    is_for_a_cold_return = not advice.is_working and would_trim_when_cold(advice, config)
    return _trims_at_the_threshold(advice, config) or (is_for_a_cold_return and when_to_trim.makes_room(advice.prices))


def _trim(advice: Advice, request: CompactionRequest) -> PluginResponse:
    priced = advice.prices[TRIM]
    if priced.unavailable:
        raise AdvisorError(priced.unavailable)
    edits = trim_edits.prepare(advice.session.path, advice.prices.materials.trim, request)
    if request.is_automatic:
        _record_unordered_trim(advice, was_asked_for=request.cause == "trim" or _was_asked_for_the_return(advice))
    return PluginResponse(trim=edits, text=_what_happened(advice, request))


def _record_unordered_trim(advice: Advice, was_asked_for: bool) -> None:
    """A trim that we ordered has the plugin's answer as its record. This gives the others one too."""
    record = OrderRecord(advice.session.id, actions.verb(actions.Trim), is_automatic=not was_asked_for)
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
    return f"{done} That {phrases.payoff(advice, TRIM)}."
