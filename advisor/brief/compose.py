"""The handoff brief, written from the transcript with no model call."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from advisor import words
from advisor.brief import episodes
from advisor.brief.episodes import Episode
from advisor.brief.facts import Facts
from advisor.brief.layout import FOOTER_ROOM, Section, fit
from advisor.secrets import mask
from advisor.session.session import Session
from advisor.session.work import Turn

EARLIER = "Earlier episodes"
_MOST_EPISODES = 60
_CARRIED = ("primary request and intent", "pending tasks", "current work", "optional next step", "errors and fixes")


def compose(session: Session, turns: Sequence[Turn], budget: int) -> str:
    """`budget` is in characters."""
    facts, told = Facts(turns, session.home), episodes.split(turns)
    brief = _laid_out(session, facts, told, budget, 0)
    spare = budget - len(brief) - FOOTER_ROOM
    # A request cut in the middle is the worst loss, so room that is left over goes to that.
    return _laid_out(session, facts, told, budget, spare) if spare > 0 and "[…]" in brief else brief


def _laid_out(session: Session, facts: Facts, told: list[Episode], budget: int, spare: int) -> str:
    request = mask(told[-1][0].prompt) if told else ""
    width = budget // 7
    assured = width // 8  # the least that `nearly_raw` gives a request
    for_request = 0 if request == facts.goal else min(spare, max(0, len(request) - assured))
    latest = episodes.nearly_raw(told[-1], width, for_request) if told else []
    if request and request == facts.goal:
        latest[0] = "User: (the goal, above)"
    goal = words.clip_middle(facts.goal, budget // 12 + spare - for_request)
    shown = "\n".join([goal, *latest])
    demands = [(sentence, weight) for sentence, weight in facts.demands if sentence not in shown]
    firmly = (sentence for sentence, weight in demands if weight > 1)
    earlier = [episodes.condensed(each) for each in reversed(told[-_MOST_EPISODES:-1])]
    order = [
        Section("Goal (the first request)", [goal], 0.1, "goal", bullet=""),
        Section("From the last compaction summary", _from_summary(facts, budget), 0.06, "parts of the summary"),
        firm := Section("The user's constraints and choices, word for word", firmly, 0.16, "constraints"),
        Section("The user's preferences, word for word", (s for s, w in demands if w == 1), 0.02, "preferences"),
        Section("Approved plan", _plan(facts, budget), 0.1, "plan", bullet=""),
        Section(
            "Decisions and findings", islice((d for d in facts.decisions() if d not in shown), 10), 0.05, "decisions"
        ),
        Section(EARLIER, earlier, 0.12, "earlier episodes", oldest_first=True),
        changed := Section("Files changed", facts.changed, 0.2, "changed files"),
        read := Section("Files read", facts.only_read, 0.12, "files read"),
        checks := Section("Verified, and not", _verification(facts), 0.08, "checks"),
        Section("Other commands used", _other_commands(facts), 0.05, "commands"),
        Section("Dead ends to avoid", islice(facts.dead_ends(), 5), 0.04, "dead ends"),
        failure := Section("Last failing command", _failure(facts, budget), 0.12, "failure", bullet=""),
        tasks := Section("Open tasks", (f"{mask(t.title)} ({t.status})" for t in facts.open_tasks), 0.1, "open tasks"),
        raw := Section("Latest episode", reversed(latest), 0.25, "messages", bullet="", oldest_first=True),
        step := Section("Next step", [_next_step(facts, told, session.meter.busy)], 0.2, "next step", bullet=""),
    ]
    first = [order[0], step, firm, changed, tasks, failure, raw, read, checks]
    unread = len(told) > _MOST_EPISODES or session.work.forgotten or session.partial
    by_need = first + [section for section in order if section not in first]
    return fit(_head(session, budget), order, by_need, budget, "older turns" if unread else "")


def _head(session: Session, budget: int) -> str:
    branch = f", branch {session.place.branch}" if session.place.branch not in ("", "HEAD") else ""
    title = words.clip(session.given_title, 80)
    where = f" Paths are relative to {session.home}{branch}." if session.home else ""
    head = f"# Handoff{': ' + title if title else ''}\nFrom session {session.id}.{where}"
    return words.clip(head, budget // 4) + "\n"


def _from_summary(facts: Facts, budget: int) -> Iterator[str]:
    if not facts.summary:
        return
    parts = episodes.summary_parts(facts.summary)
    # Once work has gone on, the summary's account of where things stood is out of date.
    moved_on = sum(bool(turn.prompt) for turn in facts.turns[_summary_index(facts) :]) > 2
    wanted = [name for name in (_CARRIED[:1] if moved_on else _CARRIED) if parts.get(name)]
    yield from (f"{name.capitalize()}: {words.clip(parts[name], budget // 18)}" for name in wanted)
    if not wanted:
        yield words.clip_middle(" ".join(mask(facts.summary).split()), budget // 8)


def _summary_index(facts: Facts) -> int:
    return max(index for index, turn in enumerate(facts.turns) if turn.summary)


def _plan(facts: Facts, budget: int) -> list[str]:
    plan = next((turn.plan for turn in reversed(facts.turns[-8:]) if turn.plan), "")
    return [words.clip(" ".join(mask(plan).replace("#", "").split()), budget // 11)]


def _verification(facts: Facts) -> Iterator[str]:
    checks = facts.latest_checks
    checked = max((run.step for run in checks), default=0)
    unchecked = [
        facts.path(path) for turn in reversed(facts.turns) for path, step in turn.edited.items() if step > checked
    ]
    if unchecked:
        files = words.some(list(dict.fromkeys(unchecked)))
        yield f"Not verified: no test, build or lint ran after the last edit to {files}."
    for run in checks:
        # A pipe hides the exit status, so "passed" would claim too much.
        outcome = "failed" if run.error else "showed no failure (piped)" if "| " in run.command else "passed"
        stale = ", before later edits" if run.step < facts.last_edit_step else ""
        yield f"`{facts.command(run)}` {outcome}{stale}"


def _other_commands(facts: Facts) -> Iterator[str]:
    """Those that shipped work, then those that were run in more than one turn, then the latest."""
    for turn in reversed(facts.turns):
        if turn.pull_request:
            yield f"Pull request: {turn.pull_request}"
            break
    turns_used = Counter(command for turn in facts.turns for command in turn.runs)
    listed = facts.latest_checks
    rest = [run for run in facts.runs[:200] if not run.error and run not in listed and len(run.command) <= 160]
    for run in sorted(rest, key=lambda run: -turns_used[run.command])[:25]:
        yield f"`{facts.command(run)}`"


def _failure(facts: Facts, budget: int) -> list[str]:
    run = facts.last_failure
    if run is None:
        return []
    is_open = facts.open_failure is not None
    error = words.clip_middle(mask(run.error or "").strip(), budget // (14 if is_open else 45)).replace("```", "'''")
    note = "" if is_open else " (work went on afterwards, so it may be resolved)"
    return [f"`{facts.command(run, budget // 25)}`{note}\n```\n{error}\n```"]


def _next_step(facts: Facts, told: list[Episode], busy: bool) -> str:
    if not told:
        return "Go on from the summary above." if facts.summary else "Nothing has been asked yet."
    last, steps = told[-1][-1], []
    if last.interrupted:
        steps.append("The user interrupted the latest request: ask before resuming it.")
    elif busy or not last.reply:
        steps.append("The latest request was still being worked on: finish it.")
    elif "?" in last.reply[-200:]:
        steps.append("The last reply asks the user a question: wait for the answer.")
    if failure := facts.open_failure:
        steps.append(f"Resolve the failure of `{facts.command(failure, 80)}`.")
    if tasks := facts.open_tasks:
        task = next((each for each in tasks if each.status == "in_progress"), tasks[0])
        steps.append(f"Next task: {words.clip(mask(task.title), 120)}")
    return " ".join(steps) or "The latest request was answered. Wait for the user's next one."
