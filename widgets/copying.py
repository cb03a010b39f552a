"""Hands over what the user would type or paste for a move. These raise AdvisorError with the reason, or OSError."""

import time

from textual.app import App

from advisor import words
from advisor.advice.advice import Advice
from advisor.brief import armed
from advisor.errors import AdvisorError
from advisor.hooks import guard
from advisor.live.monitor import Monitor
from advisor.moves.actions import Action, LoadBrief, Ping, RewindTo, SlashCommand
from advisor.moves.compact import COMPACT
from advisor.moves.move import Move
from advisor.widgets.messages import Copied

_COLD_PRICE_SHOWN = ("cold return", "expiry", "absence")


def copy(app: App[None], monitor: Monitor, advice: Advice, move: Move, action: Action) -> None:
    if isinstance(action, LoadBrief) and monitor.state.can_deliver_brief:
        _arm(app, monitor, advice)
    elif isinstance(action, LoadBrief):
        app.post_message(Copied(advice.brief.text, "Copied the brief. Type /clear, then paste it."))
    elif isinstance(action, RewindTo):
        app.post_message(Copied(action.text, f'Copied /rewind. Then pick "{words.clip(action.prompt, 50)}"'))
    elif isinstance(action, Ping):
        app.post_message(Copied(action.text, f"Copied {action.text}. Send it to renew the cache once."))
    else:
        app.post_message(Copied(action.text, f"Copied {words.clip(action.text, 100)}"))
        if move is COMPACT and isinstance(action, SlashCommand) and advice.occasion in _COLD_PRICE_SHOWN:
            guard.let_through(advice, action.arguments)


def toggle_arming(app: App[None], monitor: Monitor) -> None:
    state = monitor.state
    if state.advice and state.armed:
        armed.disarm(state.advice.session.path, state.advice.session.home, time.time())
        monitor.refresh()
    elif state.advice and state.can_deliver_brief:
        _arm(app, monitor, state.advice)
    else:
        raise AdvisorError("No hook would deliver it. Run `session-advisor install`, or copy the brief with c.")


def _arm(app: App[None], monitor: Monitor, advice: Advice) -> None:
    armed.arm(advice.session.path, advice.session.home, advice.brief.text, time.time())
    is_behind = monitor.state.brief_is_behind and advice.brief.edited
    which = "The brief that you edited before the latest work" if is_behind else "The brief"
    app.post_message(Copied("/clear", f"{which} is armed, and /clear is copied. Paste it in Claude Code."))
    monitor.refresh()
