"""A user who has the plugin and does by hand what the real engine recommends. The engine sees only the bills so far."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from advisor.advice.engine import advise
from advisor.claude.transcript import events
from advisor.claude.transcript.events import Entry, ToolCall
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.replay import PingsByDay, Replay
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import BRIEF_TOKENS, Bill, Policy, World
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.pricing.inputs import ExternalFacts, UserChoices
from advisor.session.meter.context_contents import THINKING, Contents, Item
from advisor.session.session import Session
from advisor.trim.trim_choice import NEWEST_TOKENS, STUB_TOKENS
from advisor.usage import ONE_HOUR, Tokens, Usage

_RESETS = (TRIM, COMPACT, HANDOFF)


class Prediction(Struct, frozen=True):
    """What the engine said that a reset would save, and what it saved if no later move was made either way."""

    move: str
    predicted: float
    simulated: float


class Advised(Struct):
    bill: Bill
    predictions: list[Prediction]


def follow(world: World, policy: Policy, traces: Sequence[Trace], heeds_warnings: bool) -> Advised:
    pings_by_day: PingsByDay = defaultdict(float)
    total = Advised(Bill(), [])
    for trace in traces:
        user = AdvisedUser(Conversation(world, policy, trace), pings_by_day, heeds_warnings)
        total.bill += user.play(trace.steps)
        total.predictions += user.predictions
    return total


class AdvisedUser(Replay):
    """Looks at the advice before each prompt and, if `heeds_warnings`, at each warning that the cache will expire."""

    def __init__(self, conversation: Conversation, pings_by_day: PingsByDay, heeds_warnings: bool) -> None:
        super().__init__(conversation, pings_by_day)
        self.predictions: list[Prediction] = []
        self._heeds_warnings = heeds_warnings
        self._setup = conversation.world.setup
        self._choices = UserChoices(brief="." * round(BRIEF_TOKENS * conversation.chars_per_token))
        self._session = self._new_session()

    def _seconds_to_warning(self) -> float:
        alerts = self._setup.config.alerts
        lead = alerts.lead_seconds_1h if self.conversation.ttl == ONE_HOUR else alerts.lead_seconds_5m
        return self.conversation.ttl - lead + 1

    def pause(self, until: float, is_mid_turn: bool) -> None:
        warned_at = self.conversation.touched + self._seconds_to_warning()
        if not self._heeds_warnings or is_mid_turn or warned_at >= until:
            return
        if self._act(warned_at, needs_alarm=True) is not KEEP_WARM:
            return
        # The user says yes once and leaves. The plugin then pings for as long as its caps and odds allow.
        pings_before = self.conversation.bill.pings
        self.keep_warm(until, is_mid_turn)
        if self.conversation.bill.pings == pings_before:
            self.ping(warned_at, is_mid_turn)

    def before_prompt(self, step: Step) -> None:
        self._act(step.at, needs_alarm=False)

    def request(self, step: Step) -> None:
        steps = self.conversation.trace.steps
        index = self.conversation.requests
        prompt = events.Prompt("go on", 0) if step.prompted else None
        self._session.apply(Entry(prompt, step.at, f"row {index}", "", True))
        usage = self._usage(self.conversation.request(step))
        goes_on = index + 1 < len(steps) and not (steps[index + 1].prompted or steps[index + 1].after_idle)
        self._session.apply(Entry(events.Response(str(index), (usage,), usage, goes_on=goes_on), step.at))

    def ping(self, at: float, is_mid_turn: bool) -> None:
        usage = self._usage(self.conversation.ping(at, is_mid_turn))
        self._session.apply(Entry(events.CallBilled(f"ping {at}", "fork", usage), at))

    def summarise(self, at: float) -> None:
        self._compact(at, manual=False)

    def _act(self, at: float, needs_alarm: bool) -> Move | None:
        """Makes the reset that the engine recommends, if it recommends one, and returns the recommended move."""
        self._session.contents = self._contents()
        world = self.conversation.world
        outside = ExternalFacts(settings=world.settings, has_plugin=True, idles=world.idle_compaction_chance > 0)
        advice = advise(self._session, at, self._setup, outside, self._choices)
        move = advice.recommendation.move
        if needs_alarm and not advice.alarms:
            return None
        if not advice.recommendation.calls_for_a_move:
            return None
        if move not in _RESETS:
            return move

        without = self.conversation.fork()
        cost_before = self.conversation.bill.cost
        self._reset(move, at)
        upfront = self.conversation.bill.cost - cost_before
        simulated = _cost_of_the_rest(without) - upfront - _cost_of_the_rest(self.conversation.fork())
        self.predictions.append(Prediction(move.name, advice.prices.saving(move) or 0, simulated))
        return move

    def _reset(self, move: Move, at: float) -> None:
        if move is COMPACT:
            self._compact(at, manual=True)
        elif move is TRIM:
            before = self.conversation.context
            self.conversation.trim()
            kept = self.conversation.context - self.conversation.trace.startup
            self._session.apply(Entry(events.Boundary(True, before, kept, 0), at, f"trim {at}"))
        else:
            self.conversation.hand_off()
            self._session = self._new_session()

    def _compact(self, at: float, manual: bool) -> None:
        before = self.conversation.context
        name = f"compaction {at}"
        bill = self.conversation.compact(at, adds_user_words=manual)
        summary_chars = round(priors.summary(before) * self.conversation.chars_per_token)
        self._session.apply(Entry(events.CallBilled(name, "compact", self._usage(bill)), at))
        self._session.apply(Entry(events.Boundary(manual, before, None, 0), at, name))
        self._session.apply(Entry(events.Summary("summary", summary_chars, partial=False), at, f"{name} summary"))

    def _contents(self) -> Contents:
        """Contents from which the engine works out the same trim as the simulated conversation would get."""
        choice = self.conversation.trim_choice()
        request = len(self._session.meter.requests)
        contents = Contents()
        if choice.moved_tokens:
            call = ToolCall("old output", "read", "Read", 0)
            contents.kept(Item("tool results", "old output", choice.moved_tokens + STUB_TOKENS, request, call))
        contents.kept(Item("replies", THINKING, choice.thinking_tokens, request))
        rest = self.conversation.context - self.conversation.trace.startup - choice.removed_tokens - STUB_TOKENS
        contents.kept(Item("other", "the rest", max(rest, NEWEST_TOKENS), request))
        return contents

    def _new_session(self) -> Session:
        session = Session(Path("simulated.jsonl"), self._setup.price_table)
        session.apply(Entry(events.SessionLabel("identity", f"{self.conversation.model}[1m]")))
        return session

    def _usage(self, tokens: Tokens) -> Usage:
        return Usage(self.conversation.model, tokens)


def _cost_of_the_rest(conversation: Conversation) -> float:
    steps = conversation.trace.steps[conversation.requests :]
    return Replay(conversation, defaultdict(float)).play(steps).cost
