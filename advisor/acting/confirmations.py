"""The question that is asked before a move is made. The app and the plugin ask the same one."""

from msgspec import Struct

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.keep_warm import stored_run
from advisor.moves.actions import Rewind
from advisor.moves.move import Move


class MoveQuestion(Struct, frozen=True):
    title: str
    paragraphs: list[str]
    yes: str  # the label of the answer that makes the move


def about(advice: Advice, move: Move) -> MoveQuestion:
    name = move.name.capitalize()
    paragraphs = [_price(advice, move), f"Loses: {advice.loses(move)}", move.recovery, about_keeping_warm(advice)]
    yes = name
    action = advice.prices[move].action
    if isinstance(action, Rewind):
        if action.menu_advice:
            paragraphs.insert(0, action.menu_advice)
            yes = "Open the menu"
        else:
            paragraphs.insert(0, f'It goes back to before "{words.clip(action.prompt, 80)}".')
    title = f"{name}: {words.clip(advice.session.name, 60)}"
    return MoveQuestion(title, [each for each in paragraphs if each], yes)


def about_keeping_warm(advice: Advice) -> str:
    """No ping can be sent between a reset and Claude's next reply, so a reset ends a run that the user asked for."""
    run = stored_run.load(advice.session.id)
    if run and run.is_active and not run.is_automatic:
        return "It also ends keeping warm."
    return ""


def _price(advice: Advice, move: Move) -> str:
    usd = advice.prices[move].usd
    if usd is None:
        return ""
    cost = f"{words.usd(usd)} with your next prompt"
    upfront = advice.prices.upfront(move)
    if upfront:
        cost += f" ({words.usd(upfront)} at once)"
    if advice.inputs.cache.lost_history:
        cost += ", with the cache cold"
    return f"It costs {cost}, and saves {phrases.saving(advice, move)}."
