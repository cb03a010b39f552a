"""Internal. The plugin starts `session-advisor plugin` with its session's state, and obeys the response."""

import sys
import textwrap
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from advisor import config
from advisor.acting import advise_command, gate, rejected_trim, waiting_move
from advisor.advice import conversation, status_text
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.automatic import modes, outlook, self_check, switch
from advisor.brake import decide, pauses
from advisor.brief import delivery
from advisor.claude.sessions import continuations
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.hooks import log, payload
from advisor.keep_warm import run_control
from advisor.plugin_link import bands, figures_from_plugin, mailbox
from advisor.plugin_link.protocol import PROTOCOL, Band, ClientState, PluginRequest, PluginResponse, Schedule
from advisor.session import reader
from advisor.session.reader import Reader
from advisor.store import records
from advisor.trim import on_compaction, trimmed_files, when_to_trim

# In a turn the plugin does not report each request, so the automatic mode has it look again after this long.
_TURN_CHECK_SECONDS = 120


class _Version(msgspec.Struct):
    protocol: int


def main(root: Path) -> int:
    """After a failure the plugin tries again, and tells the user if that ends keeping warm."""
    try:
        response = respond(root, payload.receive(), time.time())
        sys.stdout.buffer.write(msgspec.json.encode(response))
    except Exception as error:
        log.write("plugin", describe(error))
        print(describe(error), file=sys.stderr)
        return 1
    return 0


def respond(root: Path, data: bytes, now: float) -> PluginResponse:
    if msgspec.json.decode(data, type=_Version).protocol != PROTOCOL:
        return _ask_for_install()
    request = msgspec.json.decode(data, type=PluginRequest)
    if request.wait:
        pauses.wait(request.wait.file, request.wait.until)
        return PluginResponse()
    client = request.state
    path = Path(client.transcript)
    configured = config.load(root).for_transcript(path)
    setup = modes.in_force(configured, client.session, client.host != "terminal")
    mailbox.prepare()
    if client.cleared_from:
        continuations.note_clear(client.session, client.cleared_from)
    if request.trigger == "reset":
        return PluginResponse(_basic_schedule(client, setup))
    if request.trigger == "cleared":
        return PluginResponse(brief=delivery.deliver_whole(root, path, request.cwd, now))
    if request.trigger == "held":
        saved = records.HELD_PROMPTS.save(f"{client.session}-{now:.0f}", request.arguments.encode(errors="replace"))
        return PluginResponse(text=str(saved))
    typed = request.arguments.strip().lower()
    if request.trigger == "advise" and typed in ("on", "off"):
        return _switch(typed == "on", client, configured)
    continuations.note_use(client.session, now)

    if not path.is_file():
        mailbox.delete_old_files()
        trimmed_files.delete_unused(setup.root / "projects")
        figures_from_plugin.save(client, None, now)
        text = "No request yet." if request.trigger == "advise" else None
        return PluginResponse(_basic_schedule(client, setup), text=text)

    # Only the brake and a bare /advise show the spend, which needs the subagents' files too.
    shows_table = request.trigger == "advise" and not typed
    read_transcript = reader.read if shows_table or request.brake else reader.read_for_advice
    read = read_transcript(path, setup.price_table)
    figures_from_plugin.save(client, read.session, now)
    advice = advice_for(read, now, setup, has_plugin=True)

    if shows_table:
        return PluginResponse(text=_table(advice, setup), menu=advise_command.first_menu(advice))
    if request.trigger == "advise":
        return advise_command.respond(advice, client, request.arguments, setup)
    if request.trigger in ("prompt", "step"):
        return gate.respond(advice, client, setup, is_typed=request.trigger == "prompt")
    if request.brake:
        return PluginResponse(brake=decide.verdict(read.session, advice, request.brake, setup))
    if request.compaction:
        return on_compaction.respond(advice, request.compaction, setup.config.trim)
    return rejected_trim.respond(read.session, advice, client, setup) or _new_schedule(read, advice, client, setup)


def _ask_for_install() -> PluginResponse:
    """For a plugin from another release. Its schedule names no session, so that it gets no order and sends no ping."""
    mailbox.prepare()
    text = "No move is made and no cache is kept warm until you run `session-advisor install` to update the plugin."
    return PluginResponse(replace(mailbox.empty_schedule("other-release"), bands=[Band(0, text)]))


def _table(advice: Advice, setup: Setup) -> str:
    next_step = outlook.from_files(advice, setup).next_step
    status = status_text.render(conversation.with_earlier_spend(advice, setup.price_table), next_step)
    # The client shows a command's text as Markdown, in which an indented block stays as it is.
    return "\n\n" + textwrap.indent(status, "    ")


def _switch(is_on: bool, client: ClientState, configured: Setup) -> PluginResponse:
    try:
        return PluginResponse(text=switch.turn(is_on, client.session, configured))
    except AdvisorError as error:
        return PluginResponse(text=str(error))


def _basic_schedule(client: ClientState, setup: Setup) -> Schedule:
    """The part of the schedule that does not depend on the transcript."""
    automatic_trim = setup.config.trim.automatic
    return replace(
        mailbox.empty_schedule(client.session),
        brake=decide.schedule(setup.config),
        joins_compactions=automatic_trim != "off",
        minds_cold_requests=automatic_trim != "off",
        tokens_between_checks=when_to_trim.TOKENS_BETWEEN_CHECKS if automatic_trim == "always" else None,
    )


def _new_schedule(read: Reader, advice: Advice, client: ClientState, setup: Setup) -> PluginResponse:
    stop_notice = self_check.stop_what_does_not_help(setup, advice.inputs.now, client.status == "idle")
    if stop_notice:
        setup = modes.in_force(setup, client.session)
    summary = run_control.close_on_return(read.session, advice, client, setup)
    step = run_control.advance(advice, client, setup)
    run = step.status.run if step.status else None

    wake_at = run.next_at if run and not step.order else None
    if run is None and setup.config.away.automatic and client.status != "idle":
        wake_at = advice.inputs.now + _TURN_CHECK_SECONDS

    schedule = replace(
        _basic_schedule(client, setup),
        bands=bands.upcoming(
            advice,
            lambda at: advice_for(read, at, setup, has_plugin=True),
            step.status,
            setup.config.plugin.band,
            setup.config.trim,
        ),
        wake_at=wake_at,
        ping_at=run.next_at if run else None,
        warm_until=run.warm_until if run else None,
        minds_cold_requests=gate.minds_cold_requests(advice, setup),
        cold_from=gate.cold_from(advice),
        awaits_return=bool(step.status and step.status.orders and _is_waiting_for_a_bill(step.status.run.began, read)),
        no_idle_compaction_until=run.promised_until if run else None,
    )
    waiting = PluginResponse() if step.order else waiting_move.advance(advice, client, setup)
    text = " ".join(filter(None, (summary, stop_notice, waiting.text)))
    return PluginResponse(schedule, step.order or waiting.order, text or None)


def _is_waiting_for_a_bill(run_began: float, read: Reader) -> bool:
    """The user is back, and the line about what the pings saved is still to be shown."""
    return (read.session.work.turn.at or 0) > run_began
