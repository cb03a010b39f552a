"""The choice that the mod offers before a typed prompt pays for a cold cache."""

from advisor import words
from advisor.acting import orders, plugin_files
from advisor.acting.protocol import Question, Report
from advisor.advice.advice import Advice
from advisor.config import GuardConfig
from advisor.hooks import guard
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF

_ANSWER_SECONDS = 3_600  # the user answers in their own time


def asks_from(advice: Advice, config: GuardConfig) -> float | None:
    """When prompts begin to be worth the question. None if they will not be."""
    installation, cache = plugin_files.installed(advice.session.root), advice.inputs.cache
    is_wanted = config.prompts or (installation is not None and installation.asks_when_cold)
    if not is_wanted or (advice.prices.cold_extra or 0) <= config.prompt_min_extra_usd:
        return None
    if cache.lost_history:
        return 0
    return cache.expires_at if cache.is_warm else None


def question(advice: Advice, report: Report, config: GuardConfig) -> Question | None:
    inputs, handoff = advice.inputs, advice.prices[HANDOFF]
    if not inputs.cache.lost_history or asks_from(advice, config) is None:
        return None
    guard.let_prompt_through(advice)
    text = f"The cache is cold ({inputs.cache.reason}), so {words.tokens(inputs.context)} tokens are written again."
    send, keep = f"Send: about {words.usd(advice.prices[CONTINUE].usd)}", "Keep the prompt: free"
    if handoff.unavailable or advice.facts.running:
        return Question(f"{text} Send it?", send, keep)
    return Question(
        text=f"{text} What a handoff loses: {advice.loses(HANDOFF)} {HANDOFF.recovery} Send it?",
        send=send,
        keep=keep,
        hand_off=f"Hand off and send: about {words.usd(handoff.usd)}",
        order=orders.order_for(advice, HANDOFF, report.prompt, inputs.now + _ANSWER_SECONDS),
    )
