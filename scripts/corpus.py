"""What the benchmarks share: finding transcripts, replaying them, and printing tables."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.claude.sessions import project_transcripts
from advisor.claude.transcript.events import Entry
from advisor.claude.transcript.tail import Tail
from advisor.config import Setup
from advisor.pricing.inputs import ExternalFacts, UserChoices
from advisor.session.session import Session


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="any folder of transcripts")
    return parser


def parser_with_versions(description: str | None) -> argparse.ArgumentParser:
    def release(text: str) -> tuple[int, ...]:
        return tuple(map(int, text.split(".")))

    parser = parser_for(description)
    parser.add_argument(
        "--from-version", type=release, default=(), metavar="2.1.100", help="only sessions from then on"
    )
    return parser


def sessions(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*.jsonl") if "subagents" not in path.relative_to(folder).parts)
    paths = sorted(path for path in found if project_transcripts.is_session_file(path.name))
    if not paths:
        raise SystemExit(f"No transcripts under {folder}")
    return paths


def walk(path: Path, setup: Setup) -> Iterator[tuple[int, Entry, Session]]:
    """Yields each entry's byte offset, the entry, and the session as it stood before that entry."""
    session = Session(path, setup.price_table)
    tail = Tail(path)
    offset = 0
    for entry in tail.read():
        yield offset, entry, session
        session.apply(entry)
        offset = tail.offset


def advice_at(session: Session, now: float, setup: Setup) -> Advice:
    advice = advise(session, now, setup, ExternalFacts(), UserChoices())
    for problem in advice.problems:
        if problem.startswith("Rule "):
            raise RuntimeError(f"{session.path}: {problem}")
    return advice


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, ready for the docs."""
    for cells in chain([head, ["---"] * len(head)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


def percent(part: float, whole: float, digits: int = 0) -> str:
    if not whole:
        return "n/a"
    return f"{part / whole:.{digits}%}"
