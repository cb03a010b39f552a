"""Runs traces under a policy. The automatic modes decide by the same functions as they do in a live session."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from advisor.history.replay.conversation import Conversation
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import Bill, Policy, World
from advisor.keep_warm import ping_costs
from advisor.moves.move import Materials
from advisor.moves.move_prices import MovePrices
from advisor.pricing.inputs import IDLE_COMPACTION_AFTER, ExternalFacts, PricingInputs, UserChoices, pricing_inputs
from advisor.session.meter.meter_reading import LearnedSizes, MeterReading, Prefix
from advisor.trim import when_to_trim
from advisor.usage import ONE_HOUR

DAY = 86_400
_SHORTEST_PAUSE = 120  # No cache is near its expiry sooner than this many seconds after a request.

PingsByDay = defaultdict[float, float]  # The dollars spent on pings each day, over all sessions.


def of_session(world: World, policy: Policy, trace: Trace, pings_by_day: PingsByDay) -> Bill:
    return Replay(Conversation(world, policy, trace), pings_by_day).play(trace.steps)


class Replay:
    """Claude Code and the plugin, with a user who makes no moves. A subclass can give the user habits."""

    def __init__(self, conversation: Conversation, pings_by_day: PingsByDay) -> None:
        self.conversation = conversation
        self._policy = conversation.policy
        self._world = conversation.world
        self._pings_by_day = pings_by_day
        self._context_at_check = 0

    def play(self, steps: Iterable[Step]) -> Bill:
        conversation = self.conversation
        for step in steps:
            if conversation.requests:
                if step.can_ping and step.at - conversation.touched >= _SHORTEST_PAUSE:
                    self._wait_for(step)
                conversation.follow_the_user(step)
                if step.prompted:
                    self.before_prompt(step)
                if self._policy.trims != "off":
                    self._trim_if_it_pays(step)
                if conversation.is_full:
                    self._auto_compact(step)
            self.request(step)
        # Nobody knows that a session's last pause will never end, so what is spent in it is wasted.
        self.pause(math.inf, is_mid_turn=False)
        return conversation.bill

    def _wait_for(self, step: Step) -> None:
        compacts_at = self._idle_compaction_before(step)
        self.pause(compacts_at or step.at, is_mid_turn=not step.after_idle)
        if compacts_at and self.conversation.since_reset:
            self.summarise(compacts_at)

    def _idle_compaction_before(self, step: Step) -> float | None:
        """When Claude Code compacts the idle session by itself, if it does so in the pause before this step."""
        conversation = self.conversation
        threshold = conversation.limits.idle_compact_from
        if not (step.after_idle and conversation.last and conversation.ttl == ONE_HOUR):
            return None
        due = conversation.last.at + IDLE_COMPACTION_AFTER
        if threshold is None or conversation.context < threshold or due >= step.at:
            return None
        # The draw depends only on the pause, so that it falls the same way under every policy.
        if random.Random(step.at).random() >= self._world.idle_compaction_chance:
            return None
        return due

    def pause(self, until: float, is_mid_turn: bool) -> None:
        if self._policy.keeps_warm:
            self.keep_warm(until, is_mid_turn)

    def before_prompt(self, step: Step) -> None:
        pass

    def request(self, step: Step) -> None:
        self.conversation.request(step)

    def ping(self, at: float, is_mid_turn: bool) -> None:
        self.conversation.ping(at, is_mid_turn)

    def _auto_compact(self, step: Step) -> None:
        conversation = self.conversation
        may_trim = self._policy.trims == "always" and conversation.since_reset >= when_to_trim.FEWEST_REQUESTS_BETWEEN
        if may_trim and when_to_trim.makes_room(self._prices_before(step)):
            conversation.trim(self._unsent(step))
        else:
            self.summarise(step.at)

    def summarise(self, at: float) -> None:
        self.conversation.compact(at, adds_user_words=self._policy.trims != "off")

    def keep_warm(self, until: float, is_mid_turn: bool) -> None:
        """Pings as the automatic mode does, which is not told when the pause will end."""
        conversation = self.conversation
        away = self._world.setup.config.away
        spent_usd = 0.0
        while conversation.since_reset:
            at = conversation.touched + ping_costs.period(conversation.ttl)
            if at >= until:
                return
            inputs = self._inputs(at, is_mid_turn)
            stakes = ping_costs.stakes(inputs)
            if stakes is None or ping_costs.why_unavailable(inputs):
                return
            left_today_usd = away.daily_cap_usd - self._pings_by_day[at // DAY]
            left_usd = min(away.cap_share * stakes.cold_extra_usd - spent_usd, left_today_usd)
            pings = ping_costs.cover(inputs, left_usd, until=None, is_first=spent_usd == 0).pings
            if not pings:
                return
            # A plan reserves the most that each ping can cost, so afterwards there may be money left for more.
            run_usd = self._ping_several_times(pings, until, is_mid_turn)
            spent_usd += run_usd
            self._pings_by_day[at // DAY] += run_usd

    def _ping_several_times(self, pings: int, until: float, is_mid_turn: bool) -> float:
        """Returns what the pings cost at list prices, which the caps are in."""
        conversation = self.conversation
        usd_before = conversation.bill.list_usd
        for _ in range(pings):
            at = conversation.touched + ping_costs.period(conversation.ttl)
            if at >= until:
                break
            self.ping(at, is_mid_turn)
        return conversation.bill.list_usd - usd_before

    def _trim_if_it_pays(self, step: Step) -> None:
        conversation = self.conversation
        if conversation.limits.is_switched_off or not conversation.since_reset:
            return
        if not conversation.is_warm(step.at) or not conversation.cached:
            least_removed = when_to_trim.LEAST_REMOVED_WHEN_COLD
            pays = when_to_trim.pays_when_cold
        elif self._is_due_a_check(step):
            self._context_at_check = conversation.context
            least_removed = when_to_trim.LEAST_REMOVED_WHEN_WARM
            pays = when_to_trim.pays_when_warm
        else:
            return
        # Pricing is slow, so a trim that is plainly too small is not priced.
        if conversation.context - conversation.trace.startup < least_removed:
            return
        unsent = self._unsent(step)
        if conversation.trim_choice(unsent).removed_tokens >= least_removed and pays(self._prices_before(step)):
            conversation.trim(unsent)

    def _is_due_a_check(self, step: Step) -> bool:
        """The plugin asks in mid-turn only once the context has changed enough since it last asked."""
        if self._policy.trims != "always" or step.prompted or step.after_idle:
            return False
        return abs(self.conversation.context - self._context_at_check) >= when_to_trim.TOKENS_BETWEEN_CHECKS

    def _unsent(self, step: Step) -> int:
        """The tokens that have come in since the last request. A prompt is held back until a trim is done."""
        if step.prompted:
            return 0
        return step.growth - step.thinking

    def _prices_before(self, step: Step) -> MovePrices:
        materials = Materials(trim=self.conversation.trim_choice(self._unsent(step)), has_plugin=True)
        return MovePrices(self._inputs(step.at, is_mid_turn=not step.prompted), materials)

    def _inputs(self, now: float, is_mid_turn: bool) -> PricingInputs:
        """What the product would know of the simulated conversation. Its pace of growth is left to the priors."""
        conversation = self.conversation
        last = conversation.last or conversation.trace.steps[0]
        reading = MeterReading(
            model=conversation.model,
            fast=conversation.fast,
            region=conversation.region,
            prefix=Prefix(conversation.context + last.output, conversation.cached, answered=conversation.newest_input),
            ttl=conversation.ttl,
            touched=conversation.touched,
            last_request=last.at,
            cache_break=None if conversation.cached else "model",
            busy=is_mid_turn,
            requests=conversation.requests,
            since_reset=conversation.since_reset,
            learned=LearnedSizes(startup=conversation.trace.startup, shared=conversation.shared),
        )
        world = self._world
        outside = ExternalFacts(settings=world.settings, has_plugin=True)
        inputs = pricing_inputs(reading, now, world.setup, outside, UserChoices())
        return replace(inputs, limits=conversation.limits, billing=world.billing, read_weight=world.read_weight)
