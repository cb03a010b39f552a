"""The fold: each entry goes to the parts of the state that it concerns."""

from pathlib import Path

from msgspec.structs import replace

from advisor import words
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable, region_of
from advisor.session import cache_misses
from advisor.session.branch import Branch
from advisor.session.context_contents import Contents, Item, result_item
from advisor.session.input_queue import InputQueue
from advisor.session.kept_rows import KeptRows
from advisor.session.ledger import Charge, ChargeSource, Ledger
from advisor.session.meter import Meter
from advisor.session.records import UnloggedRequest
from advisor.session.turn_log import TurnLog
from advisor.transcript import events
from advisor.transcript.events import Entry, Place
from advisor.transcript.user_rows import is_brief
from advisor.usage import Tokens, Usage

# Commands whose arguments are for the client, and say nothing of the work.
_SETTINGS = frozenset({"model", "effort", "fast", "theme", "plugin", "mcp", "config", "resume", "copy", "advise"})


class Session:
    def __init__(self, path: Path, price_table: PriceTable, figures_only: bool = False) -> None:
        self.path = path
        self._figures_only = figures_only
        self.ledger = Ledger(price_table)
        self.meter = Meter(price_table)
        self.work = TurnLog()
        self.contents = Contents()
        self.place = Place()
        self.home = ""  # the folder it started in
        self.labels: dict[str, str] = {}
        self.started: float | None = None
        self.last_activity: float | None = None  # the latest prompt, response or compaction
        self.memory_loaded: float | None = None  # when CLAUDE.md was last read
        self.exit: events.Exited | None = None  # until the session is resumed
        self.began_with_clear = False
        self._branch = Branch(self.work, self.meter)
        self._queue = InputQueue()
        self._kept: KeptRows | None = None  # from a boundary until the next request
        self._answered: set[str] = set()
        self._latest_response = ""
        self._text_is_from = ""  # the response that gave the latest text
        self._region = ""  # Bedrock's replies do not name it
        self._call_sent: tuple[str, float | None] = ("", None)
        self._now: float | None = None

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def given_title(self) -> str:
        return self.labels.get("own-title") or self.labels.get("title") or ""

    @property
    def title(self) -> str | None:
        first_prompt = next((turn.prompt for turn in self.work.turns if turn.prompt), "")
        return self.given_title or words.one_line(first_prompt, 60) or None

    def apply(self, entry: Entry) -> None:
        event = entry.event
        if entry.uuid is not None:
            if self._branch.has(entry.uuid):
                if type(event) is events.Response and event.bill:
                    self._charge(self._identified(event), entry.at)
                return
            if self._kept and self._is_kept(entry):
                self._keep(entry, self._kept)
                return
            if first_dropped := self._branch.link(entry, entry.uuid):
                self.contents.rewind(first_dropped.request)
        if entry.at is not None:
            if entry.opens_request:
                self.meter.clock.opened(entry.at)
            if entry.uuid is not None:
                self._now = entry.at
        if entry.place is not None and entry.place != self.place:
            self._moved(entry.place)
        if type(event) is events.Response:
            self._response(self._identified(event), entry)
        elif type(event) is events.ToolResults:
            self._results(event)
        elif event is not None:
            self._rare(event, entry)

    def _is_kept(self, entry: Entry) -> bool:
        """Whether a row after a boundary repeats one from before it."""
        if entry.is_rebuilt:
            return True
        if isinstance(entry.event, events.Synthetic):
            return not self.meter.compactions.all[-1].has_summary
        if not entry.copy_of:
            return False
        # A prompt that was typed just before the compaction may have no other row than its copy.
        return self._branch.has(entry.copy_of) or not self.meter.requests

    def _keep(self, entry: Entry, kept: KeptRows) -> None:
        compactions = self.meter.compactions
        self._branch.adopt(entry.uuid)  # its parent can lie before the boundary
        for item in kept.measure(entry.event):
            self.contents.kept(item)
        compactions.kept_rows(kept.tokens)
        turn = self.work.turn
        if turn.follows_compaction and not compactions.all[-1].has_summary:
            turn.follows_compaction = False
            turn.keeps_earlier = True
        if not self.meter.requests and len(compactions.all) == 1:
            self._retell(entry)

    def _retell(self, entry: Entry) -> None:
        """A fork's file can begin at the boundary. Then the kept rows are all that it has of the earlier turns."""
        self._branch.adopt(entry.copy_of or None)
        if entry.place:
            self._moved(entry.place)
        match event := entry.event:
            case events.Prompt():
                self.work.begin(event.text, entry.at, 0, None).uuid = entry.uuid or ""
            case events.Remark():
                self.work.said(event.kind, event.text)
            case events.Summary():
                self.work.said("summary", event.text)
            case events.Response():
                self._tell(event)
            case events.Synthetic():
                for call in event.calls:
                    self.work.called(call, same_response=False)
            case events.ToolResults():
                for result in event.results:
                    self.work.returned(result, entry.at)

    def _moved(self, place: Place) -> None:
        if place.version != self.place.version:
            if self.place.version:
                self.meter.misses.suspects.add(cache_misses.UPGRADE)
                self.work.background.client_left()
            self.meter.release = place.release
        self.meter.in_desktop_app = place.entrypoint == "claude-desktop"
        self.place, self.home = place, self.home or place.cwd

    def _active(self) -> None:
        self.exit = None
        if self._now is not None:
            self.last_activity = max(self.last_activity or 0, self._now)
            self.started = self.started or self._now
            self.memory_loaded = self.memory_loaded or self._now

    def _identified(self, response: events.Response) -> events.Response:
        """With its region, and with an id of its own where a gateway has used one twice."""
        earlier, context = self.ledger.charges.get(response.id), response.final.tokens.context
        is_alike = earlier is not None and earlier.bill and context and (earlier.source != "main") == response.aside
        if earlier and is_alike and earlier.bill[0].tokens.context != response.bill[0].tokens.context:
            response = replace(response, id=f"{response.id}:{context}")
        if self._region:
            bill = tuple(replace(usage, region=self._region) for usage in response.bill)
            response = replace(response, bill=bill, final=replace(response.final, region=self._region))
        return response

    def _charge(self, response: events.Response, at: float | None) -> None:
        source: ChargeSource = "subagent" if response.aside else "main"
        self.ledger.record(response.id, Charge(at or self._now, source, response.bill, response.inherited))

    def _response(self, response: events.Response, entry: Entry) -> None:
        meter, at = self.meter, entry.at
        is_old = not response.aside and meter.prefix.compacted and meter.compactions.preserved(response, at)
        if response.bill or not (is_old or entry.copy_of):
            self._charge(response, at)
        if response.aside or is_old:
            return
        if response.bill and response.id in self._answered:
            if response.id != self._latest_response:
                return
            meter.revised(response)
        elif response.bill:
            self._new_request(response, entry)
        else:
            meter.clock.sent = None
            meter.added(len(response.text) + sum(call.chars for call in response.calls))
        self._latest_response = response.id
        meter.busy, meter.turn_ended = response.goes_on, not response.goes_on
        meter.interrupted, meter.replied_at = False, at
        self._active()
        if response.searches:
            search = Usage(response.final.model, Tokens(), searches=response.searches)
            meter.unlogged.append(UnloggedRequest("web search", at, search))
        if not self._figures_only:
            self._spoke(response)

    def _spoke(self, response: events.Response) -> None:
        self._tell(response)
        request = len(self.meter.requests)
        if response.text:
            self.contents.said("replies", "reply", len(response.text), request)
        for call in response.calls:
            self.contents.said("tool inputs", f"{call.tool} {call.target[:120]}", call.chars, request)

    def _tell(self, response: events.Response) -> None:
        work = self.work
        work.turn.ending = "working" if response.goes_on else "finished"
        if response.text:
            work.said("note" if response.goes_on else "reply", response.text)
            self._text_is_from = response.id
        for call in response.calls:
            work.called(call, same_response=self._text_is_from == response.id)

    def _new_request(self, response: events.Response, entry: Entry) -> None:
        meter, context = self.meter, response.final.tokens.context
        self._kept = None
        self._branch.confirm(response.final.tokens, entry.uuid)
        if self._latest_response.rsplit(":", 2)[0] == response.id.rsplit(":", 2)[0]:  # its usage came only now
            self.ledger.withdraw_if_unmeasured(self._latest_response)
        before = meter.prefix.context
        output = 0 if before is None else meter.requests[-1].usage.tokens.output
        meter.answered(response, entry.at or self._now)
        if not self._figures_only:
            startup = meter.learner.learned.startup or priors.STARTUP
            added = None if before is None else context - before
            self.contents.measured(context - startup, added, output, meter.chars_per_token, len(meter.requests) - 1)
        turn = self.work.turn
        if turn.prefix and turn.prefix.compacted:  # its size was a guess until now
            turn.prefix = replace(turn.prefix, context=context, cached=response.final.tokens.read, compacted=False)
        self._answered.add(response.id)

    def _results(self, event: events.ToolResults) -> None:
        meter = self.meter
        for result in event.results:
            call = self.work.returned(result, self._now)
            meter.added(len(result.output), result.images)
            self.contents.heard(result_item(result, call, len(meter.requests), meter.chars_per_token))

    def _heard(self, label: str, chars: int) -> None:
        if self.meter.prefix.context is not None:  # otherwise it is part of the start-up or the rebuild
            self.meter.added(chars)
            self.contents.heard(Item("other", label[:120], chars, len(self.meter.requests)))

    def _rare(self, event: events.Event, entry: Entry) -> None:
        meter, work = self.meter, self.work
        match event:
            case events.Injected():
                work.injected(event)
                self._heard(" ".join((event.kind, *event.names)), event.chars)
            case events.Prompt() if event.text.split(maxsplit=1)[:1] == ["/compact"]:
                pass  # Some clients log the command as it was typed. No reply will come, so it starts no turn.
            case events.Prompt():
                self._prompt(event, entry.uuid)
            case events.Remark():
                work.said(event.kind, event.text)
                self._heard(event.kind, len(event.text))
            case events.Queued():
                for job in event.ended:
                    work.background.reported(job)
                work.said("message", self._queue.delivered(event, self.place.release))
            case events.Notice():
                for job in event.ended:
                    work.background.reported(job)
                work.background.scheduled(event.scheduled)
                self._heard("notice", event.chars)
            case events.TaskList():
                work.tasks_listed(event.tasks, self._now)
                self._heard("task list", event.chars)
            case events.HandedOver():
                self._handed_over(event)
            case events.Boundary():
                self._compacted(event, entry.uuid)
            case events.Summary():
                meter.compactions.summarised(round(event.chars / meter.chars_per_token), event.partial)
                work.said("summary", event.text)
                work.turn.keeps_earlier = event.partial
                work.turn.follows_compaction |= meter.prefix.compacted
                self.contents.heard(Item("summary", "compaction summary", event.chars, len(meter.requests)))
            case events.RequestSent() if entry.at is not None:
                self._region = region_of(event.model)
                meter.busy |= meter.clock.request_sent(event, entry.at)
            case events.SlashCommand():
                self._command(event)
            case events.ModelChoice():
                meter.clock.chosen(event, entry.at)
            case events.Recap() if meter.requests:
                meter.side_request("recap", entry.at, 0, round(event.chars / meter.chars_per_token))
            case events.CallSent():
                self._call_sent = event.model, entry.at
            case events.CallBilled():
                self._logged_call(event, entry.at)
            case events.SessionLabel() if event.value:
                self._label(event)
            case events.Exited():
                self._exited(event)
            case events.Signal():
                self._signal(event)
            case events.Synthetic():
                meter.clock.sent = None
                meter.busy = False

    def _compacted(self, boundary: events.Boundary, uuid: str | None) -> None:
        meter = self.meter
        meter.compacted(boundary, self._now)
        self.work.compacted(self._now, len(meter.requests))
        self._branch.adopt(uuid)
        self.work.turn.uuid = uuid or ""
        self._kept = KeptRows(len(meter.requests) - 1, self.contents.chars_per_token or meter.chars_per_token)
        self.contents = Contents()
        self.memory_loaded = None
        self._active()

    def _prompt(self, prompt: events.Prompt, uuid: str | None) -> None:
        meter, request = self.meter, len(self.meter.requests)
        before = None if self._figures_only or meter.prefix.context is None else meter.reading()
        turn = self.work.begin(prompt.text, self._now, request, meter.prefix)
        turn.uuid, turn.before = uuid or "", before
        turn.running_before = self.work.background.running(self._now or 0)
        self._branch.adopt(uuid)
        if not meter.requests and is_brief(prompt.text):
            meter.move_made = "handoff"
        meter.prompted(prompt.chars)
        self.contents.heard(Item("prompts", prompt.text[:120], prompt.chars, request))
        self._active()

    def _handed_over(self, brief: events.HandedOver) -> None:
        """Its parts come in any order, and a plugin's note comes twice."""
        first = self.work.turns[0]
        known = [message.text for message in first.messages if message.kind == "brief"]
        new = [part for part in brief.parts if part not in known]
        if self.meter.requests or not new:
            return
        self.meter.added(sum(map(len, new)))
        self.meter.move_made, self.began_with_clear = "handoff", True
        first.begin_with(sorted([*known, *new]))

    def _command(self, command: events.SlashCommand) -> None:
        if command.name == "clear" and not self.meter.requests:
            self.began_with_clear = True
            self.meter.move_made = self.meter.move_made or "clear"
            self._active()
        elif command.name in ("exit", "quit"):
            self._exited(events.Exited())
        elif command.arguments and command.name not in _SETTINGS and command.name != "compact":
            self.work.said("command", f"/{command.name} {command.arguments}")

    def _logged_call(self, call: events.CallBilled, at: float | None) -> None:
        if call.id in self.ledger.charges:
            return
        model, sent_at = self._call_sent
        usage = replace(call.usage, model=model or self.meter.clock.model or "unknown")
        self.ledger.record(call.id, Charge(at, "compaction" if call.source == "compact" else "other", (usage,)))
        if call.source == "compact" and at is not None:
            self.meter.compactions.logged(at, usage)
        elif _is_ping(call) and (started := sent_at or at):
            self.meter.pinged(started, usage)

    def _label(self, label: events.SessionLabel) -> None:
        self.labels[label.kind] = label.value
        if label.kind == "pull-request":
            self.work.pull_request(label.value)
        elif label.kind == "provider":
            self.meter.clock.provider = label.value
        elif label.kind == "identity":
            self.meter.extended |= label.value.endswith("[1m]")

    def _exited(self, exit: events.Exited) -> None:
        self.exit, self.memory_loaded, self.meter.busy = exit, None, False
        self.meter.misses.suspects.add(cache_misses.RESUME)
        self._queue.clear()
        self.work.background.client_left()

    def _signal(self, signal: events.Signal) -> None:
        meter, kind = self.meter, signal.kind
        if kind == "results-cleared":
            meter.misses.suspects.add(cache_misses.RESULTS_CLEARED)
            return
        if kind not in ("interrupted", "rewound"):
            meter.clock.sent = None
        if kind != "request-failed":  # the client retries that one
            meter.busy = False
        if kind == "interrupted" or kind == "hit-limit" or kind == "gave-up":
            self.work.turn.ending, meter.interrupted = kind, True


def _is_ping(call: events.CallBilled) -> bool:
    """A plugin's fork always follows the conversation. Its other calls may, and then they read from the cache."""
    return call.source == "fork" or (call.source == "complete" and call.usage.tokens.read > 0)
