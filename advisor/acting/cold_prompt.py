"""The choice that the plugin offers before a typed prompt pays for a cold cache."""

from advisor import words
from advisor.acting import advise_command, guard, offer
from advisor.advice.advice import Advice
from advisor.config import Config, GuardConfig, Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF
from advisor.moves.trim import TRIM
from advisor.plugin_link import orders
from advisor.plugin_link.protocol import MoveOption, PluginResponse, PromptQuestion
from advisor.setup import plugin_files
from advisor.trim import on_compaction


def asks_from(advice: Advice, config: Config) -> float | None:
    """When the plugin should begin to tell us of each typed prompt. None if there will be nothing to do about one."""
    cache = advice.inputs.cache
    if cache.keeps_missing:
        return None  # every prompt would be held up, and no move would mend it
    if config.trim.automatic == "off" and not _is_worth_asking(advice, config.guard):
        return None
    if cache.lost_history:
        return 0
    return cache.expires_at if cache.is_warm else None


def respond(advice: Advice, setup: Setup) -> PluginResponse:
    """What happens to a typed prompt: it waits for a trim, or for an answer, or is simply sent."""
    config = setup.config
    if on_compaction.wants_trim_before_prompt(advice, config.trim):
        guard.let_prompt_through(advice)
        return PluginResponse(trims_first=True)
    if advice.inputs.cache.lost_history and _is_worth_asking(advice, config.guard):
        guard.let_prompt_through(advice)
        return PluginResponse(question=_question(advice, setup))
    return PluginResponse()


def _is_worth_asking(advice: Advice, config: GuardConfig) -> bool:
    installation = plugin_files.installed(advice.session.root)
    is_wanted = config.prompts or (installation is not None and installation.asks_when_cold)
    return is_wanted and (advice.prices.cold_extra or 0) > config.prompt_min_extra_usd


def _question(advice: Advice, setup: Setup) -> PromptQuestion:
    inputs = advice.inputs
    sentences = [
        f"The cache is cold ({inputs.cache.reason}), so {words.tokens(inputs.context)} tokens are written again."
    ]
    moves = []
    trim = advice.prices[TRIM]
    if not trim.unavailable:
        sentences.append("A trim keeps all that was said, and moves old tool output to files.")
        moves.append(_trim_option(advice, setup))
    handoff = advice.prices[HANDOFF]
    if not (handoff.unavailable or advice.facts.running or orders.open_twice(advice)):
        sentences.append(f"What a handoff loses: {advice.loses(HANDOFF)} {HANDOFF.recovery}")
        yes = advise_command.yes_to(offer.of(advice, "handoff", setup))
        moves.append(MoveOption(f"Hand off, then Enter sends: about {words.usd(handoff.usd)}", yes))
    return PromptQuestion(
        text=" ".join([*sentences, "Send it?"]),
        send=f"Send: about {words.usd(advice.prices[CONTINUE].usd)}",
        keep="Keep the prompt: free",
        moves=moves,
    )


def _trim_option(advice: Advice, setup: Setup) -> MoveOption:
    price = words.usd(advice.prices[TRIM].usd)
    if on_compaction.can_trim_before_a_request(advice):
        return MoveOption(f"Trim and send: about {price}", None)
    yes = advise_command.yes_to(offer.of(advice, "trim", setup))
    return MoveOption(f"Trim, then Enter sends: about {price}", yes)
