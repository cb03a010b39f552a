"""Decides what comes before a request that the plugin has stopped at its gate: a trim, a question, or nothing."""

from advisor.acting import cold_prompt, guard
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.plugin_link.protocol import ClientState, PluginResponse
from advisor.trim import on_compaction


def minds_cold_requests(advice: Advice, setup: Setup) -> bool:
    """Whether the plugin should tell us before a request to a cold cache."""
    if advice.inputs.cache.keeps_missing:
        return False  # every request would be held up, and no move would mend it
    config = setup.config
    return on_compaction.trims_when_cold(advice, config.trim) or cold_prompt.is_worth_asking(advice, config.guard)


def cold_from(advice: Advice) -> float | None:
    cache = advice.inputs.cache
    if cache.lost_history:
        return 0
    return cache.expires_at if cache.is_warm else None


def respond(advice: Advice, client: ClientState, setup: Setup, is_typed: bool) -> PluginResponse:
    """Only a person who has just typed something can be asked. Raises OSError."""
    response = PluginResponse()
    if on_compaction.is_trim_due(advice, setup.config.trim, is_typed):
        response = PluginResponse(trims_first=True)
    elif is_typed and advice.inputs.cache.lost_history and cold_prompt.is_worth_asking(advice, setup.config.guard):
        response = PluginResponse(question=cold_prompt.question(advice, client, setup))
    if is_typed and (response.trims_first or response.question):
        guard.let_prompt_through(advice)
    return response
