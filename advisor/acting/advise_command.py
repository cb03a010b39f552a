"""`/advise MOVE` inside Claude Code. It asks the same question as the app, and then makes the move."""

import msgspec

from advisor import words
from advisor.acting import offer, perform, waiting_move
from advisor.acting.offer import UNDO, Basis, Offer
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import back_at_menus
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import NO, ClientState, Menu, MenuOption, PluginResponse

_VERBS = (*BY_VERB, UNDO)
_OFFERED = ("trim", "compact", "handoff", "warm")
_MOST_OPTIONS = 3  # besides "No"


def first_menu(advice: Advice) -> Menu | None:
    """What a bare /advise offers, with the recommended move first."""
    verbs = [verb for verb in _OFFERED if not advice.prices[BY_VERB[verb]].unavailable]
    if not verbs:
        return None
    verbs.sort(key=lambda verb: BY_VERB[verb] is not advice.recommendation.move)
    options = [MenuOption(_label(advice, BY_VERB[verb]), verb) for verb in verbs[:_MOST_OPTIONS]]
    text = "Make a move? You see what it loses before it is made."
    others = verbs[_MOST_OPTIONS:] + ([UNDO] if advice.can_undo else [])
    if others:
        text += f" You can also type {' or '.join(others)}."
    return Menu(text, [*options, MenuOption("Nothing now", None)], typed_prefix="")


def respond(advice: Advice, client: ClientState, arguments: str, setup: Setup) -> PluginResponse:
    """A menu's "yes" comes back as the same words followed by "yes" and what it was priced on. Raises OSError."""
    verb, *rest = arguments.split() or [""]
    try:
        match [verb.lower(), *rest]:
            case ["back" | "warm", *rest]:
                return back_at_menus.respond(advice, [each.lower() for each in rest], setup)
            case [verb] if verb in _VERBS:
                return PluginResponse(menu=_question(offer.of(advice, verb, setup), client))
            case [verb, "later"] if verb in _VERBS:
                return PluginResponse(text=waiting_move.place(offer.of(advice, verb, setup)).text)
            case [verb, "yes", basis] if verb in _VERBS:
                accepted = msgspec.json.decode(basis, type=Basis)
                return _accept(offer.again(verb, accepted, advice, setup), client, setup)
    except AdvisorError as error:
        return PluginResponse(text=str(error))
    except msgspec.DecodeError:
        pass  # the user typed something after "yes"
    verbs = "trim, compact, handoff, clear, rewind, undo" if advice.can_undo else "trim, compact"
    return PluginResponse(text=f"Type /advise and one of: {verbs}, back 14:00, back 2h, back stop, off, on.")


def yes_to(offered: Offer) -> str:
    """The arguments with which an answer accepts the offer."""
    return f"{offered.verb} yes {msgspec.json.encode(offered.basis).decode()}"


def _accept(present: Offer, client: ClientState, setup: Setup) -> PluginResponse:
    if present.change:
        return PluginResponse(menu=_question(present, client))
    if present.undo_plan:
        return PluginResponse(text=perform.order_undo(present.advice, present.undo_plan, client.prompt, setup).text)
    deadline = present.advice.inputs.now + mailbox.REPLY_ORDER_SECONDS
    return PluginResponse(order=perform.order_for(present, client.prompt, deadline))


def _label(advice: Advice, move: Move) -> str:
    if move is KEEP_WARM:
        return "Back at…"
    return f"{move.name.capitalize()}: {words.usd(advice.prices[move].usd)}"


def _question(offered: Offer, client: ClientState) -> Menu:
    text = f"{offered.text} {offered.yes}?"
    if client.turn != "running":
        return Menu(text, [MenuOption(offered.yes, yes_to(offered)), NO])
    if offered.verb not in waiting_move.VERBS:
        raise AdvisorError("Claude is working. Wait for the turn to end.")
    return Menu(f"Claude is working. {text}", [MenuOption("At the end of this turn", f"{offered.verb} later"), NO])
