"""Follows the agents that work for a session, each from its own file: subagents and teammates."""

from advisor.claude.transcript import events
from advisor.claude.transcript.events import Entry
from advisor.session.meter.ledger import Ledger
from advisor.session.work.loops import LoopWatch


class Agent:
    def __init__(self, agent_id: str, ledger: Ledger) -> None:
        self.id = agent_id  # The client's own id for the agent.
        self.ledger = ledger  # The ledger that holds the agent's charges.
        self.title = ""
        self.began: float | None = None
        self.last_activity = 0.0
        self.responses: list[str] = []
        self.context: int | None = None
        self.has_stopped = False  # Its latest row ended its turn, with an answer or an error.
        self.loop_watch = LoopWatch()

    def apply(self, entry: Entry) -> None:
        event = entry.event
        if entry.at is not None:
            self.began = self.began or entry.at
            if event is not None:
                self.last_activity = max(self.last_activity, entry.at)
        if type(event) is events.Response:
            self._responded(event)
        elif type(event) is events.ToolResults:
            self.has_stopped = False
            for result in event.results:
                self.loop_watch.returned(result, self.last_activity)
        elif isinstance(event, events.Prompt | events.Notice):
            self.has_stopped = False
            self.loop_watch.start_afresh()
        elif isinstance(event, events.LimitReached | events.Signal):
            self.has_stopped = True

    def _responded(self, response: events.Response) -> None:
        if response.inherited:
            return
        if not self.responses or self.responses[-1] != response.id:
            self.responses.append(response.id)
        self.context = response.final.tokens.context or self.context
        # A row with no stop reason may be followed by more of the same response.
        self.has_stopped = not response.goes_on and response.uncounted_chars is None
        for call in response.calls:
            self.loop_watch.called(call, response.id, self.last_activity)
