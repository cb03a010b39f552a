"""The cheapest safe plan for each session until the user is back: ping it, trim it on their return, or leave it.

Trimming now and pinging the smaller context is no plan of its own. It writes the same trimmed context as a trim on
return does, and pays for pings on top, even if the user never comes back.
"""

import contextlib
from typing import Literal, get_args

from msgspec import Struct

from advisor import words
from advisor.acting import offer, perform
from advisor.acting.offer import Offer
from advisor.advice import user_choices
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.claude import plugin_heartbeat
from advisor.claude.sessions import find_session, running_sessions
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.keep_warm import ping_policy, run_control, stored_run
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.trim import on_compaction, when_to_trim
from advisor.usage import sum_if_known

Way = Literal["stays warm", "ping", "trim on return", "trim now", "goes cold"]

_WORTH_FORGETTING_USD = 0.05  # a trim drops Claude's old thinking, so it must beat pings by this much


class Plan(Struct, frozen=True, eq=False):
    advice: Advice
    way: Way
    usd: float | None  # the most that it costs, with the first request after the return
    pings: int = 0
    pings_usd: float = 0
    remark: str = ""

    @property
    def unplanned_usd(self) -> float | None:
        """What that first request would cost with no plan."""
        return self.usd if self.way == "stays warm" else self.advice.prices[CONTINUE].usd_cold

    @property
    def label(self) -> str:
        """The size tells apart sessions that have one name."""
        return f"{words.clip(self.advice.session.name, 30)} ({words.tokens(self.advice.inputs.context)})"

    @property
    def text(self) -> str:
        action = {
            "stays warm": "It stays warm by itself",
            "ping": f"Keep it warm with {words.count(self.pings, 'ping')}",
            "trim on return": "Let it go cold, and trim when you return",
            "trim now": "Trim now, and let it go cold",
            "goes cold": "Let it go cold",
        }[self.way]
        return f"{action}: {words.usd(self.usd)}. {self.remark}".strip()


class Absence(Struct, frozen=True, eq=False):
    until: float
    plans: list[Plan]

    @property
    def usd(self) -> float | None:
        return sum_if_known([plan.usd for plan in self.plans])

    @property
    def ways(self) -> str:
        """Each session's way, as one word that an answer can carry."""
        return "".join(str(get_args(Way).index(plan.way)) for plan in self.plans)

    def differs_from(self, accepted_ways: str, accepted_usd: float | None) -> bool:
        return self.ways != accepted_ways or offer.is_dearer(self.usd, accepted_usd)

    @property
    def lines(self) -> list[str]:
        """The total comes first."""
        total = f"Back at {words.clock(self.until)}: about {words.usd(self.usd)}, with your first prompt then"
        unplanned = words.usd(sum_if_known([plan.unplanned_usd for plan in self.plans]))
        if unplanned != words.usd(self.usd):
            total += f", in place of {unplanned}"
        if len(self.plans) == 1:
            return [f"{total}.", f"The plan: {self.plans[0].text}"]
        return [f"{total}.", *(f"{plan.label}: {plan.text}" for plan in self.plans)]


def live_sessions(own: Advice, setup: Setup) -> list[Advice]:
    """This session, and then the others that run in its Claude folder."""
    live = running_sessions.running(setup.root)
    paths = {find_session.of_client(setup.root, client, live) for client in live}
    advices = [own]
    for path in sorted(each for each in paths if each and each.stem != own.session.id):
        with contextlib.suppress(AdvisorError):  # a session that cannot be read is left out, and is not counted
            advices.append(quick_advice(path, own.inputs.now, setup))
    return advices


def plan_for(advices: list[Advice], until: float, setup: Setup) -> Absence:
    """The sessions share one daily cap, and those with most to lose draw on it first."""
    plans = {}
    promised_usd = 0.0
    for advice in sorted(advices, key=lambda each: -(each.prices.cold_extra or 0)):
        plan = plans[advice.session.id] = _cheapest(advice, until, setup, promised_usd)
        promised_usd += plan.pings_usd
    return Absence(until, [plans[advice.session.id] for advice in advices])


def begin(accepted: Absence, setup: Setup, now: float) -> str | Absence:
    """Starts the plans and says so, or gives new plans if these no longer hold. Raises AdvisorError or OSError."""
    latest = [quick_advice(plan.advice.session.path, now, setup) for plan in accepted.plans]
    present = plan_for(latest, accepted.until, setup)
    if present.differs_from(accepted.ways, accepted.usd):
        return present
    return start(present, setup, now)


def start(absence: Absence, setup: Setup, now: float) -> str:
    """The plans must be fresh. One that fails does not stop the others, and its reason is in the result."""
    results = []
    for plan in absence.plans:
        try:
            user_choices.say_away(absence.until, now, plan.advice.session.id)
            result = _start(plan, absence.until, setup)
        except (AdvisorError, OSError) as error:
            if len(absence.plans) == 1:
                raise
            result = f"Failed. {describe(error)}"
        results.append(result if len(absence.plans) == 1 else f"{plan.label}: {result}")
    return " ".join(results)


def cancel(session_id: str, now: float) -> str:
    """Raises OSError."""
    user_choices.say_away(None, now, session_id)
    run_control.send_no_pings(session_id, now)
    return "Stopped keeping warm. This session is not pinged until your next prompt."


def _cheapest(advice: Advice, until: float, setup: Setup, promised_usd: float) -> Plan:
    cache = advice.inputs.cache
    carry_on = advice.prices[CONTINUE]
    if cache.is_warm and cache.expires_at and until < cache.expires_at:
        return Plan(advice, "stays warm", carry_on.usd_warm)

    way, usd = _without_pings(advice)
    if not cache.is_warm:
        return Plan(advice, way, usd)
    try:
        status = run_control.propose(advice, setup, advice.inputs.now, until)
    except AdvisorError as error:
        return Plan(advice, way, usd, remark=str(error))

    cover = ping_policy.needed_cover(status, advice, until)
    pinged_usd = cover.most_usd + (carry_on.usd_warm or 0)
    margin_usd = 0 if way == "goes cold" else _WORTH_FORGETTING_USD
    if usd is not None and usd + margin_usd < pinged_usd:
        return Plan(advice, way, usd)
    if over_cap := ping_policy.cap_passed(status, cover.most_usd, promised_usd):
        return Plan(advice, way, usd, remark=f"Pings would pass {over_cap}.")
    remark = ""
    if usd is not None and words.usd(usd) != words.usd(pinged_usd) and usd < pinged_usd:
        remark = f"A trim would cost {words.usd(usd)}, but drop Claude's old reasoning."
    return Plan(advice, "ping", pinged_usd, cover.pings, cover.most_usd, remark)


def _without_pings(advice: Advice) -> tuple[Way, float | None]:
    prices = advice.prices
    cold_usd = prices[CONTINUE].usd_cold
    trim = prices[TRIM]
    is_listening = plugin_heartbeat.is_listening(advice.session.id, advice.inputs.now)
    if not is_listening or trim.usd_cold is None or not when_to_trim.removes_enough_when_cold(prices):
        return "goes cold", cold_usd
    if on_compaction.can_trim_before_a_request(advice):
        return "trim on return", trim.usd_cold
    if advice.is_working:
        return "goes cold", cold_usd
    return "trim now", trim.usd_cold


def _start(plan: Plan, until: float, setup: Setup) -> str:
    advice = plan.advice
    if plan.way == "ping":
        return run_control.start(advice, setup, until).text
    if plan.way == "trim now":
        result = perform.perform(offer.of(advice, "trim", setup), setup)
        if isinstance(result, Offer):
            raise AdvisorError(result.change)
        return result.text
    earlier = stored_run.load(advice.session.id)
    # A short absence leaves the automatic mode on, in case the user is late. It does replace an earlier plan.
    if plan.way != "stays warm" or (earlier and earlier.is_planned):
        run_control.send_no_pings(advice.session.id, advice.inputs.now, until if plan.way == "trim on return" else None)
    return plan.text
