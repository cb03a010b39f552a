"""The choice that the plugin offers before something that a person typed pays for a cold cache."""

from advisor import words
from advisor.acting import advise_command, offer
from advisor.advice.advice import Advice
from advisor.config import GuardConfig, Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF
from advisor.moves.move import Move
from advisor.moves.trim import TRIM
from advisor.plugin_link import orders
from advisor.plugin_link.protocol import ClientState, MoveOption, PromptQuestion
from advisor.setup import plugin_files
from advisor.trim import on_compaction


def is_worth_asking(advice: Advice, config: GuardConfig) -> bool:
    """Whether the user wants the question, and a cold cache would add enough to this session's next prompt."""
    installation = plugin_files.installed(advice.session.root)
    is_wanted = config.prompts or (installation is not None and installation.asks_when_cold)
    return is_wanted and (advice.prices.cold_extra or 0) > config.prompt_min_extra_usd


def question(advice: Advice, client: ClientState, setup: Setup) -> PromptQuestion:
    """Sending comes first whatever is recommended, so that Enter alone never picks a move that forgets."""
    inputs = advice.inputs
    sentences = [
        f"The cache is cold ({inputs.cache.reason}), so {words.tokens(inputs.context)} tokens are written again."
    ]
    moves = []
    trim = _trim_option(advice, client, setup)
    if trim:
        sentences.append("A trim keeps all that was said, and moves old tool output to files.")
        moves.append(trim)
    if _can_order(advice, client, HANDOFF) and not advice.facts.running:
        sentences.append(offer.what_a_brief_keeps(advice))
        yes = advise_command.yes_to(offer.of(advice, "handoff", setup))
        moves.append(MoveOption(_label(advice, HANDOFF, "Hand off, then Enter sends"), yes))
    return PromptQuestion(
        text=" ".join([*sentences, "Send it?"]),
        send=_label(advice, CONTINUE, "Send"),
        keep="Do not send yet: free",
        moves=moves,
    )


def _trim_option(advice: Advice, client: ClientState, setup: Setup) -> MoveOption | None:
    if advice.prices[TRIM].unavailable:
        return None
    if on_compaction.can_trim_before_a_request(advice):
        return MoveOption(_label(advice, TRIM, "Trim and send"), None)
    if not _can_order(advice, client, TRIM):
        return None
    yes = advise_command.yes_to(offer.of(advice, "trim", setup))
    return MoveOption(_label(advice, TRIM, "Trim, then Enter sends"), yes)


def _can_order(advice: Advice, client: ClientState, move: Move) -> bool:
    """Such a move is made while the prompt waits in the box, and only the terminal puts it back there."""
    return client.host == "terminal" and not (advice.prices[move].unavailable or orders.open_twice(advice))


def _label(advice: Advice, move: Move, action: str) -> str:
    label = f"{action}: about {words.usd(advice.prices[move].usd)}"
    if move is advice.recommendation.move:
        return f"{label} (recommended)"
    return label
