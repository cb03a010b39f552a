"""The sentences that explain a recommendation when no rule supplies one."""

from advisor import words
from advisor.advice import activity
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.move_prices import MovePrices
from advisor.moves.trim import TRIM
from advisor.pricing.plan_usage import FullLimit
from advisor.rules.contract import Finding, RuleContext
from advisor.session.rule_facts import SessionFacts

SAID_NOT_NOW = 'You said "not now", so it keeps quiet until more is at stake.'
SAID_NOT_THIS_TIME = 'You said "not now", so it keeps quiet this time.'
# We cannot know whether the user saw the earlier advice, so the text does not say that they turned it down.
STOOD_EARLIER = "It has come up before, so it keeps quiet until more is at stake."
WARNED_EARLIER = "It has come up before, so it keeps quiet now."


def for_acting(context: RuleContext, move: Move, message: str | None, is_held_back: bool) -> str:
    sentences = [_held_up(context), message]
    if move is COMPACT:
        sentences.append(why_no_handoff(context.facts, context.prices))
    # Neither a trim nor a ping disturbs running work, so that work needs no mention beside them.
    if move not in (TRIM, KEEP_WARM) and (move is not CONTINUE or is_held_back):
        sentences.append(_still_running(context))
    return _joined(*sentences)


def for_continuing(context: RuleContext, is_held_back: bool) -> str:
    if context.facts.running and is_held_back:
        return _joined(_waiting(context), _still_running(context), "Other moves can wait for that.")
    return _waiting(context) or _why_continue(context)


def for_a_loop(context: RuleContext, loop: Finding) -> str:
    return _joined(_held_up(context), loop.message, "Interrupt it.")


def for_a_limit(context: RuleContext, limit: FullLimit, best_move: str | None) -> str:
    sentences = ["Until then, every request is refused."]
    if context.facts.awaits_subagent or any(job.kind == "subagent" for job in context.facts.running):
        if context.config.brake.limits and context.outside.plugin.is_listening:
            sentences.append("The brake holds the subagents, and they carry on after the reset.")
        else:
            sentences.append("A subagent fails at its next one.")
    expires_at = context.inputs.cache.expires_at
    if context.inputs.cache.is_warm and expires_at and limit.resets_at and limit.resets_at > expires_at:
        extra = context.prices.cold_extra
        adds = "" if extra is None else f", which adds {words.usd(extra)}"
        sentences.append(f"The cache will have expired by the reset{adds}.")
    return _joined(*sentences, best_move)


def for_pings_under_way(context: RuleContext) -> str:
    return _joined(_held_up(context), _kept_warm(context))


def for_switching_back(context: RuleContext, undo: Finding, best: Move | None) -> str:
    reason = _joined(_held_up(context), undo.message)
    if best is None:
        return reason
    price = context.prices[best].usd
    cost = "" if price is None else f" ({words.usd(price)})"
    return f"{reason} If you meant it, the best move is {best.name}{cost}."


def _joined(*sentences: str | None) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


def _held_up(context: RuleContext) -> str | None:
    """A sentence on what Claude needs from the user, if Claude cannot go on without an answer."""
    wait = activity.wait_of(context.outside)
    if wait and wait.needs_answer:
        return f"{wait.statement}."
    return None


def _kept_warm(context: RuleContext) -> str | None:
    until = context.outside.plugin.kept_warm_until
    if until is None:
        return None
    return f"Pings keep the cache warm until {words.clock(until)}."


def _waiting(context: RuleContext) -> str | None:
    """Says what Claude needs from the user, and what the wait means for the cache."""
    opening = _held_up(context)
    if opening is None:
        return None
    cache = context.inputs.cache
    extra = context.prices.cold_extra
    adds = "" if extra is None else f", which adds {words.usd(extra)}"
    if context.outside.plugin.kept_warm_until:
        return _joined(opening, _kept_warm(context))
    if cache.is_warm and cache.expires_at:
        return f"{opening} Waiting does not refresh the cache: it goes cold at {words.clock(cache.expires_at)}{adds}."
    if cache.lost_history:
        return f"{opening} The cache is cold{adds}."
    return opening


def _still_running(context: RuleContext) -> str | None:
    jobs = context.facts.running
    if not jobs:
        return None
    labels = [job.label for job in jobs]
    state = "Still open" if all(job.is_idle for job in jobs) else "Still running"
    return f"{state}: {words.some(labels, 2)}."


def _why_continue(context: RuleContext) -> str:
    inputs = context.inputs
    prices = context.prices
    if activity.is_mid_turn(inputs, context.outside):
        return _mid_turn(context)
    if inputs.reading.prefix.context is None:
        return "The context is fresh, so there is nothing to remove."
    if inputs.tariff is None:
        return "Nothing calls for another move. This model has no price, so costs were not compared."
    if inputs.cache.lost_history:
        return f"Resuming costs {words.usd(prices[CONTINUE].usd)} once, and no safe move saves enough."

    savings = [saving for saving in map(prices.saving, (TRIM, COMPACT, HANDOFF)) if saving is not None]
    if not savings:
        return "Nothing calls for another move."
    if max(savings) > 0:
        return "No saving is yet sure enough to be worth the detail lost."
    break_even = prices.break_even(COMPACT)
    if break_even:
        return f"Compacting would take {words.count(break_even, 'request')} to repay itself."
    return "The context is too small to be worth shrinking."


def _mid_turn(context: RuleContext) -> str:
    if activity.activity_of(context.outside) == "idle":
        return "Claude Code is idle, but the last turn has no reply yet. Other moves can wait for one."
    if activity.wait_of(context.outside):
        return "Claude has not finished its turn. Other moves can wait until it does."
    if context.inputs.cache.lost_history:
        return "The cache is cold, so its next request writes it again. Other moves can wait until it finishes."
    if context.facts.awaits_subagent:
        return "A subagent's requests do not refresh this cache. Other moves can wait until Claude finishes."
    return "Each of its requests keeps the cache warm. Other moves can wait until it finishes."


def why_no_handoff(facts: SessionFacts, prices: MovePrices) -> str | None:
    """Why a compaction leads although the cache is cold. None unless it is cold."""
    if not prices.inputs.cache.lost_history:
        return None
    if prices[HANDOFF].unavailable:
        return f"No handoff is possible. {prices[HANDOFF].unavailable}"
    if facts.running:
        return "A handoff would end the agents or commands that are still open."
    if facts.ending != "finished":
        return "The last turn did not finish, and a handoff would lose the tool output that it was working from."
    extra_saving = prices.saving(HANDOFF, over=COMPACT)
    if extra_saving is None or extra_saving < 0.005:
        return "A handoff keeps less, and is not known to save more."
    return f"A handoff costs {words.usd(prices[HANDOFF].usd)}, but a summary keeps more of the work."


def for_trim_over_compaction(context: RuleContext) -> str:
    trim = words.usd(context.prices[TRIM].usd)
    if context.occasion == "auto-compact":
        return f"Auto-compact is near. A trim makes enough room for {trim}, with no summary."
    return f"A trim makes enough room for {trim}, against {words.usd(context.prices[COMPACT].usd)} to compact cold."
