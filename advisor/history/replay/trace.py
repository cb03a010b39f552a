"""A real session reduced to its work: when each request came, and what it added to the context."""

from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor.history.additions import Additions
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable, is_claude
from advisor.session.session import Session
from advisor.trim import trim_choice
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_RESET_SHARE = 0.8  # A context that shrinks below this share of its size was cut short, as by a rewind.


class Step(Struct, gc=False, array_like=True):
    """One request of the main conversation. Sizes are in tokens."""

    at: float
    growth: int  # What was added since the request before: that request's reply, tool results and prompts.
    output: int
    prompted: bool = False  # A typed prompt led to this request.
    after_idle: bool = False  # The turn before had ended.
    can_ping: bool = True  # False if the pause before this request held an exit or an interruption.
    movable: int = 0  # The part of the growth that a trim could move to files.
    stubs: int = 0  # The number of stubs that such a trim would leave.
    thinking: int = 0
    typed_chars: int = 0
    model: str = ""
    fast: bool = False
    region: str = ""
    ttl: int = FIVE_MINUTES
    reset: Literal["summary", "trim", "rewind"] | None = None  # What had really shrunk the context.
    reset_was_automatic: bool = False
    missed: bool = False  # The real request lost the cache before its expiry.
    id: str = ""
    size: int = 0  # The context that the real request had.


class Trace(Struct):
    startup: int
    steps: list[Step]
    release: tuple[int, ...] = ()
    has_long_window: bool = False  # The session ran with a model's 1M-token variant.
    cold_read: int = 0  # The tokens that really stayed cached through an expiry.
    inherited: int = 0  # The tokens of earlier work that are in the context before the first step.
    inherited_at: float | None = None  # When that earlier work was last cached.


def of_session(session: Session, additions: Sequence[Additions]) -> Trace:
    """A trace with one step for each dated request. `additions` has an entry for each request.

    A session that never used the cache gets no steps, because the simulated cache says nothing about it.
    """
    meter = session.meter
    requests = meter.requests
    learned = meter.learner.learned
    dated = [(index, each) for index, each in enumerate(requests) if each.start is not None]
    if not any(request.usage.tokens.cached for _, request in dated):
        return Trace(0, [])
    sizes = [request.usage.tokens.context for _, request in dated]
    startup = learned.startup or min(priors.STARTUP, sizes[0])
    usual_growth = _usual_growth(sizes)
    compaction_before = {each.index: each for each in meter.compactions.all}
    misses = {each.index for each in meter.misses.rebuilds if each.is_miss}

    steps = []
    previous_size = min(startup, sizes[0])
    ttl = ONE_HOUR if any(each.usage.tokens.write_1h for each in requests[:3]) else FIVE_MINUTES
    for (index, request), size in zip(dated, sizes, strict=True):
        usage = request.usage
        if usage.tokens.write_5m:
            ttl = FIVE_MINUTES
        elif usage.tokens.write_1h:
            ttl = ONE_HOUR
        step = Step(
            at=request.start or 0,
            growth=size - previous_size,
            output=usage.tokens.output,
            prompted=request.opens_turn,
            after_idle=request.after_idle,
            model=usage.model,
            fast=usage.fast,
            region=usage.region,
            ttl=ttl,
            missed=index in misses,
            id=request.id,
            size=size,
        )
        if size < previous_size:
            step.growth = usual_growth  # Where the real context shrank, the request's own growth is unknown.
            compaction = compaction_before.get(index)
            step.reset_was_automatic = compaction is not None and not compaction.manual
            if compaction and compaction.has_summary:
                step.reset = "summary"
            elif compaction:
                step.reset = "trim"
            elif size < _RESET_SHARE * previous_size:
                step.reset = "rewind"
        _add_contents(step, additions[index])
        steps.append(step)
        previous_size = size
    return Trace(startup, steps, session.place.release, meter.extended, learned.cold_read or 0)


def can_be_priced(trace: Trace, price_table: PriceTable) -> bool:
    """Whether every request went to a Claude model that has a price. Other vendors' caches follow other rules."""
    models = {step.model for step in trace.steps}
    return all(is_claude(model) and price_table.tariff(model) for model in models)


def only(trace: Trace, ids: Container[str]) -> Trace:
    """The trace with just these requests. The first of them inherits the earlier ones' context and cache."""
    steps = [step for step in trace.steps if step.id in ids]
    if not steps or steps[0] is trace.steps[0]:
        return replace(trace, steps=steps)
    first = steps[0]
    before = trace.steps[trace.steps.index(first) - 1]
    inherited = max(0, first.size - first.growth - trace.startup)
    return replace(trace, steps=steps, inherited=inherited, inherited_at=before.at)


def _usual_growth(sizes: list[int]) -> int:
    changes = sorted(after - before for before, after in pairwise(sizes) if after >= before)
    if not changes:
        return 0
    return changes[len(changes) // 2]


def _add_contents(step: Step, source: Additions) -> None:
    step.can_ping = source.can_ping
    step.typed_chars = source.typed_chars
    step.thinking = min(source.thinking, step.growth)
    step.movable = min(source.movable, step.growth - step.thinking)
    step.stubs = min(source.stubs, step.movable // trim_choice.STUB_TOKENS)
