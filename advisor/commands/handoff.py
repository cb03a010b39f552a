"""Write a brief for a fresh session, from the transcript. It costs no tokens unless you ask for --polish."""

import argparse
import time
from pathlib import Path

from msgspec.structs import replace

from advisor import config, storage, words
from advisor.advice import surroundings
from advisor.advice.quote import quote
from advisor.brief import armed, by_claude
from advisor.brief.model import NoAnswer
from advisor.brief.polish import polish
from advisor.commands import options
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.hooks import entries
from advisor.pricing.position import Hints
from advisor.session import reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_transcript(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it here (default: standard output)")
    parser.add_argument("--force", action="store_true", help="overwrite FILE without asking")
    parser.add_argument("--arm", action="store_true", help="give it to the session after this project's next /clear")
    parser.add_argument("--disarm", action="store_true", help="withdraw this project's armed brief, and write none")
    parser.add_argument(
        "--budget", type=options.whole(*config.BRIEF_BUDGETS), metavar="TOKENS", help="its size (default: 3000)"
    )
    author = parser.add_mutually_exclusive_group()
    author.add_argument(
        "--polish", action="store_true", help="have a model rewrite older episodes; asks before it spends"
    )
    author.add_argument("--prompt", action="store_true", help="print a prompt that has Claude write it, and the price")
    options.add_consent(parser)


def run(arguments: argparse.Namespace) -> int:
    setup, path, now = _setup(arguments.budget), options.transcript(arguments.transcript), time.time()
    if arguments.disarm:
        print("The brief is withdrawn." if armed.take(path, now) else "No brief was armed.")
        return 0
    read = reader.read(path, setup.prices)
    around = surroundings.gather(read.session, now, setup.prices)
    quoted = quote(read.session, now, setup, around, Hints())
    position, budget = quoted.pricer.position, setup.config.brief.budget_tokens
    options.warn(setup.problem, *read.problems)
    if arguments.prompt:
        print(by_claude.PROMPT)
        options.warn(by_claude.offer(position, quoted.moves["continue"], budget))
        return 0
    brief = quoted.brief
    if arguments.polish:
        room = round(budget * setup.prices.chars_per_token(position.snapshot.model))
        brief = _polished(brief, setup, room, arguments.yes)
    if arguments.output:
        _save(brief, arguments.output, path, arguments.force)
    if arguments.arm:
        armed.arm(path, brief, now)
        print(f'Armed the brief of "{read.session.title or path.stem}".')
        if entries.is_hooked(around.settings, "SessionStart"):
            print("Type /clear in Claude Code to start from it.")
        else:
            options.warn("No hook is installed to deliver it, so do not /clear yet. Run `session-advisor install`.")
    elif not arguments.output:
        print(brief, end="")
    return 0


def _setup(budget: int | None) -> Setup:
    setup = config.load()
    if budget is None:
        return setup
    return replace(setup, config=replace(setup.config, brief=replace(setup.config.brief, budget_tokens=budget)))


def _polished(brief: str, setup: Setup, room: int, agreed: bool) -> str:
    try:
        brief, restored = polish(brief, options.model(setup, agreed), room)
    except NoAnswer as error:
        options.warn(f"Not polished, so the local brief stands: {error}.")
        return brief
    if restored:
        options.warn(f"The rewrite dropped {words.count(len(restored), 'exact item')}, now restored.")
    return brief


def _save(brief: str, file: Path, transcript: Path, force: bool) -> None:
    target = file.expanduser().resolve()
    if not target.parent.is_dir():
        raise AdvisorError(f"{file.parent}: no such folder")
    if target.exists():
        if not target.is_file() or target.samefile(transcript):
            raise AdvisorError(f"{file} is {'the transcript itself' if target.is_file() else 'no regular file'}")
        if not (force or options.confirm(f"Overwrite {file}?")):
            raise AdvisorError(f"{file} exists, and was left alone. --force overwrites it.")
    storage.write(target, brief.encode())
    options.warn(f"Wrote {file}")
