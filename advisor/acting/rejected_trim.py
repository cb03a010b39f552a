"""What happens when the API rejects a trimmed conversation: automatic trims stop, and the user can go on working."""

from advisor.acting import offer, perform
from advisor.acting.offer import UNDO, Offer
from advisor.advice.advice import Advice
from advisor.automatic import modes
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.actions import Trim
from advisor.plugin_link import outcomes
from advisor.plugin_link.outcomes import Outcome
from advisor.plugin_link.protocol import ClientState, PluginResponse
from advisor.session.session import Session
from advisor.store import records

_SAME_TRIM_SECONDS = 60  # a trim is recorded just before the client writes its rows
_REJECTED = "the API rejected the request after a trim"


def respond(session: Session, advice: Advice, client: ClientState, setup: Setup) -> PluginResponse | None:
    """None unless that has just happened. A trim that nobody asked for is undone unasked too. Raises OSError."""
    trim = _rejected_trim(session, advice, client, setup)
    if trim is None or not records.STOPPED.claim(f"rejected-{session.id}-{trim.at:.0f}"):
        return None
    news = f"It seems that {_REJECTED}."
    if setup.config.trim.automatic != "off":
        news = modes.stop("trimming", _REJECTED, advice.inputs.now)

    try:
        undoing = offer.of(advice, UNDO, setup)
        # Nobody is there to ask whether the reports of running work may be dropped.
        if not trim.is_automatic or advice.facts.running:
            return PluginResponse(text=f"{news} /advise undo brings the conversation back as it was.")
        result = perform.perform(undoing, setup)
        if isinstance(result, Offer):
            raise AdvisorError(result.change)
    except AdvisorError as error:
        way_on = f"`session-advisor handoff {session.id[:8]}` writes a brief to start a new session from."
        return PluginResponse(text=f"{news} The trim was not undone. {error} {way_on}")

    if undoing.undo_plan and undoing.undo_plan.prompts_since:
        return PluginResponse(text=f"{news} {result.text} Send your prompt again.", gives_prompt_back=True)
    return PluginResponse(text=f"{news} {result.text} Tell Claude to continue.")


def _rejected_trim(session: Session, advice: Advice, client: ClientState, setup: Setup) -> Outcome | None:
    reset = session.latest_reset
    if not client.was_rejected or client.status != "idle" or reset is None or reset.kind != "trim":
        return None
    if advice.inputs.reading.since_reset:
        return None  # the API has accepted the trimmed conversation once, so something else is at fault
    for outcome in reversed(outcomes.of_session(session.id, setup.price_table)):
        if outcome.action_type is Trim and abs(outcome.at - reset.at) < _SAME_TRIM_SECONDS:
            return outcome
    return None
