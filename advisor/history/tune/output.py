"""What `tune` found, as text and as JSON."""

import textwrap

from advisor import text_table, words
from advisor.history.tune import setups
from advisor.history.tune.setups import Option
from advisor.history.tune.verdict import Comparison, Verdict

_WIDTH = 100
_MEANINGS = {
    "window": "Claude Code compacts by itself a little before the context reaches that size.",
    "cache": "How long the cache outlasts a request. The longer lifetime costs more to write.",
    "keep-warm": "The plugin pings the cache through pauses, within the caps of [away] in the config.",
    "trim-cold": "The plugin moves old tool output to files before a prompt into a cold cache.",
    "trim-always": "It also trims in mid-turn when that pays, and in place of a summary.",
}


def as_json(verdict: Verdict) -> dict[str, object]:
    best = verdict.best()
    comparison = verdict.comparison
    return {
        "sessions": verdict.sessions,
        "requests": verdict.requests,
        "billing": comparison.billing if comparison else None,
        "read_weight": comparison.read_weight if comparison else None,
        "baseline": _baseline_json(comparison) if comparison else None,
        "too_short": verdict.is_too_short,
        "recommended": best.changes.name if best else None,
        "reason": _conclusion(verdict),
        "options": [_option_json(option, verdict) for option in verdict.options],
        "problems": verdict.problems,
    }


def as_text(verdict: Verdict) -> str:
    blocks = [_wrapped(_conclusion(verdict))]
    best = verdict.best()
    if best:
        blocks[0] += f"\n  session-advisor tune --apply {best.changes.name}"
    if best and best.changes.needs_plugin and not verdict.has_plugin:
        blocks.append(_without_the_plugin(verdict))
    if verdict.comparison and not verdict.is_too_short:
        blocks += [_wrapped(_basis(verdict, verdict.comparison)), _table(verdict), _legend()]
    overrides = dict.fromkeys(sentence for each in verdict.overrides.values() for sentence in each)
    blocks.append("\n".join(_wrapped(line) for line in [*overrides, *verdict.problems]))
    return "\n\n".join(block for block in blocks if block)


def _baseline_json(comparison: Comparison) -> dict[str, object]:
    return {
        "window": comparison.present_window,
        "ttl_seconds": comparison.present.ttl,
        "keep_warm": comparison.present.keeps_warm,
        "trim": comparison.present.trims,
        "usd": words.dollars(comparison.baseline.cost),
        "compactions": comparison.baseline.summaries,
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


def _conclusion(verdict: Verdict) -> str:
    if verdict.is_too_short:
        return (
            f"The history is too short to tune on: {_size(verdict)}. "
            f"It takes {setups.FEWEST_SESSIONS} sessions and {setups.FEWEST_REQUESTS} requests."
        )
    best = verdict.best()
    if best is None:
        least = f"{setups.LEAST_SAVING_SHARE:.0%}"
        return f"Nothing is worth changing: no option that could take effect would have saved {least}."
    text = f"Recommended: {best.changes.name}. It would have saved {_gain(best)}."
    if any(
        each.saving_share > best.saving_share and not verdict.overrides[each.changes.name] for each in verdict.options
    ):
        text += " The options that save a little more need more summaries or more changes."
    return text


def _without_the_plugin(verdict: Verdict) -> str:
    text = "That needs the plugin, which --apply offers to add."
    plain = verdict.best(may_need_plugin=False)
    if plain is None:
        return _wrapped(f"{text} Without it, nothing is worth changing.")
    return _wrapped(f"{text} Without it, the best is {plain.changes.name}: {_gain(plain)}.")


def _gain(option: Option) -> str:
    extra = option.extra_summaries
    noun = "summary" if abs(extra) == 1 else "summaries"
    summaries = "no extra summary"
    if extra > 0:
        summaries = f"{extra:,} more {noun}"
    elif extra < 0:
        summaries = f"{-extra:,} fewer {noun}"
    return f"about {option.saving_share:.0%} ({words.usd(option.saving_usd)}), with {summaries}"


def _size(verdict: Verdict) -> str:
    return f"{words.count(verdict.sessions, 'session')} and {words.count(verdict.requests, 'request')}"


def _basis(verdict: Verdict, comparison: Comparison) -> str:
    present = comparison.present
    parts = ["no auto-compaction"]
    if comparison.present_window:
        parts = [f"a window of up to {words.tokens(comparison.present_window)}"]
    parts.append(f"the {words.tier(present.ttl)} cache")
    if present.keeps_warm:
        parts.append("keep-warm")
    if present.trims != "off":
        parts.append(f"trim-{present.trims}")

    if comparison.billing == "plan":
        currency = f"You seem to be on a plan, so cache reads count for {comparison.read_weight:.0%} of list price."
    elif comparison.billing == "api":
        currency = "You seem to pay by the token, so dollars are at API prices."
    else:
        currency = "Nothing shows whether you are on a plan, so dollars are at API prices."
    return (
        f"This is a simulation of {_size(verdict)}, without subagents. Under your present set-up "
        f"({', '.join(parts)}) they cost {words.usd(comparison.baseline.cost)}. {currency} "
        "`billing` in the config overrules that."
    )


def _table(verdict: Verdict) -> str:
    best = verdict.best()
    rows = [["", "Option", "Saves", "", "Summaries", "Waiting", ""]]
    for option in verdict.options:
        note = ""
        if verdict.overrides[option.changes.name]:
            note = "overridden"
        elif option.changes.needs_plugin and not verdict.has_plugin:
            note = "needs plugin"
        rows.append(
            [
                ">" if option is best else "",
                option.changes.name,
                f"{round(100 * option.saving_share)}%",
                words.usd(round(option.saving_usd, 2)),
                f"{option.extra_summaries:+,}",
                f"{round(option.extra_wait_seconds / 60):+,} min",
                note,
            ]
        )
    return "\n".join(text_table.lines(rows, "<<>>>><"))


def _legend() -> str:
    return "\n".join(text_table.lines([["", name, meaning] for name, meaning in _MEANINGS.items()], "<<<"))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
