"""A move with its price and its question, and the one test of whether that price still holds.

The app, /advise, `do`, the cold question and a waiting move all start from an `Offer`. `perform` carries one out.
"""

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.acting import undo
from advisor.acting.undo import UndoPlan
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import stored_run
from advisor.moves.actions import Rewind
from advisor.moves.move import Move
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import orders, outcomes

UNDO = "undo"
_TOLERATED_RISE_USD = 0.10


class Basis(Struct, frozen=True, array_like=True):
    """The state of a session that a price was worked out on."""

    user_messages: int
    is_cold: bool
    # How many requests and compactions it has had, and its measured size. None for a move that waits out a turn.
    progress: tuple[int, int, int | None] | None = None

    @classmethod
    def of(cls, advice: Advice) -> "Basis":
        reading = advice.inputs.reading
        return cls(
            user_messages=len(advice.prices.materials.user_words.messages),
            is_cold=advice.inputs.cache.lost_history,
            progress=(reading.requests, reading.compactions, reading.prefix.context),
        )


class Offer(Struct, frozen=True, eq=False):
    verb: str
    advice: Advice
    basis: Basis
    title: str
    paragraphs: list[str]
    yes: str  # the label of the answer that makes the move
    undo_plan: UndoPlan | None = None
    change: str | None = None  # why an earlier offer no longer held, if this one replaces it

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.change, *self.paragraphs]))


def of(advice: Advice, verb: str, setup: Setup) -> Offer:
    """Changes nothing. Raises AdvisorError if the move cannot be made."""
    if obstacle := orders.open_twice(advice):
        raise AdvisorError(obstacle)
    if verb == UNDO:
        if host := advice.prices.materials.host:
            raise AdvisorError(f"There is no undo in {host}, which lets no plugin load another conversation.")
        return _of_undo(advice, undo.plan(advice, setup))
    if unavailable := advice.prices[BY_VERB[verb]].unavailable:
        raise AdvisorError(unavailable)
    return _of_move(advice, verb)


def again(verb: str, accepted: Basis, latest: Advice, setup: Setup) -> Offer:
    """The offer as it stands now. If it has a `change`, the user's yes no longer counts. Raises AdvisorError."""
    offer = of(latest, verb, setup)
    return replace(offer, change=_change_since(accepted, offer))


def is_dearer(usd: float | None, quoted_usd: float | None) -> bool:
    """Whether a price has risen by enough to ask again."""
    return (usd or 0) - (quoted_usd or 0) > _TOLERATED_RISE_USD


def what_a_brief_keeps(advice: Advice) -> str:
    brief = advice.brief
    if brief.edited is not None:
        return "A handoff keeps only the brief that you edited."
    if brief.is_whole:
        return "A handoff keeps a brief, which is whole: all that you and Claude said, but no tool output."
    cut_percent = max(1, round(100 * (1 - max(0, brief.room) / brief.whole_size)))
    return f"A handoff keeps a brief with no tool output, and cuts {cut_percent}% of what was said, old replies first."


def _change_since(accepted: Basis, offer: Offer) -> str | None:
    present = offer.basis
    # There can be fewer messages with no real change: the client takes back a prompt that was interrupted at once.
    if present.user_messages > accepted.user_messages or accepted.progress not in (None, present.progress):
        return outcomes.MOVED_ON
    if present.is_cold and not accepted.is_cold:
        priced = offer.undo_plan.next_prompt if offer.undo_plan else offer.advice.prices[BY_VERB[offer.verb]]
        if is_dearer(priced.usd, priced.usd_warm):
            return f"The cache has gone cold, so it now costs {words.usd(priced.usd)}."
    return None


def _of_move(advice: Advice, verb: str) -> Offer:
    move = BY_VERB[verb]
    name = move.name.capitalize()
    paragraphs = [
        _price(advice, move),
        f"Loses: {advice.loses(move)}",
        advice.recovery(move),
        _about_keeping_warm(advice),
    ]
    if verb == "handoff":
        paragraphs.insert(1, what_a_brief_keeps(advice))
    yes = name
    action = advice.prices[move].action
    if isinstance(action, Rewind):
        paragraphs.insert(0, action.menu_advice or f'It goes back to before "{words.clip(action.prompt, 80)}".')
        if action.menu_advice:
            yes = "Open the menu"
    title = f"{name}: {words.clip(advice.session.name, 60)}"
    return Offer(verb, advice, Basis.of(advice), title, [each for each in paragraphs if each], yes)


def _of_undo(advice: Advice, plan: UndoPlan) -> Offer:
    paragraphs = [*plan.paragraphs, _about_keeping_warm(advice)]
    # What matters to an undo's price is the cache of the conversation that it brings back.
    basis = replace(Basis.of(advice), is_cold=plan.earlier.inputs.cache.lost_history)
    title = f"Undo the {plan.reset.kind}"
    return Offer(UNDO, advice, basis, title, [each for each in paragraphs if each], "Undo", plan)


def _about_keeping_warm(advice: Advice) -> str:
    """No ping can be sent between a reset and Claude's next reply, so a reset ends a run that the user asked for."""
    run = stored_run.load(advice.session.id)
    if run and run.is_active and run.is_planned:
        return "It also ends keeping warm."
    return ""


def _price(advice: Advice, move: Move) -> str:
    usd = advice.prices[move].usd
    if usd is None:
        return ""
    cost = f"{words.usd(usd)}, your next prompt included"
    upfront = advice.prices.upfront(move)
    if upfront:
        cost += f" ({words.usd(upfront)} at once)"
    if advice.inputs.cache.lost_history:
        cost += ", with the cache cold"
    return f"It costs {cost}. It {phrases.payoff(advice, move)}."
