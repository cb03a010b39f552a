"""The state of one session. Each transcript entry is passed to the parts of the state that the entry concerns."""

from pathlib import Path

from msgspec.structs import replace

from advisor import words
from advisor.claude.transcript import events
from advisor.claude.transcript.events import Entry, Place
from advisor.claude.transcript.user_rows import is_brief, title_in_brief
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable, region_of
from advisor.session.history_records import Refusal, Reset, UnloggedRequest
from advisor.session.meter import cache_misses
from advisor.session.meter.context_contents import NOTICE, Contents, EarlierContext, Item, input_item, result_item
from advisor.session.meter.kept_rows import KeptRows
from advisor.session.meter.ledger import Charge, ChargeSource, Ledger
from advisor.session.meter.meter import Meter
from advisor.session.meter.prompt_list import PromptList
from advisor.session.meter.uncounted_output import UncountedOutput
from advisor.session.work.agents import Agent
from advisor.session.work.background_jobs import Job
from advisor.session.work.branch import Branch
from advisor.session.work.input_queue import InputQueue
from advisor.session.work.loops import LoopWatch
from advisor.session.work.turn import Ending
from advisor.session.work.turn_log import TurnLog
from advisor.usage import Tokens, Usage

# The arguments of these slash commands configure the client, and say nothing about the work.
_CLIENT_COMMANDS = frozenset(
    {"model", "effort", "fast", "theme", "plugin", "mcp", "config", "resume", "copy", "advise", "autocompact"}
)


class Session:
    def __init__(self, path: Path, price_table: PriceTable, figures_only: bool = False) -> None:
        self.path = path
        self._figures_only = figures_only
        self.ledger = Ledger(price_table)
        self.meter = Meter(price_table)
        self.work = TurnLog()
        self.loop_watch = LoopWatch()
        self.agents: dict[str, Agent] = {}  # By the path of each one's file.
        self.prompts = PromptList()
        self.contents = Contents()
        self.earlier_contexts: list[EarlierContext] = []  # What each compaction or trim replaced.
        self.place = Place()
        self.home = ""  # The folder in which the session started.
        self.labels: dict[str, str] = {}
        self.started: float | None = None
        self.last_activity: float | None = None  # The time of the latest prompt, response or compaction.
        self.memory_loaded: float | None = None  # When the client last read CLAUDE.md.
        self.exit: events.Exited | None = None  # The client's exit is remembered until the session is resumed.
        self.began_with_clear = False
        self.refusal: Refusal | None = None
        self.logged_in_at = 0.0  # The latest /login. What was known of the account before may be another's.
        self.window_set_at = 0.0  # The latest /autocompact, which a running client obeys at once.
        self._uncounted = UncountedOutput(self.ledger, price_table)
        self._declined: events.Response | None = None  # The latest response, if it has declined attempts.
        self._decline_is_billed = False
        self._reset: Reset | None = None  # The latest compaction or clear.
        self._branch = Branch(self.work, self.meter)
        self._queue = InputQueue()
        self._kept: KeptRows | None = None  # Measures the rows kept by a compaction, until the next request.
        self._answered: set[str] = set()
        self._title_from_brief = ""
        self._latest_response = ""
        self._text_is_from = ""  # The id of the response that gave Claude's latest text.
        self._region = ""  # The region comes from the request, because Bedrock's replies do not name one.
        self._side_call_model = ""
        self._side_call_sent_at: float | None = None
        self._now: float | None = None

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def given_title(self) -> str:
        return self.labels.get("own-title") or self._title_from_brief or self.labels.get("title") or ""

    @property
    def title(self) -> str | None:
        if self.given_title:
            return self.given_title
        for turn in self.work.turns:
            if turn.prompt and not is_brief(turn.prompt):
                return words.one_line(turn.prompt, 60) or None
        return None

    @property
    def unlogged(self) -> list[UnloggedRequest]:
        """Our estimates of what was billed beyond the transcript's own counts."""
        return [*self.meter.unlogged, *self._uncounted.estimates()]

    def unlogged_usd(self, price_table: PriceTable) -> float:
        """What `unlogged` costs, without listing it. An old session's list is as long as its ledger."""
        side_requests = sum(price_table.cost(request.usage) or 0 for request in self.meter.unlogged)
        return side_requests + self._uncounted.nano_usd / 1e9

    @property
    def latest_reset(self) -> Reset | None:
        """The latest trim, compaction, clear, handoff or rewind."""
        reset = self._reset
        rewind = self._branch.latest_rewind
        if rewind and (reset is None or rewind.at >= reset.at):
            return rewind
        if reset and reset.kind == "compaction" and not self.meter.compactions.all[-1].has_summary:
            return replace(reset, kind="trim")
        if reset and reset.kind == "clear" and self.work.turns[0].latest("brief"):
            return replace(reset, kind="handoff")
        return reset

    def job_of(self, agent: Agent) -> Job | None:
        """The background job that an agent is. One that the conversation waits for, or another agent's, has none."""
        return self.work.background.get(agent.id)

    def title_of(self, agent: Agent) -> str:
        job = self.job_of(agent)
        if job and job.kind == "teammate":
            return job.id
        return agent.title or (job and job.title) or f"agent {agent.id[:8]}"

    def apply(self, entry: Entry) -> None:
        event = entry.event
        if entry.uuid is not None:
            if self._branch.has(entry.uuid):
                if type(event) is events.Response and event.bill:
                    self._charge(self._with_id_and_region(event), entry.at)
                return
            if self._kept and self._is_kept(entry):
                self._apply_kept_row(entry, self._kept)
                return
            first_dropped = self._branch.link(entry, entry.uuid)
            if first_dropped:
                self.contents.rewind(first_dropped.request)
        if entry.at is not None:
            if entry.opens_request:
                self.meter.clock.opened(entry.at)
            if entry.uuid is not None:
                self._now = entry.at
        if entry.place is not None and entry.place != self.place:
            self._note_place(entry.place)
        if type(event) is events.Response:
            self._apply_response(self._with_id_and_region(event), entry)
        elif type(event) is events.ToolResults:
            if not self._figures_only:
                self._apply_results(event)
        elif event is not None:
            self._apply_other_event(event, entry)

    def apply_from_agent(self, entry: Entry, agent: Agent) -> None:
        """Apply a row of an agent's own file. Its cost belongs to the prompt during which the agent began."""
        event = entry.event
        if type(event) is events.Response:
            event = self._with_id_and_region(event)
            if event is not entry.event:
                entry = replace(entry, event=event)
        if self._figures_only:
            agent.began = agent.began or entry.at
        else:
            agent.apply(entry)
        if agent.ledger is not self.ledger:
            # A teammate in a terminal of its own has its own session, whose spend is not this one's.
            if type(event) is events.Response:
                agent.ledger.record(event.id, Charge(entry.at, "subagent", event.bill, event.inherited))
        elif type(event) is events.Response:
            self._charge(event, entry.at, agent.began)
        elif type(event) is events.LimitReached:
            self._limit_reached(event, entry.at)
        elif isinstance(event, events.CallSent | events.CallBilled):
            self.apply(entry)

    def _is_kept(self, entry: Entry) -> bool:
        """Whether a row after a compaction repeats a row from before the compaction."""
        if entry.is_rebuilt:
            return True
        if isinstance(entry.event, events.Synthetic):
            return not self.meter.compactions.all[-1].has_summary
        if not entry.copy_of:
            return False
        # A prompt that was typed just before the compaction may have no other row than its copy.
        return self._branch.has(entry.copy_of) or not self.meter.requests

    def _apply_kept_row(self, entry: Entry, kept: KeptRows) -> None:
        compactions = self.meter.compactions
        if self._figures_only and isinstance(entry.event, events.Response | events.Synthetic | events.ToolResults):
            entry = replace(entry, event=None)
        self._branch.adopt(entry.uuid)  # A kept row's parent can lie before the compaction, which is no rewind.
        if must_stay_with_its_row(entry.event):
            self.contents.pin_newest()
        for item in kept.measure(entry.event):
            self.contents.kept(item)
        compactions.kept_rows(kept.tokens)
        turn = self.work.turn
        if turn.follows_compaction and not compactions.all[-1].has_summary:
            turn.follows_compaction = False
            turn.keeps_earlier = True
        if not self.meter.requests and len(compactions.all) == 1:
            self._restore_earlier_turn(entry)

    def _restore_earlier_turn(self, entry: Entry) -> None:
        """Rebuild earlier turns from the kept rows, for a forked transcript that begins at a compaction."""
        self._branch.adopt(entry.copy_of or None)
        if entry.place:
            self._note_place(entry.place)
        event = entry.event
        match event:
            case events.Prompt():
                turn = self.work.begin(event.text, entry.at, request=0, prefix=None)
                turn.uuid = entry.uuid or ""
            case events.Remark():
                self.work.said(event.kind, event.text)
            case events.Summary():
                self.work.said("summary", event.text)
            case events.Response():
                self._add_reply_to_turn(event)
            case events.Synthetic():
                self.work.said("note" if event.calls else "reply", event.text)
                for call in event.calls:
                    self.work.called(call, same_response=False)
            case events.ToolResults():
                for result in event.results:
                    self.work.returned(result, entry.at)

    def _note_place(self, place: Place) -> None:
        if place.version != self.place.version:
            if self.place.version:
                self.meter.misses.suspects.add(cache_misses.UPGRADE)
                self.work.background.client_left()
            self.meter.release = place.release
        self.meter.in_desktop_app = place.entrypoint == "claude-desktop"
        self.place = place
        self.home = self.home or place.cwd

    def _note_activity(self) -> None:
        self.exit = None
        if self._now is not None:
            self.last_activity = max(self.last_activity or 0, self._now)
            self.started = self.started or self._now
            self.memory_loaded = self.memory_loaded or self._now

    def _with_id_and_region(self, response: events.Response) -> events.Response:
        """Add the region to a response, and give the response a new id if a gateway has used its id before."""
        if self._reuses_an_id(response):
            response = replace(response, id=f"{response.id}:{response.final.tokens.context}")
        if self._region:
            bill = tuple(replace(usage, region=self._region) for usage in response.bill)
            response = replace(response, bill=bill, final=replace(response.final, region=self._region))
        return response

    def _reuses_an_id(self, response: events.Response) -> bool:
        earlier = self.ledger.charges.get(response.id)
        if earlier is None or not earlier.bill or not response.final.tokens.context:
            return False
        was_aside = earlier.source != "main"
        if was_aside != response.aside:
            return False
        return earlier.bill[0].tokens.context != response.bill[0].tokens.context

    def _charge(self, response: events.Response, at: float | None, caused_at: float | None = None) -> None:
        source: ChargeSource = "subagent" if response.aside else "main"
        caused_at = caused_at or self.prompts.latest_start
        self.ledger.record(response.id, Charge(at or self._now, source, response.bill, response.inherited, caused_at))
        self._uncounted.note(response)

    def _settle_declined(self, response: events.Response | None, at: float | None) -> None:
        """Bill a response's declined attempts if a row of the client's says why. That row comes before or after."""
        self._declined = response
        if response and self._decline_is_billed:
            self._charge(replace(response, bill=response.bill + response.declined), at)

    def _limit_reached(self, limit: events.LimitReached, at: float | None) -> None:
        at = at or self._now or 0
        if self.refusal is None or at >= self.refusal.at:
            self.refusal = Refusal(at, limit.name, limit.resets_at)

    def _apply_response(self, response: events.Response, entry: Entry) -> None:
        meter = self.meter
        at = entry.at
        is_old = not response.aside and meter.prefix.compacted and meter.compactions.preserved(response, at)
        if response.bill or not (is_old or entry.copy_of):
            self._charge(response, at)
        if response.aside or is_old:
            return
        if response.declined:
            self._settle_declined(response, at)
        elif self._declined:
            self._declined = None
            self._decline_is_billed = False
        if response.bill and response.id in self._answered:
            if response.id != self._latest_response:
                return
            meter.revised(response)
        elif response.bill:
            self._new_request(response, entry)
        else:
            meter.clock.sent = None
            if not self._figures_only:
                meter.added(len(response.text) + sum(call.chars for call in response.calls))
        self._latest_response = response.id
        meter.busy = response.goes_on
        meter.turn_ended = not response.goes_on
        meter.interrupted = False
        meter.replied_at = at
        self._note_activity()
        if response.searches:
            search = Usage(response.final.model, Tokens(), searches=response.searches)
            meter.unlogged.append(UnloggedRequest("web search", at, search))
        if not self._figures_only:
            self._add_reply_to_turn(response)
            self._add_reply_to_contents(response)
            for call in response.calls:
                self.loop_watch.called(call, response.id, self._now or 0)

    def _add_reply_to_contents(self, response: events.Response) -> None:
        request = len(self.meter.requests)
        if response.text:
            self.contents.said(Item("replies", "reply", len(response.text), request))
        for call in response.calls:
            self.contents.said(input_item(call, request))

    def _add_reply_to_turn(self, response: events.Response) -> None:
        work = self.work
        work.turn.ending = "working" if response.goes_on else "finished"
        if response.text:
            work.said("note" if response.goes_on else "reply", response.text)
            self._text_is_from = response.id
        for call in response.calls:
            work.called(call, same_response=self._text_is_from == response.id)

    def _new_request(self, response: events.Response, entry: Entry) -> None:
        meter = self.meter
        tokens = response.final.tokens
        self._kept = None
        was_rewound = meter.move_made == "rewind"
        self._branch.confirm(tokens, entry.uuid)
        if was_rewound and meter.move_made is None:
            self.prompts.rewind_disproved(meter.prefix.context)
        if _without_counts(self._latest_response) == _without_counts(response.id):
            # An earlier row of the same response came without token counts, and this row supplies them.
            self.ledger.withdraw_if_unmeasured(self._latest_response)

        added = None
        previous_output = 0
        if meter.prefix.context is not None:
            added = tokens.context - meter.prefix.context
            previous_output = meter.requests[-1].usage.tokens.output
        meter.answered(response, entry.at or self._now)
        if not self._figures_only:
            startup = meter.learner.learned.startup or priors.STARTUP
            self.contents.measured(
                room=tokens.context - startup,
                added=added,
                output=previous_output,
                chars_per_token=meter.chars_per_token,
                request=len(meter.requests) - 1,
            )

        turn = self.work.turn
        if turn.prefix and turn.prefix.compacted:
            # The first request after a compaction measures the size of the compacted conversation.
            turn.prefix = replace(turn.prefix, context=tokens.context, cached=tokens.read, compacted=False)
        self._answered.add(response.id)

    def _apply_results(self, event: events.ToolResults) -> None:
        meter = self.meter
        for result in event.results:
            self.loop_watch.returned(result, self._now or 0)
            call = self.work.returned(result, self._now)
            meter.added(len(result.output), result.images)
            if call and call.tool == "ToolSearch":
                self.contents.attached("tools loaded by ToolSearch", None)
            self.contents.heard(result_item(result, call, len(meter.requests), meter.chars_per_token))

    def _add_other_text(self, label: str, chars: int) -> None:
        # Text that comes before the first request, or right after a compaction, is counted in that request's size.
        if self.meter.prefix.context is not None:
            self.meter.added(chars)
            self.contents.heard(Item("other", label[:120], chars, len(self.meter.requests)))

    def _apply_other_event(self, event: events.Event, entry: Entry) -> None:
        meter = self.meter
        work = self.work
        if must_stay_with_its_row(event):
            self.contents.pin_newest()
        match event:
            case events.Injected():
                work.injected(event)
                self._add_other_text(event.label, event.chars)
                if not event.chars:
                    self.contents.attached(event.label, None)
            case events.Attached():
                self.contents.attached(event.source, event.row_bytes)
            case events.Prompt() if event.text.split(maxsplit=1)[:1] == ["/compact"]:
                pass  # Some clients log /compact as a prompt. No reply will come, so no turn starts.
            case events.Prompt():
                self._apply_prompt(event, entry.uuid)
            case events.Remark():
                work.said(event.kind, event.text)
                self.loop_watch.start_afresh()
                self._add_other_text(event.kind, len(event.text))
            case events.Queued():
                work.background.reported(event.ended, event.idle)
                work.said("message", self._queue.delivered(event, self.place.release))
            case events.Notice():
                work.background.reported(event.ended, event.idle)
                if meter.turn_ended:
                    self.loop_watch.start_afresh()  # One check at each wake-up, as under /loop, is what was asked for.
                work.background.scheduled(event.scheduled)
                self._add_other_text(NOTICE, event.chars)
            case events.TaskList():
                work.tasks_listed(event.tasks, self._now)
                self._add_other_text("task list", event.chars)
            case events.HandedOver():
                self._handed_over(event)
            case events.Boundary():
                self._compacted(event, entry.uuid)
            case events.Summary():
                meter.compactions.summarised(meter.tokens_in(event.chars), event.partial)
                work.said("summary", event.text)
                work.turn.keeps_earlier = event.partial
                work.turn.follows_compaction |= meter.prefix.compacted
                self.contents.heard(Item("summary", "compaction summary", event.chars, len(meter.requests)))
            case events.RequestSent() if entry.at is not None:
                self._region = region_of(event.model)
                meter.busy |= meter.clock.request_sent(event, entry.at)
            case events.SlashCommand():
                self._apply_command(event)
            case events.ModelChoice():
                meter.clock.chosen(event, entry.at)
            case events.Recap() if meter.requests:
                meter.side_request("recap", entry.at, 0, meter.tokens_in(event.chars))
            case events.CallSent():
                self._side_call_model = event.model
                self._side_call_sent_at = entry.at
            case events.CallBilled():
                self._logged_call(event, entry.at)
            case events.SessionLabel() if event.value:
                self._apply_label(event)
            case events.Exited():
                self._exited(event)
            case events.LimitReached():
                self._limit_reached(event, entry.at)
                meter.clock.sent = None
                self._turn_broke_off("hit-limit")
            case events.Signal():
                self._apply_signal(event)
            case events.Synthetic():
                meter.clock.sent = None
                meter.busy = False

    def _compacted(self, boundary: events.Boundary, uuid: str | None) -> None:
        meter = self.meter
        self._reset = Reset("compaction", self._now or 0, uuid, self.work.turn.number, was_in_a_turn=meter.busy)
        meter.compacted(boundary, self._now)
        self.work.compacted(self._now, len(meter.requests))
        self._branch.compacted()
        self._branch.adopt(uuid)
        self.work.turn.uuid = uuid or ""
        self._kept = KeptRows(len(meter.requests) - 1, self.contents.chars_per_token or meter.chars_per_token)
        self.earlier_contexts.append(self.contents.ending_at(len(meter.requests)))
        self.contents = Contents()
        self.memory_loaded = None
        self._note_activity()

    def _apply_prompt(self, prompt: events.Prompt, uuid: str | None) -> None:
        meter = self.meter
        request = len(meter.requests)
        turn = self.work.begin(prompt.text, self._now, request, meter.prefix)
        turn.uuid = uuid or ""
        if not self._figures_only and meter.prefix.context is not None:
            turn.before = meter.reading()
        turn.running_before = self.work.background.running(self._now or 0)
        self._branch.adopt(uuid)
        if not meter.requests and is_brief(prompt.text):
            meter.move_made = "handoff"
            self._title_from_brief = title_in_brief(prompt.text)
        is_first_since_move = self.prompts.all[-1].request < request or len(self.prompts.all) == 1
        follows = meter.move_made if is_first_since_move or meter.move_made == "rewind" else None
        self.prompts.add(turn, len(meter.compactions.all), meter.prefix.context, follows)
        meter.prompted(prompt.chars)
        self.loop_watch.start_afresh()
        self.contents.heard(Item("prompts", prompt.text[:120], prompt.chars, request))
        self._note_activity()

    def _handed_over(self, brief: events.HandedOver) -> None:
        """Record the brief that opens the session. The brief's parts may come in any order, and more than once."""
        first = self.work.turns[0]
        known = [message.text for message in first.messages if message.kind == "brief"]
        new = [part for part in brief.parts if part not in known]
        if self.meter.requests or not new:
            return
        self.meter.added(sum(map(len, new)))
        self.meter.move_made = "handoff"
        self.began_with_clear = True
        self.prompts.began_with_brief()
        for part in new:
            self._title_from_brief = self._title_from_brief or title_in_brief(part)
        first.begin_with(sorted([*known, *new]))

    def _apply_command(self, command: events.SlashCommand) -> None:
        if command.name == "clear" and not self.meter.requests:
            self.began_with_clear = True
            self._reset = Reset("clear", self._now or 0)
            self.meter.move_made = self.meter.move_made or "clear"
            self._note_activity()
        elif command.name == "autocompact":
            self.window_set_at = self._now or 0
        elif command.name in ("exit", "quit"):
            self._exited(events.Exited())
        elif command.arguments and command.name not in _CLIENT_COMMANDS and command.name != "compact":
            self.work.said("command", f"/{command.name} {command.arguments}")

    def _logged_call(self, call: events.CallBilled, at: float | None) -> None:
        if call.id in self.ledger.charges:
            return
        model = self._side_call_model or self.meter.clock.model or "unknown"
        usage = replace(call.usage, model=model)
        source: ChargeSource = "compaction" if call.source == "compact" else "other"
        started = self._side_call_sent_at or at
        self.ledger.record(call.id, Charge(at, source, (usage,), caused_at=started or self.prompts.latest_start))
        if call.source == "compact" and at is not None:
            self.meter.compactions.logged(at, usage)
        elif _is_ping(call) and started:
            self.meter.pinged(started, usage)

    def _apply_label(self, label: events.SessionLabel) -> None:
        self.labels[label.kind] = label.value
        if label.kind == "pull-request":
            self.work.pull_request(label.value)
        elif label.kind == "provider":
            self.meter.clock.provider = label.value
        elif label.kind == "identity":
            self.meter.extended |= label.value.endswith("[1m]")

    def _exited(self, exit: events.Exited) -> None:
        self.exit = exit
        self.memory_loaded = None
        self.meter.busy = False
        self.meter.misses.suspects.add(cache_misses.RESUME)
        self._queue.clear()
        self.work.background.client_left()

    def _apply_signal(self, signal: events.Signal) -> None:
        meter = self.meter
        match signal.kind:
            case "results-cleared":
                meter.misses.suspects.add(cache_misses.RESULTS_CLEARED)
            case "logged-in":
                meter.misses.suspects.add(cache_misses.LOGIN)
                self.logged_in_at = self._now or 0
            case "decline-was-billed":
                self._decline_is_billed = True
                self._settle_declined(self._declined, self._now)
            case "request-failed":  # The client tries again, so the session stays busy.
                meter.clock.sent = None
            case "gave-up":
                meter.clock.sent = None
                self._turn_broke_off("gave-up")
            case "interrupted":
                self._turn_broke_off("interrupted")
            case "stopped-by-plugin":
                self._turn_broke_off("interrupted")
                meter.interrupted = False  # No request was cut short, so the client can still ping.
                meter.turn_ended = True
            case "rewound":
                meter.busy = False

    def _turn_broke_off(self, ending: Ending) -> None:
        self.work.turn.ending = ending
        self.meter.busy = False
        self.meter.interrupted = True


def _without_counts(response_id: str) -> str:
    """Remove the token counts that parsing appends to a gateway's response id."""
    return response_id.rsplit(":", 2)[0]


def _is_ping(call: events.CallBilled) -> bool:
    """Whether a plugin's model call refreshed the conversation's cache. A fork always does."""
    return call.source == "fork" or (call.source == "complete" and call.usage.tokens.read > 0)


def must_stay_with_its_row(event: events.Event | None) -> bool:
    """Whether the event is an attachment or a message that a trim must not lose."""
    if isinstance(event, events.Injected):
        return event.kind != "reminder"
    return isinstance(event, events.Remark | events.Notice)
