"""The choice that the plugin offers before a typed prompt pays for a cold cache."""

from advisor import words
from advisor.acting import orders, plugin_files
from advisor.acting.protocol import ClientState, MoveOption, PromptQuestion
from advisor.advice.advice import Advice
from advisor.config import GuardConfig
from advisor.hooks import guard
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF

_ANSWER_SECONDS = 3_600  # the user answers in their own time


def asks_from(advice: Advice, config: GuardConfig) -> float | None:
    """When prompts begin to be worth the question. None if they will not be."""
    installation = plugin_files.installed(advice.session.root)
    is_wanted = config.prompts or (installation is not None and installation.asks_when_cold)
    if not is_wanted or (advice.prices.cold_extra or 0) <= config.prompt_min_extra_usd:
        return None
    cache = advice.inputs.cache
    if cache.keeps_missing:
        return None  # every prompt would be asked about, and no move would mend it
    if cache.lost_history:
        return 0
    return cache.expires_at if cache.is_warm else None


def question(advice: Advice, client: ClientState, config: GuardConfig) -> PromptQuestion | None:
    inputs = advice.inputs
    if not inputs.cache.lost_history or asks_from(advice, config) is None:
        return None
    guard.let_prompt_through(advice)

    sentences = [
        f"The cache is cold ({inputs.cache.reason}), so {words.tokens(inputs.context)} tokens are written again."
    ]
    moves = []
    handoff = advice.prices[HANDOFF]
    if not (handoff.unavailable or advice.facts.running or orders.open_twice(advice)):
        sentences.append(f"What a handoff loses: {advice.loses(HANDOFF)} {HANDOFF.recovery}")
        order = orders.order_for(advice, HANDOFF, client.prompt, inputs.now + _ANSWER_SECONDS)
        moves.append(MoveOption(f"Hand off, then Enter sends: about {words.usd(handoff.usd)}", order))
    return PromptQuestion(
        text=" ".join([*sentences, "Send it?"]),
        send=f"Send: about {words.usd(advice.prices[CONTINUE].usd)}",
        keep="Keep the prompt: free",
        moves=moves,
    )
