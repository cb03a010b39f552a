"""What `tune` found, as text and as JSON."""

import textwrap

from msgspec.structs import asdict

from advisor import text_table, words
from advisor.history.tune import choice
from advisor.history.tune.trials import Option
from advisor.history.tune.turn_budget import TurnBudget
from advisor.history.tune.verdict import Verdict

_WIDTH = 100
_MEANINGS = {
    "window": "Claude Code compacts by itself a little before the context reaches that size.",
    "cache": "How long the cache outlasts a request. The longer lifetime costs more to write.",
    "keep-warm": "The plugin pings the cache through pauses, within the caps of [away] in the config.",
    "trim-cold": "The plugin moves old tool output to files before any request into a cold cache.",
    "trim-always": "It also trims in mid-turn when that pays, and in place of a summary.",
}
_PAYERS = {"api": "for an API key", "plan": "for a plan", None: "when the billing is unknown"}


def as_json(verdict: Verdict) -> dict[str, object]:
    best = verdict.recommended
    budget = verdict.turn_budget
    return {
        "sessions": verdict.sessions,
        "requests": verdict.requests,
        "billing": verdict.billing,
        "read_weight": verdict.read_weight,
        "baseline": _baseline_json(verdict),
        "too_short": verdict.is_too_short,
        "recommended": best.changes.name if best else None,
        "reason": f"{conclusion(verdict)} {_grounds(verdict)}".strip(),
        "options": [_option_json(option, verdict) for option in verdict.options],
        "turn_budget": {name: round(value, 6) for name, value in asdict(budget).items()} if budget else None,
        "problems": verdict.problems,
    }


def as_text(verdict: Verdict) -> str:
    blocks = [_wrapped(f"{conclusion(verdict)} {_grounds(verdict)}")]
    best = verdict.recommended
    if best:
        blocks[0] += f"\n  session-advisor tune --apply {best.changes.name}"
    if best and best.changes.needs_plugin and not verdict.has_plugin:
        blocks.append(_wrapped(_without_the_plugin(verdict)))
    if not verdict.is_too_short:
        blocks += [_wrapped(_basis(verdict)), _table(verdict), _legend()]
    if verdict.turn_budget:
        blocks.append(_budget(verdict.turn_budget))
    overrides = dict.fromkeys(sentence for each in verdict.overrides.values() for sentence in each)
    blocks.append("\n".join(_wrapped(line) for line in [*overrides, *verdict.problems]))
    return "\n\n".join(block for block in blocks if block)


def conclusion(verdict: Verdict) -> str:
    """The recommendation, in the words that the report uses too."""
    best = verdict.recommended
    if best is None:
        return "Keep your present set-up."
    if not verdict.sessions:
        return f"Recommended: {best.changes.name}."
    return f"Recommended: {best.changes.name}. It would have {best.result}."


def currency(verdict: Verdict) -> str:
    if verdict.billing == "plan":
        return f"You seem to be on a plan, so cache reads count for {verdict.read_weight:.0%} of list price."
    if verdict.billing == "api":
        return "You seem to pay by the token, so dollars are at API prices."
    return "Nothing shows whether you are on a plan, so dollars are at API prices."


def _grounds(verdict: Verdict) -> str:
    standard = verdict.standard
    assert standard and verdict.chosen
    name = f"the standard set-up {_PAYERS[verdict.billing]}"
    if standard.changes != verdict.chosen.changes:
        return f"Your sessions speak against {name}, {standard.changes.name or 'which you have'}{_instead(standard)}."
    text = f"That is {name}." if verdict.recommended else f"You have all that can take effect of {name}."
    if not verdict.sessions:
        return f"{text} There is no history to try it on."
    if verdict.is_too_short:
        needed = f"{choice.FEWEST_SESSIONS} sessions and {choice.FEWEST_REQUESTS} requests"
        return f"{text} The history is too short to improve on it: {_size(verdict)}, where it takes {needed}."
    if any(each.saving_usd > verdict.chosen.saving_usd for each in _possible(verdict)):
        return f"{text} Some options show more, but the best replay is a poor guide to the weeks ahead."
    return text


def _instead(standard: Option) -> str:
    return f", which would have {standard.result}" if standard.changes.parts else ""


def _possible(verdict: Verdict) -> list[Option]:
    return [each for each in verdict.options if not verdict.overrides[each.changes.name]]


def _baseline_json(verdict: Verdict) -> dict[str, object] | None:
    if not (verdict.sessions and verdict.chosen):
        return None
    return {
        "window": verdict.present_window,
        "ttl_seconds": verdict.present.ttl,
        "keep_warm": verdict.present.keeps_warm,
        "trim": verdict.present.trims,
        "usd": words.dollars(verdict.chosen.baseline.cost),
        "compactions": verdict.chosen.baseline.summaries,
    }


def _option_json(option: Option, verdict: Verdict) -> dict[str, object]:
    return {
        "name": option.changes.name,
        "saving_share": round(option.saving_share, 6),
        "saving_usd": words.dollars(option.saving_usd),
        "extra_compactions": option.extra_summaries,
        "extra_wait_seconds": option.extra_wait_seconds,
        "extra_trims": option.bill.trims - option.baseline.trims,
        "needs_plugin": option.changes.needs_plugin,
        "overridden_by": verdict.overrides[option.changes.name],
    }


def _without_the_plugin(verdict: Verdict) -> str:
    text = "That needs the plugin, which `session-advisor install --plugin` adds."
    if verdict.is_too_short:
        return text
    plain = choice.best_without_plugin(_possible(verdict))
    if plain is None:
        return f"{text} Without it, nothing is worth changing."
    return f"{text} Without it, the best is {plain.changes.name}, which would have {plain.result}."


def _size(verdict: Verdict) -> str:
    return f"{words.count(verdict.sessions, 'session')} and {words.count(verdict.requests, 'request')}"


def _basis(verdict: Verdict) -> str:
    assert verdict.chosen
    present = verdict.present
    parts = ["no auto-compaction"]
    if verdict.present_window:
        parts = [f"a window of up to {words.tokens(verdict.present_window)}"]
    parts.append(f"the {words.tier(present.ttl)} cache")
    if present.keeps_warm:
        parts.append("keep-warm")
    if present.trims != "off":
        parts.append(f"trim-{present.trims}")
    return (
        f"This is a simulation of {_size(verdict)}, without subagents. Under your present set-up "
        f"({', '.join(parts)}) they cost {words.usd(verdict.chosen.baseline.cost)}. {currency(verdict)} "
        "`billing` in the config overrules that."
    )


def _table(verdict: Verdict) -> str:
    rows = [["", "Option", "Would have", "", "", "Summaries", "Waiting", ""]]
    for option in verdict.options:
        note = ""
        if verdict.overrides[option.changes.name]:
            note = "overridden"
        elif option.changes.needs_plugin and not verdict.has_plugin:
            note = "needs plugin"
        usd = round(option.saving_usd, 2)
        rows.append(
            [
                ">" if option == verdict.recommended else "",
                option.changes.name,
                "saved" if usd >= 0 else "lost",
                f"{abs(option.saving_share):.0%}",
                words.usd(abs(usd)),
                f"{option.extra_summaries:+,}",
                f"{round(option.extra_wait_seconds / 60):+,} min",
                note,
            ]
        )
    return "\n".join(text_table.lines(rows, "<<>>>>><"))


def _legend() -> str:
    return "\n".join(text_table.lines([["", name, meaning] for name, meaning in _MEANINGS.items()], "<<<"))


def _budget(budget: TurnBudget) -> str:
    text = f"A turn budget of ${budget.usd} pauses a turn that has cost that much with its subagents, and asks."
    if budget.turns_asked:
        text += (
            f" It would have asked {words.count(budget.times_asked, 'time')}, in {budget.turns_asked:,} of your "
            f"{budget.turns:,} turns. Those went on to spend {words.usd(budget.usd_past_budget)} more,"
        )
    else:
        text += f" It would never have asked in your {budget.turns:,} turns,"
    text += f" and the dearest cost {words.usd(budget.dearest_turn_usd)} at API prices."
    return f"{_wrapped(text)}\n  session-advisor tune --apply budget-{budget.usd}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
