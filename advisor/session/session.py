"""The fold: each entry goes to the parts of the state that it concerns."""

from collections import deque
from pathlib import Path

from msgspec.structs import replace

from advisor.baseline import priors
from advisor.baseline.table import PriceTable
from advisor.secrets import mask
from advisor.session import progress
from advisor.session.contents import Contents, Item
from advisor.session.ledger import Charge, Ledger, Source
from advisor.session.meter import Meter
from advisor.session.snapshot import Progress, Snapshot
from advisor.session.work import Work
from advisor.transcript import events
from advisor.transcript.events import Entry, Place
from advisor.usage import Usage
from advisor.words import one_line

MARKS = 20  # how far back advice looks to stay steady


class Session:
    def __init__(self, path: Path, prices: PriceTable, figures_only: bool = False) -> None:
        self.path = path
        self._figures_only = figures_only
        self.ledger = Ledger(prices)
        self.meter = Meter(prices)
        self.work = Work()
        self.contents = Contents()
        self.place = Place()
        self.home = ""  # the folder it started in
        self.labels: dict[str, str] = {}
        self.started: float | None = None
        self.last_activity: float | None = None  # the latest prompt, response or compaction
        self.memory_loaded: float | None = None  # when CLAUDE.md was last read
        self.aside_activity: float | None = None
        self.began_with_clear = False
        self.partial = False  # only the head and tail were read
        self._marks: deque[Snapshot] = deque(maxlen=MARKS)
        self._turn_of: dict[int, int] = {}  # by hash of a row's uuid, the turn it descends from
        self._answered: set[int] = set()
        self._latest_response = ""
        self._logged_model = ""
        self._logged: list[tuple[float, Usage]] = []
        self._progress = Progress()
        self._now: float | None = None

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def given_title(self) -> str:
        return mask(self.labels.get("own-title") or self.labels.get("title") or "")

    @property
    def title(self) -> str | None:
        first_prompt = next((turn.prompt for turn in self.work.turns if turn.prompt), "")
        return self.given_title or one_line(mask(first_prompt), 60) or None

    @property
    def marks(self) -> tuple[Snapshot, ...]:
        """The session after each of its latest responses, back to the last reset."""
        return tuple(self._marks)

    def snapshot(self) -> Snapshot:
        return self.meter.snapshot(self._progress)

    def skip(self) -> None:
        """Note that a stretch of the file is being passed over."""
        self.partial = True
        self.meter.skipped()
        self.work.put_out_of_reach()
        self.work.begin("", None, len(self.meter.requests), None)
        self._reset()
        self.contents = Contents()

    def apply(self, entry: Entry) -> None:
        event = entry.event
        if entry.uuid is not None:
            key = hash(entry.uuid)
            if key in self._turn_of:
                if type(event) is events.Response:
                    self._charge(event, entry.at)
                return
            self._link(entry, key)
        if entry.at is not None:
            if entry.opens_request:
                self.meter.opened(entry.at)
            if entry.uuid is not None:
                self._now = entry.at
        if entry.place is not None and entry.place != self.place:
            self._moved(entry.place)
        if type(event) is events.Response:
            self._response(event, entry.at)
        elif type(event) is events.Results:
            self._results(event)
        elif event is not None:
            self._rare(event, entry)

    def _link(self, entry: Entry, key: int) -> None:
        """A prompt or command that descends from an earlier turn than the latest is a rewind."""
        current = self.work.turns[-1].number
        turn = 0 if entry.parent is None else self._turn_of.get(hash(entry.parent), current)
        if turn != current and isinstance(entry.event, events.Prompt | events.Command):
            first_dropped = self.work.rewind_after(turn)
            if first_dropped and first_dropped.prefix:
                self.meter.rewound(first_dropped.prefix)
                self.contents.rewind(first_dropped.request)
                self._reset()
            turn = self.work.turn.number
        self._turn_of[key] = turn

    def _moved(self, place: Place) -> None:
        if self.place.version not in ("", place.version):
            self.meter.upgraded()
        self.place, self.home = place, self.home or place.cwd

    def _reset(self) -> None:
        self._marks.clear()
        self._progress = Progress()

    def _active(self) -> None:
        if self._now is not None:
            self.last_activity = max(self.last_activity or 0, self._now)
            self.started = self.started or self._now
            self.memory_loaded = self.memory_loaded or self._now

    def _charge(self, response: events.Response, at: float | None) -> None:
        source: Source = "subagent" if response.aside else "main"
        self.ledger.record(response.id, Charge(at or self._now, source, response.bill, response.inherited))

    def _response(self, response: events.Response, at: float | None) -> None:
        self._charge(response, at)
        if response.aside:
            self.aside_activity = max(self.aside_activity or 0, at or 0)
            return
        meter = self.meter
        if response.id == self._latest_response:
            meter.revised(response)
            if self._marks:
                self._marks.pop()
        elif hash(response.id) in self._answered:
            return
        else:
            self._new_request(response, at)
        self._active()
        if self._figures_only:
            return
        request = len(meter.requests)
        if response.text:
            self.work.replied(response.text)
            self.contents.said("replies", "reply", len(response.text), request)
        for call in response.calls:
            self.work.called(call)
            self.contents.said("tool inputs", f"{call.tool} {call.target[:120]}", call.chars, request)
        self._progress = progress.assess(self.work, meter.busy)
        self._marks.append(meter.snapshot(self._progress))

    def _new_request(self, response: events.Response, at: float | None) -> None:
        meter, context = self.meter, response.final.tokens.context
        before = meter.prefix.context
        output = 0 if before is None else meter.requests[-1].usage.tokens.output
        meter.answered(response, at or self._now)
        if not self._figures_only:
            startup = meter.learner.learned.startup or priors.STARTUP
            added = None if before is None else context - before
            self.contents.measured(context - startup, added, output, meter.chars_per_token, len(meter.requests) - 1)
        turn = self.work.turn
        if turn.prefix and turn.prefix.compacted:  # its size was a guess until now
            turn.prefix = replace(turn.prefix, context=context, compacted=False)
        self._answered.add(hash(response.id))
        self._latest_response = response.id

    def _results(self, event: events.Results) -> None:
        for result in event.results:
            call = self.work.returned(result)
            self.meter.added(result.chars, result.images)
            label = f"{call.tool} {call.target[:120]}" if call else "tool result"
            chars = result.chars + round(result.images * priors.IMAGE * self.meter.chars_per_token)
            self.contents.heard(Item("tool results", label, chars, len(self.meter.requests), call, result.images))

    def _rare(self, event: events.Event, entry: Entry) -> None:
        meter, request = self.meter, len(self.meter.requests)
        match event:
            case events.Prompt():
                self.work.begin(event.text, self._now, request, meter.prefix)
                self._adopt(entry)
                meter.prompted(event.chars)
                self.contents.heard(Item("prompts", event.text[:120], event.chars, request))
                self._progress = Progress(dead_end=self._progress.dead_end)
                self._active()
            case events.Injected():
                self.work.injected(event)
                if meter.prefix.context is not None:  # otherwise it is part of the start-up or the rebuild
                    meter.added(event.chars)
                    self.contents.heard(Item("other", " ".join((event.kind, *event.names))[:120], event.chars, request))
            case events.Boundary():
                meter.compacted(event, self._now)
                meter.match_log(self._logged)
                self.work.compacted(self._now, request)
                self._adopt(entry)
                self._reset()
                self.contents, self.memory_loaded = Contents(), None
                self._active()
            case events.Summary():
                meter.summarised(event)
                self.work.turn.summary = event.text
                self.contents.heard(Item("summary", "compaction summary", event.chars, request))
            case events.RequestSent() if entry.at is not None:
                meter.sent(event, entry.at)
            case events.Command(name="clear") if not meter.requests:
                self.began_with_clear = True
                meter.cleared()
                self._active()
            case events.ModelChosen():
                meter.model_chosen(event)
            case events.EffortChosen():
                meter.effort_was_chosen(event.level)
            case events.CallSent():
                self._logged_model = event.model
            case events.CallBilled():
                self._logged_call(event, entry.at)
            case events.Label() if event.value:
                self._label(event)
            case events.Signal():
                self._signal(event)

    def _adopt(self, entry: Entry) -> None:
        """The row that opens a turn belongs to it."""
        if entry.uuid is not None:
            self._turn_of[hash(entry.uuid)] = self.work.turn.number

    def _logged_call(self, call: events.CallBilled, at: float | None) -> None:
        if call.id in self.ledger.charges:
            return
        usage = replace(call.usage, model=self._logged_model or self.meter.model or "unknown")
        self.ledger.record(call.id, Charge(at, "compaction" if call.compaction else "other", (usage,)))
        if call.compaction and at is not None:
            self._logged.append((at, usage))
            self.meter.match_log(self._logged)

    def _label(self, label: events.Label) -> None:
        self.labels[label.kind] = label.value
        if label.kind == "pull-request":
            self.work.pull_request(label.value)
        elif label.kind == "identity":
            self.meter.extended |= label.value.endswith("[1m]")

    def _signal(self, signal: events.Signal) -> None:
        if signal.kind == "results-cleared":
            self.meter.results_cleared()
            return
        if signal.kind in ("request-failed", "gave-up"):
            self.meter.request_failed()
        if signal.kind != "request-failed":  # the client retries that one
            self.meter.busy = False
        if signal.kind == "interrupted":
            self.work.turn.interrupted = True
        elif signal.kind == "exited":
            self.memory_loaded = None
