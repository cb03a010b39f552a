"""Compares the brief with the client's own summary at each real compaction: python -m scripts.briefs FOLDER

docs/benchmarks.md gives the method.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from msgspec import Struct, field

from advisor import words
from advisor.brief.audit import coverage
from advisor.brief.compose import compose
from advisor.config import Setup
from advisor.session import commands
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.tail import Tail
from scripts import corpus

_REQUESTS_AFTER = 30
_PARAPHRASE = 0.6
# Kept apart from the brief's own cues, and narrower, so that the brief does not set its own exam.
_CONSTRAINT = re.compile(r"(?i)\b(?:never|always|must|do not|don't|make sure|should not|shouldn't)\b")
_TYPED = 2_000  # characters; a longer prompt is mostly pasted


class Used(Struct):
    files: set[str] = field(default_factory=set)
    commands: set[str] = field(default_factory=set)

    def add(self, call: events.Call, home: str) -> None:
        if call.kind in ("read", "edit") and call.target:
            self.files.add(words.relative(call.target, home))
        elif call.kind == "run":
            self.commands.add(_plain(commands.headline(call.target)))


class Trial(Struct):
    name: str
    at: float | None
    brief: str
    before: Used
    constraints: set[str]
    summary: str = ""
    after: Used = field(default_factory=Used)
    responses: set[str] = field(default_factory=set)


def trials(path: Path, setup: Setup) -> list[Trial]:
    """Each brief is written before its boundary is read, so it cannot see that summary."""
    session, used = Session(path, setup.prices), Used()
    found: list[Trial] = []
    constraints: set[str] = set()
    for entry in Tail(path).read():
        match event := entry.event:
            case events.Boundary() if session.meter.requests:
                budget = round(setup.config.brief.budget_tokens * session.meter.chars_per_token)
                brief, before = compose(session, session.work.turns, budget), Used({*used.files}, {*used.commands})
                found.append(Trial(f"{path.stem}-{len(found) + 1}", entry.at, brief, before, {*constraints}))
            case events.Summary(partial=False) if found and not found[-1].summary:
                found[-1].summary = event.text
            case events.Prompt() if event.chars < _TYPED:
                constraints.update(_constraints(event.text))
            case events.Response(aside=False):
                if found:
                    found[-1].responses.add(event.id)
                for call in event.calls:
                    used.add(call, session.home)
                    if found and len(found[-1].responses) <= _REQUESTS_AFTER:
                        found[-1].after.add(call, session.home)
        session.apply(entry)
    return [trial for trial in found if trial.summary]


def _constraints(prompt: str) -> Iterator[str]:
    for sentence in map(_plain, re.split(r"(?<=[.!?])\s+|\n", prompt)):
        if _CONSTRAINT.search(sentence) and sentence.count(" ") >= 3 and not sentence.endswith("?"):
            yield sentence.lstrip("-*• ")


def _plain(text: str) -> str:
    return " ".join(text.replace("⏎", " ").split())


def _files(trial: Trial) -> set[str]:
    return trial.before.files & trial.after.files


def _commands(trial: Trial) -> set[str]:
    return trial.before.commands & trial.after.commands


def _verbatim(item: str, text: str) -> bool:
    return item in _plain(text)


# By name: the items of a trial, and whether a text keeps one.
MEASURES: dict[str, tuple[Callable[[Trial], set[str]], Callable[[str, str], bool]]] = {
    "Files used again, by name": (_files, lambda path, text: words.file_name(path) in text),
    "Files used again, by path": (_files, _verbatim),
    "Commands used again, whole": (_commands, _verbatim),
    "Commands used again, first three words": (_commands, lambda run, text: _verbatim(" ".join(run.split()[:3]), text)),
    "Constraints, word for word": (lambda trial: trial.constraints, _verbatim),
    "Constraints, or a paraphrase": (lambda trial: trial.constraints, lambda *pair: coverage(*pair) >= _PARAPHRASE),
}


def scores(found: list[Trial]) -> Iterator[tuple[str, int, int, int]]:
    """Each measure's items, and how many the brief and the summary keep."""
    for name, (items_of, keeps) in MEASURES.items():
        pairs = [(item, trial) for trial in found for item in items_of(trial)]
        by_brief = sum(keeps(item, trial.brief) for item, trial in pairs)
        yield name, len(pairs), by_brief, sum(keeps(item, trial.summary) for item, trial in pairs)


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="also write each brief there, to read")
    arguments, setup = parser.parse_args(), Setup()
    # A fork repeats its parent's compactions.
    unique = {
        (each.at, each.summary): each for path in corpus.sessions(arguments.folder) for each in trials(path, setup)
    }
    found = list(unique.values())
    if not found:
        raise SystemExit(f"No compaction with a summary under {arguments.folder}")
    print(f"{words.count(len(found), 'compaction')}.\n")
    lengths = (f"{median(len(getattr(each, text)) for each in found):,.0f}" for text in ("brief", "summary"))
    corpus.print_table(("Kept", "Of", "Brief", "Summary"), [*scores(found), ("Median characters", "", *lengths)])
    for each in found if arguments.keep else ():
        arguments.keep.mkdir(parents=True, exist_ok=True)
        (arguments.keep / f"{each.name}.md").write_text(each.brief, encoding="utf-8")


if __name__ == "__main__":
    main()
