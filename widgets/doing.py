"""Carries out a move through the plugin, after asking. Without the plugin, it is copied."""

import threading
from collections.abc import Callable
from functools import partial

from textual.app import App

from advisor import words
from advisor.acting import keeping_warm
from advisor.acting.absence import Keeping
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.errors import AdvisorError, describe
from advisor.live.monitor import Monitor
from advisor.moves.actions import RewindTo
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.pricing import away
from advisor.widgets import copying
from advisor.widgets.messages import MoveRequested, Reported
from advisor.widgets.pages.dialogs import Confirmation


def request(app: App[None], monitor: Monitor, asked: MoveRequested) -> None:
    """Raises AdvisorError with the reason, or OSError."""
    advice, move, plugin = asked.advice, asked.move, monitor.plugin
    priced = advice.prices[move]
    is_beyond_the_plugin = isinstance(priced.action, RewindTo) and priced.action.is_first
    if move is KEEP_WARM and not asked.only_copy and keeping_warm.is_running(advice.session.id, monitor.clock()):
        _order(app, monitor, partial(plugin.let_go, advice))
    elif priced.action is None:
        app.notify(priced.unavailable or "There is nothing to do: just send your next prompt.", markup=False)
    elif asked.only_copy or is_beyond_the_plugin or not plugin.is_connected(advice):
        copying.copy(app, monitor, advice, move, priced.action)
    elif move is KEEP_WARM:
        offer = keeping_warm.offer(advice, monitor.setup)
        if offer.absence.stopped:
            raise AdvisorError(offer.absence.stopped)
        _ask(app, monitor, _about_keeping_warm(advice, offer), partial(plugin.keep_warm, advice, monitor.setup))
    elif advice.is_working and any(row.busy for row in monitor.state.board if row.advice is advice):
        raise AdvisorError("Claude is working. Wait for the turn to end.")
    else:
        order = partial(plugin.carry_out, advice, move, monitor.setup)
        _ask(app, monitor, _about_forgetting(advice, move), order, f"Sent to Claude Code: {move.name}.")


def _about_forgetting(advice: Advice, move: Move) -> Confirmation:
    priced, name = advice.prices[move], move.name.capitalize()
    cold = ", with the cache cold" if advice.inputs.cache.lost_history else ""
    at_once = f" ({words.usd(upfront)} at once)" if (upfront := advice.prices.upfront(move)) else ""
    cost = f"{words.usd(priced.usd)} with your next prompt{at_once}"
    figures = f"It costs {cost}{cold}, and saves {phrases.saving(advice, move)}."
    goes_back = (
        isinstance(priced.action, RewindTo) and f'It goes back to before "{words.clip(priced.action.prompt, 80)}".'
    )
    paragraphs = [goes_back or "", "" if priced.usd is None else figures, f"Loses: {advice.loses(move)}", move.recovery]
    return Confirmation(f"{name}: {words.clip(advice.session.name, 60)}", paragraphs, name)


def _about_keeping_warm(advice: Advice, offer: Keeping) -> Confirmation:
    spell, stakes, priced = offer.absence, away.stakes(advice.inputs), advice.prices[KEEP_WARM]
    ping, spent_today = words.usd(stakes.ping_usd if stakes else None), words.usd(offer.today_usd)
    until = away.warm_until(advice.inputs, min(spell.cap_usd - offer.spent_usd, offer.daily_cap_usd - offer.today_usd))
    paragraphs = [
        f"The cache stays warm until about {words.clock(until)}." if until else "",
        f"A ping just before each expiry costs {ping}, so {priced.requests[0].label} and your next request come to "
        f"{words.usd(priced.usd)}. Going cold would add {words.usd(spell.cold_extra_usd)}.",
        f"It spends at most {words.usd(spell.cap_usd)} on this absence, and {words.usd(offer.daily_cap_usd)} a day "
        f"({spent_today} so far). Then it {'may compact' if spell.may_compact else 'lets the cache go'}.",
        "It goes on with this app closed, and ends with your next prompt.",
        priced.caveat,
    ]
    return Confirmation(f"Keep warm: {words.clip(advice.session.name, 60)}", paragraphs, "Keep it warm")


def _ask(app: App[None], monitor: Monitor, question: Confirmation, order: Callable[[], str], notice: str = "") -> None:
    def answered(yes: bool | None) -> None:
        if yes:
            _order(app, monitor, order, notice)

    if not isinstance(app.screen, Confirmation):  # a burst of keys asks twice
        app.push_screen(question, answered)


def _order(app: App[None], monitor: Monitor, order: Callable[[], str], notice: str = "") -> None:
    def wait_for_it() -> None:
        try:
            app.post_message(Reported(order()))
        except (AdvisorError, OSError) as error:
            app.post_message(Reported(describe(error), failed=True))
        monitor.refresh()

    if notice:
        app.notify(notice, markup=False)
    # Quitting would wait for a Textual worker, and a summary takes minutes.
    threading.Thread(target=wait_for_it, name="order", daemon=True).start()
