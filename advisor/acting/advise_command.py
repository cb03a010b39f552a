"""`/advise MOVE` inside Claude Code. It asks the same question as the app, and then makes the move."""

import re

import msgspec

from advisor import words
from advisor.acting import offer, perform, waiting_move
from advisor.acting.offer import UNDO, Basis, Offer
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

_VERBS = (*BY_VERB, UNDO)
_OFFERED = ("trim", "compact", "handoff", "warm")
_MOST_OPTIONS = 3  # besides "No"
_MOST_MINUTES = 24 * 60
_NO = MenuOption("No", None)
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
    verb, *rest = arguments.split() or [""]
    try:
        match [verb.lower(), *rest]:
            case ["warm", *rest]:
                return _keep_warm(advice, [each.lower() for each in rest], setup)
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
    return PluginResponse(text=USAGE)


def yes_to(offered: Offer) -> str:
    """The arguments with which an answer accepts the offer."""
    return f"{offered.verb} yes {msgspec.json.encode(offered.basis).decode()}"


def _accept(present: Offer, client: ClientState, setup: Setup) -> PluginResponse:
    if present.change:
        return PluginResponse(menu=_question(present, client))
    if present.verb != UNDO:
        deadline = present.advice.inputs.now + mailbox.REPLY_ORDER_SECONDS
        return PluginResponse(order=perform.order_for(present, client.prompt, deadline))
    # An undo is waited for here, because its copy has to be deleted if the client refuses it.
    result = perform.perform(present, setup)
    if isinstance(result, Offer):
        return PluginResponse(menu=_question(result, client))
    return PluginResponse(text=result.text)


def _label(advice: Advice, move: Move) -> str:
    if move is KEEP_WARM:
        return "Keep warm"
    return f"{move.name.capitalize()}: {words.usd(advice.prices[move].usd)}"


def _question(offered: Offer, client: ClientState) -> Menu:
    text = f"{offered.text} {offered.yes}?"
    if client.turn != "running":
        return Menu(text, [MenuOption(offered.yes, yes_to(offered)), _NO])
    if offered.verb not in waiting_move.VERBS:
        raise AdvisorError("Claude is working. Wait for the turn to end.")
    return Menu(f"Claude is working. {text}", [MenuOption("At the end of this turn", f"{offered.verb} later"), _NO])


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
            return PluginResponse(menu=_how_long_menu(advice, run_control.propose(advice, setup, now), usual))
        case ["yes", until, cap_cents] if until.isdecimal() and cap_cents.isdecimal():
            started = run_control.start(advice, setup, int(until), int(cap_cents) / 100)
            return PluginResponse(text=f"{started.text} /advise warm stop ends it.")
    minutes = _minutes("".join(arguments))
    return PluginResponse(menu=_how_long_menu(advice, run_control.propose(advice, setup, now), (minutes,)))


def _minutes(typed: str) -> int:
    """Reads a length of time such as 90, 90min, 2h or 1.5hours."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(?:m|mins?|minutes?|(h|hrs?|hours?))?", typed)
    minutes = 0.0
    if found:
        minutes = float(found[1]) * (60 if found[2] else 1)
    if not 1 <= minutes <= _MOST_MINUTES:
        raise AdvisorError("Give a time of up to a day, such as /advise warm 90 or /advise warm 2h.")
    return round(minutes)


def _how_long_menu(advice: Advice, offered: KeepWarmStatus, lengths: tuple[int, ...]) -> Menu:
    options: dict[str, MenuOption] = {}
    for minutes in lengths:
        quote = ping_policy.quote(offered, advice, advice.inputs.now + 60 * minutes)
        for choice in quote.choices:
            label = f"Until {words.clock(choice.cover.until)}, up to {words.usd(choice.cover.most_usd)}"
            cap_cents = 0  # the usual cap
            if choice.cap_usd > quote.cap_usd:
                label += ", with a higher cap"
                cap_cents = round(choice.cap_usd * 100)
            if choice.cover.most_usd > offered.run.cold_extra_usd:
                label += " (more than going cold)"
            options.setdefault(label, MenuOption(label, f"warm yes {int(choice.until)} {cap_cents}"))
    if not options and not quote.asked.pings:
        raise AdvisorError(f"It is warm until {words.clock(quote.asked.until)} anyway.")
    if not options:
        raise AdvisorError("Today's cap has no room for a ping.")
    text = (
        f"Going cold would add {words.usd(offered.run.cold_extra_usd)}. The cap for this pause is "
        f"{words.usd(offered.run.cap_usd)}. You can also type the minutes. Keep the cache warm for how long?"
    )
    return Menu(text, [*list(options.values())[:_MOST_OPTIONS], _NO], typed_prefix="warm ")
