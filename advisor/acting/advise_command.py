"""`/advise MOVE` inside Claude Code. It asks the same question as the app, and then makes the move."""

import re

from advisor import words
from advisor.acting import confirmations, orders, undo, waiting_move
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import ping_policy, run_control
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import ClientState, Menu, MenuOption, PluginResponse

_OFFERED = ("trim", "compact", "handoff", "warm")
_MOST_OPTIONS = 3  # besides "No"
_MOST_MINUTES = 24 * 60
_NO = MenuOption("No", None)
_PRICED_AGAIN = "The session or its cache has changed, so here is the new price."
USAGE = "Type /advise and one of: trim, compact, handoff, clear, rewind, warm, warm 90, warm 2h, warm stop, undo."


def first_menu(advice: Advice) -> Menu | None:
    """What a bare /advise offers, with the recommended move first."""
    verbs = [verb for verb in _OFFERED if not advice.prices[BY_VERB[verb]].unavailable]
    if not verbs:
        return None
    verbs.sort(key=lambda verb: BY_VERB[verb] is not advice.recommendation.move)
    options = [MenuOption(_label(advice, BY_VERB[verb]), verb) for verb in verbs[:_MOST_OPTIONS]]
    others = " or ".join([*verbs[_MOST_OPTIONS:], "undo"])
    text = f"Make a move? You see what it loses before it is made. You can also type {others}."
    return Menu(text, [*options, MenuOption("Nothing now", None)], typed_prefix="")


def respond(advice: Advice, client: ClientState, arguments: str, setup: Setup) -> PluginResponse:
    """A menu's "yes" comes back as the same words followed by "yes" and what it was priced on. Raises OSError."""
    try:
        match arguments.lower().split():
            case ["undo"]:
                return PluginResponse(menu=_undo_menu(advice, setup))
            case ["undo", "yes", basis] if basis == _basis(advice):
                offer = undo.offer(advice.session.path, setup, advice.inputs.now)
                return PluginResponse(text=undo.carry_out(offer, setup))
            case ["undo", "yes", _]:
                return PluginResponse(text=_PRICED_AGAIN, menu=_undo_menu(advice, setup))
            case ["warm", *rest]:
                return _keep_warm(advice, rest, setup)
            case [verb] if verb in BY_VERB:
                return PluginResponse(menu=_move_menu(advice, verb, client))
            case [verb, "later"] if verb in BY_VERB:
                return PluginResponse(text=waiting_move.place(advice, BY_VERB[verb]).text)
            case [verb, "yes", basis] if verb in BY_VERB and basis == _basis(advice):
                deadline = advice.inputs.now + mailbox.REPLY_ORDER_SECONDS
                return PluginResponse(order=orders.order_for(advice, BY_VERB[verb], client.prompt, deadline))
            case [verb, "yes", _] if verb in BY_VERB:
                return PluginResponse(text=_PRICED_AGAIN, menu=_move_menu(advice, verb, client))
    except AdvisorError as error:
        return PluginResponse(text=str(error))
    return PluginResponse(text=USAGE)


def _label(advice: Advice, move: Move) -> str:
    if move is KEEP_WARM:
        return "Keep warm"
    return f"{move.name.capitalize()}: {words.usd(advice.prices[move].usd)}"


def _basis(advice: Advice) -> str:
    """What a question was priced on, as one word. A question may stay open for so long that this changes."""
    warmth = "cold" if advice.inputs.cache.lost_history else "warm"
    return f"{warmth}:{advice.inputs.reading.touched or 0:.0f}"


def _move_menu(advice: Advice, verb: str, client: ClientState) -> Menu:
    move = BY_VERB[verb]
    obstacle = advice.prices[move].unavailable or orders.open_twice(advice)
    if obstacle:
        raise AdvisorError(obstacle)
    question = confirmations.about(advice, move)
    text = " ".join([*question.paragraphs, f"{question.yes}?"])
    if client.is_in_turn:
        return Menu(f"Claude is working. {text}", [MenuOption("At the end of this turn", f"{verb} later"), _NO])
    return Menu(text, [MenuOption(question.yes, f"{verb} yes {_basis(advice)}"), _NO])


def _undo_menu(advice: Advice, setup: Setup) -> Menu:
    offer = undo.offer(advice.session.path, setup, advice.inputs.now)
    text = " ".join([*offer.paragraphs, "Undo?"])
    return Menu(text, [MenuOption("Undo", f"undo yes {_basis(advice)}"), _NO])


def _keep_warm(advice: Advice, arguments: list[str], setup: Setup) -> PluginResponse:
    now = advice.inputs.now
    match arguments:
        case ["stop"]:
            run_control.stop(advice.session.id)
            return PluginResponse(text="Stopped keeping warm.")
        case [] if run_control.is_running(advice.session.id, now):
            menu = Menu("This session is being kept warm. Stop that?", [MenuOption("Stop", "warm stop"), _NO])
            return PluginResponse(menu=menu)
        case []:
            usual = ping_policy.usual_minutes(advice)[:_MOST_OPTIONS]
            return PluginResponse(menu=_how_long_menu(advice, run_control.offer(advice, setup, now), usual))
        case ["yes", until, cap_cents] if until.isdecimal() and cap_cents.isdecimal():
            started = run_control.start(advice, setup, int(until), int(cap_cents) / 100)
            return PluginResponse(text=f"{started.text} /advise warm stop ends it.")
    minutes = _minutes("".join(arguments))
    return PluginResponse(menu=_how_long_menu(advice, run_control.offer(advice, setup, now), (minutes,)))


def _minutes(typed: str) -> int:
    """Reads a length of time such as 90, 90min, 2h or 1.5hours."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(?:m|mins?|minutes?|(h|hrs?|hours?))?", typed)
    minutes = 0.0
    if found:
        minutes = float(found[1]) * (60 if found[2] else 1)
    if not 1 <= minutes <= _MOST_MINUTES:
        raise AdvisorError("Give a time of up to a day, such as /advise warm 90 or /advise warm 2h.")
    return round(minutes)


def _how_long_menu(advice: Advice, offer: KeepWarmStatus, lengths: tuple[int, ...]) -> Menu:
    options: dict[str, MenuOption] = {}
    for minutes in lengths:
        quote = ping_policy.quote(offer, advice, advice.inputs.now + 60 * minutes)
        for choice in quote.choices:
            label = f"Until {words.clock(choice.cover.until)}, up to {words.usd(choice.cover.most_usd)}"
            cap_cents = 0  # the usual cap
            if choice.cap_usd > quote.cap_usd:
                label += ", with a higher cap"
                cap_cents = round(choice.cap_usd * 100)
            if choice.cover.most_usd > offer.run.cold_extra_usd:
                label += " (more than going cold)"
            options.setdefault(label, MenuOption(label, f"warm yes {int(choice.until)} {cap_cents}"))
    if not options and not quote.asked.pings:
        raise AdvisorError(f"It is warm until {words.clock(quote.asked.until)} anyway.")
    if not options:
        raise AdvisorError("Today's cap has no room for a ping.")
    text = (
        f"Going cold would add {words.usd(offer.run.cold_extra_usd)}. The cap for this pause is "
        f"{words.usd(offer.run.cap_usd)}. You can also type the minutes. Keep the cache warm for how long?"
    )
    return Menu(text, [*list(options.values())[:_MOST_OPTIONS], _NO], typed_prefix="warm ")
