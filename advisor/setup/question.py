"""What `install` tells the user before they agree."""

from pathlib import Path

from advisor import words
from advisor.claude import settings
from advisor.config import Setup
from advisor.history.tune.verdict import Proposal
from advisor.pricing.context_limits import RESERVE, parse_window
from advisor.setup.obstacles import Obstacle

CHOICES = (
    "1  Automatic, in every project",
    "2  Advice only: it shows prices and asks, and does nothing by itself",
    "3  Nothing",
    "d  First show the changes to your settings",
)
AUTOMATIC_IS_ON = "Automatic savings are on. Run `session-advisor` beside Claude Code to watch them."
ADVICE_IS_ON = "Advice is on. Type /advise in Claude Code, or run `session-advisor` beside it."
ASK_WHEN_COLD = "Should it ask before sending a prompt to which a cold cache adds much (by default, over $1)?"
NEXT = "`session-advisor install`, with no flag, shows what automatic savings would do for you."
NEXT_WITHOUT_PLUGIN = "`session-advisor tune` shows which of Claude Code's own settings would have cost you less."


def about_automatic(proposal: Proposal, setup: Setup) -> list[str]:
    """The paragraphs before the question. An empty one is a blank line."""
    return [
        _saving(proposal),
        "",
        "By itself, it will:",
        *(f"-  {action}" for action in _actions(proposal, setup)),
        "",
        f"{_spending(proposal, setup)} We could not try this against the live API, so a mode that does not help stops "
        "itself and says why. `/advise off` pauses it in a session, and `session-advisor uninstall` restores your "
        "settings.",
    ]


def about_hooks(adds_status_line: bool) -> str:
    text = (
        "This adds hooks to Claude Code's settings. They stop a /compact once when the cache has gone cold, and tell "
        "you what it would cost. They call no model, and send nothing anywhere. Your settings are backed up first, and "
        "`session-advisor uninstall` takes all of it out again."
    )
    if adds_status_line:
        text += " It also adds a status line, which passes on Claude Code's own figures. Yours goes on showing."
    return text


def about_plugin(folder: Path) -> str:
    return (
        f"The plugin is copied to {folder}.\n"
        "It adds /advise, and lets one key trim, compact, hand off, clear or rewind.\n"
        "It spends nothing unless you tell it to."
    )


def about_obstacle(obstacle: Obstacle) -> str:
    return (
        f"Claude Code will not run the plugin, because {obstacle.cause}. {obstacle.remedy} "
        "Until then nothing can be automatic, so this sets up the hooks instead."
    )


def _saving(proposal: Proposal) -> str:
    billing = {"plan": " for a plan", "api": " for an API key", None: ""}[proposal.billing]
    usual = f"so this is the usual automatic set-up{billing}."
    if not proposal.sessions:
        return f"There is no history to replay yet, {usual}"
    history = f"your history ({words.count(proposal.sessions, 'session')} over {words.count(proposal.days, 'day')})"
    if not (proposal.is_from_history and proposal.usd_before and proposal.usd_after):
        return f"Nothing can be told yet from {history}, {usual}"
    if not proposal.changes.parts:
        return f"Replayed on {history}, no further change to your set-up is worth making."
    saving = proposal.usd_before - proposal.usd_after
    result = f"{'saved' if saving >= 0 else 'lost'} about {words.usd(abs(saving))}"
    text = f"Replayed on {history}, the automatic set-up would have {result}"
    text += f" ({abs(saving) / proposal.usd_before:.0%}), after its own costs."
    if proposal.billing == "plan":
        text += " On a plan, that is usage and not money."
    if extra := proposal.extra_summaries:
        times = words.count(abs(extra), "more time" if extra > 0 else "fewer time")
        text += f" Claude Code would have compacted {times}."
    return text


def _actions(proposal: Proposal, setup: Setup) -> list[str]:
    policy = proposal.policy
    actions = []
    if policy.trims != "off":
        when = "once its cache has expired"
        if policy.trims == "always":
            when += ", in place of a summary, and while Claude works if that removes much and soon pays"
        actions.append(
            f"trim a conversation {when}. All that was said stays, old reasoning goes, and old tool output moves to "
            "files that Claude can read."
        )
    if policy.keeps_warm:
        actions.append("keep an open session's cache warm with small paid requests (pings).")
    if policy.keeps_warm and setup.config.away.compact:
        actions.append("compact before it lets a large cache expire, as your config asks.")
    if proposal.changes.window:
        present = parse_window(settings.load(setup.root, None, {}).get("autoCompactWindow"))
        old = words.tokens(present) if present else "its default"
        new = words.tokens(proposal.changes.window)
        trigger = words.tokens(proposal.changes.window - RESERVE)
        actions.append(f"change Claude Code's auto-compact window from {old} to {new} (it then compacts at {trigger}).")
    if proposal.changes.ttl:
        actions.append(f"set Claude Code's cache to last {words.lifetime(proposal.changes.ttl)}.")
    actions.append("pause Claude until you answer, if it repeats a call with no progress.")
    actions.append("carry subagents over a plan limit's reset, and ask before starting too many.")
    return actions


def _spending(proposal: Proposal, setup: Setup) -> str:
    if not proposal.policy.keeps_warm:
        return "It sends no request of its own."
    cap = words.usd(setup.config.away.daily_cap_usd)
    if setup.config.away.compact:
        return f"Pings and those compactions cost at most {cap} a day in all."
    return f"Pings, its only requests, cost at most {cap} a day."
