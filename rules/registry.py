"""Every rule, by name. To add one, write its file and list it here."""

import sys
from collections.abc import Callable

from msgspec.structs import replace

from advisor.errors import describe
from advisor.rules import (
    auto_compact_near,
    auto_compact_stuck,
    cache_expiring,
    cache_miss,
    cold_compact,
    compact_dropped,
    compact_pays,
    context_large,
    dead_end,
    delegate_research,
    handoff_pays,
    heavy_format,
    heavy_start,
    longer_ttl_pays,
    lost_on_compact,
    memory_edited,
    plan_limit,
    repeated_call,
    stale_context,
    task_finished,
    trim_pays,
    ttl_dropped,
)
from advisor.rules.contract import Finding, RuleContext
from advisor.words import problem

RULES: dict[str, Callable[[RuleContext], Finding | None]] = {
    cache_expiring.NAME: cache_expiring.check,
    "cold-compact": cold_compact.check,
    "trim-pays": trim_pays.check,
    "compact-pays": compact_pays.check,
    "auto-compact-near": auto_compact_near.check,
    "auto-compact-stuck": auto_compact_stuck.check,
    "context-large": context_large.check,
    "dead-end": dead_end.check,
    "task-finished": task_finished.check,
    "handoff-pays": handoff_pays.check,
    "plan-limit": plan_limit.check,
    repeated_call.NAME: repeated_call.check,
    "ttl-dropped": ttl_dropped.check,
    "longer-ttl-pays": longer_ttl_pays.check,
    "cache-miss": cache_miss.check,
    "stale-context": stale_context.check,
    "delegate-research": delegate_research.check,
    "heavy-start": heavy_start.check,
    "heavy-format": heavy_format.check,
    "lost-on-compact": lost_on_compact.check,
    "compact-dropped": compact_dropped.check,
    "memory-edited": memory_edited.check,
}


def check_all(context: RuleContext) -> tuple[list[Finding], list[str]]:
    """The findings, and a line for each rule that failed or is misnamed in the config."""
    disabled = context.advice.disabled
    findings = []
    problems = [problem(f"disabled_rules names no rule: {name}") for name in sorted(disabled - RULES.keys())]
    for name, check in RULES.items():
        if name in disabled:
            continue
        try:
            finding = check(context)
            if finding:
                findings.append(replace(finding, rule=name))
        except Exception as error:  # One broken rule must not silence the other rules.
            problems.append(problem(f"Rule {name} failed: {describe(error)}"))
    return findings, problems


def documentation(name: str) -> list[str]:
    """The paragraphs of the rule's docstring: what it finds, its evidence, what to do, and when it is wrong."""
    module = sys.modules[RULES[name].__module__]
    paragraphs = (module.__doc__ or "").split("\n\n")
    return [" ".join(paragraph.split()) for paragraph in paragraphs]
