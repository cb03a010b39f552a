"""Gives the user what to type or paste for a move. These functions raise AdvisorError with the reason, or OSError."""

import time
from typing import assert_never

from textual.app import App

from advisor import words
from advisor.acting import guard
from advisor.advice.advice import Advice
from advisor.brief import delivery
from advisor.errors import AdvisorError
from advisor.live import desktop
from advisor.live.monitor import Monitor
from advisor.moves.actions import Action, Clear, Compact, Handoff, Ping, Rewind, Trim, Undo
from advisor.store import records
from advisor.widgets.messages import CopyRequested
from advisor.widgets.pages.dialogs import TextDialog

# On these occasions the screen already shows what a compaction costs once the cache is cold.
_COLD_PRICE_SHOWN = ("cold return", "expiry", "absence")
_LONGEST_SHOWN = 400  # A text with more characters than this is saved to a file instead of shown in a dialog.


def copy(app: App[None], monitor: Monitor, advice: Advice, action: Action) -> None:
    match action:
        case Compact():
            request = CopyRequested(action.text, words.clip(action.text, 100))
            if advice.occasion in _COLD_PRICE_SHOWN:
                guard.let_through(advice, action.instructions)
        case Handoff():
            request = CopyRequested(advice.brief.text, "the brief", f"Type /clear, then paste it.{_withdraw(advice)}")
        case Clear():
            request = CopyRequested(action.text, action.text, _withdraw(advice).strip())
        case Rewind():
            dropped = words.count(action.prompts_dropped, "prompt")
            pick = f'Then pick "{words.clip(action.prompt, 50)}", which drops {dropped}.'
            request = CopyRequested(action.text, action.text, pick)
        case Trim() | Undo():
            request = CopyRequested(action.text, action.text)
        case Ping():
            request = CopyRequested(action.text, action.text, "Send it to renew the cache once.")
        case _:
            assert_never(action)
    app.post_message(request)
    monitor.refresh()


def copy_or_show(app: App[None], request: CopyRequested) -> None:
    """Says "Copied" only if a clipboard tool confirms it. It waits for that tool, so it runs on a worker thread."""
    if desktop.copy(request.text):
        app.notify(f"Copied {request.name.rstrip('.')}. {request.next_step}".strip(), markup=False)
        return
    paragraphs = [_text_or_its_file(request), request.next_step]
    app.call_from_thread(_show, app, paragraphs)


def toggle_arming(app: App[None], monitor: Monitor) -> None:
    state = monitor.state
    if state.advice and state.armed:
        _withdraw(state.advice)
        monitor.refresh()
    elif state.advice and state.can_deliver_brief:
        app.notify(arm(monitor, state.advice), markup=False)
    else:
        raise AdvisorError("No hook would deliver it. Run `session-advisor install`, or copy the brief.")


def arm(monitor: Monitor, advice: Advice) -> str:
    """Sets the brief up for the next /clear, and returns what to tell the user."""
    delivery.arm(advice.session.path, advice.session.home, advice.brief.text, time.time())
    monitor.refresh()
    which = "The brief"
    if monitor.state.brief_is_behind and advice.brief.edited:
        which = "The brief that you edited before the latest work"
    return f"{which} is waiting. Type /clear in Claude Code to start from it."


def _withdraw(advice: Advice) -> str:
    """Disarms any waiting brief, so that /clear does not deliver it unasked. Returns a sentence if one was armed."""
    if delivery.disarm(advice.session.path, advice.session.home, time.time()):
        return " The brief that was waiting for /clear is withdrawn."
    return ""


def _text_or_its_file(request: CopyRequested) -> str:
    if len(request.text) <= _LONGEST_SHOWN:
        return request.text
    try:
        path = records.COPIES.save("latest", request.text.encode())
    except OSError:
        return request.text
    return f"The text is in {path}"


def _show(app: App[None], paragraphs: list[str]) -> None:
    app.push_screen(TextDialog("This may not have reached your clipboard", paragraphs))
