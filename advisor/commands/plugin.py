"""Internal. The mod starts `session-advisor plugin` with a report on standard input, and obeys the reply."""

import sys
import textwrap
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from advisor import config
from advisor.acting import bands, cold_prompt, figures, keeping_warm, mailbox
from advisor.acting.protocol import PROTOCOL, Consultation, Reply
from advisor.advice.loading import advice_for
from advisor.commands import status_text
from advisor.errors import AdvisorError, describe
from advisor.hooks import log, payload
from advisor.session import reader


def main(root: Path) -> int:
    """On a failure the mod drops its schedule, and so disconnects until the session next changes."""
    try:
        sys.stdout.buffer.write(msgspec.json.encode(reply_to(root, payload.receive(), time.time())))
    except Exception as error:
        log.write("plugin", describe(error))
        return 1
    return 0


def reply_to(root: Path, data: bytes, now: float) -> Reply:
    asked = msgspec.json.decode(data, type=Consultation)
    if asked.protocol != PROTOCOL:
        raise AdvisorError("The plugin is from another release. Run `session-advisor install --plugin` again.")
    mailbox.prepare()
    report, path = asked.report, Path(asked.report.transcript)
    setup = config.load(root).for_transcript(path)
    schedule = mailbox.empty_schedule(report.session)
    if not path.is_file():
        mailbox.tidy()
        figures.save(report, None, now)
        return Reply(schedule, text="No request yet." if asked.occasion == "advise" else None)
    # Only /advise shows the spend.
    read = (reader.read if asked.occasion == "advise" else reader.read_for_advice)(path, setup.prices)
    figures.save(report, read.session, now)
    advice = advice_for(read, now, setup)
    if asked.occasion == "advise":
        # The client shows a command's text as Markdown, in which an indented block stays as it is.
        return Reply(text="\n\n" + textwrap.indent(status_text.render(advice), "    "))
    if asked.occasion == "prompt":
        return Reply(question=cold_prompt.question(advice, report, setup.config.guard))
    summary = keeping_warm.close_on_return(read.session, advice, report, setup)
    # A broken config may be the one that lowers the caps.
    keeping = None if setup.away_problem else keeping_warm.advance(advice, report, setup)
    order = keeping_warm.order_due(keeping, advice, report) if keeping else None
    schedule = replace(
        schedule,
        bands=bands.ahead(advice, lambda at: advice_for(read, at, setup), keeping, setup.config.plugin.band),
        wake_at=keeping.absence.next_at if keeping and not order else None,
        prompts_from=cold_prompt.asks_from(advice, setup.config.guard),
        awaits_return=bool(keeping and keeping.orders),
    )
    return Reply(schedule, order, summary)
