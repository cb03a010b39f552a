"""Write a brief for a fresh session, from the transcript. It costs no tokens unless you ask for --polish."""

import argparse
import time
from pathlib import Path

from msgspec.structs import replace

from advisor import config, words
from advisor.advice import brief_request, external_facts
from advisor.advice.from_files import advice_for
from advisor.brief import delivery
from advisor.brief.compose import Brief
from advisor.brief.model_calls import NoAnswer
from advisor.brief.polish import polish
from advisor.commands import options
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.session import reader
from advisor.session.session import Session
from advisor.setup import obstacles, settings_entries
from advisor.store import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_transcript(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it here (default: standard output)")
    parser.add_argument("--force", action="store_true", help="overwrite FILE without asking")
    parser.add_argument("--arm", action="store_true", help="give it to the session after this project's next /clear")
    parser.add_argument(
        "--disarm", action="store_true", help="withdraw the brief that is waiting for /clear, and write none"
    )
    parser.add_argument(
        "--budget",
        type=options.whole(*config.BRIEF_BUDGETS),
        metavar="TOKENS",
        help="its largest size (default: up to 12000)",
    )
    author = parser.add_mutually_exclusive_group()
    author.add_argument(
        "--polish", action="store_true", help="have a model condense older replies; asks before it spends"
    )
    author.add_argument("--prompt", action="store_true", help="print a prompt that has Claude write it, and the price")
    options.add_consent(parser)


def run(arguments: argparse.Namespace) -> int:
    path = options.transcript(arguments.root, arguments.transcript)
    setup = _with_budget(config.load(arguments.root).for_transcript(path), arguments.budget)
    now = time.time()
    transcript = reader.read(path, setup.price_table)
    if arguments.disarm:
        if delivery.disarm(path, transcript.session.home, now):
            print("The brief is withdrawn.")
        else:
            print("No brief was waiting.")
        return 0

    advice = advice_for(transcript, now, setup)
    options.warn(setup.problem, *transcript.problems)
    if arguments.prompt:
        print(brief_request.PROMPT)
        options.warn(brief_request.offer(advice, setup.config.brief.budget_tokens))
        return 0

    brief = advice.brief.text
    if arguments.polish:
        brief = _polished(advice.brief, setup, arguments.yes)
    if arguments.output:
        _save(brief, arguments.output, path, arguments.force)
    if arguments.arm:
        _arm(brief, path, transcript.session, setup, now)
    elif not arguments.output:
        print(brief, end="")
    return 0


def _arm(brief: str, path: Path, session: Session, setup: Setup, now: float) -> None:
    """Stores the brief for the next /clear, and warns if the installed hooks cannot deliver all of the brief."""
    delivery.arm(path, session.home, brief, now)
    print(f'The brief of "{session.title or path.stem}" is waiting for /clear.')
    in_force = external_facts.gather(session, now, setup, known=()).settings
    by_plugin = obstacles.plugin_can_run(setup.root, in_force)
    if not (by_plugin or settings_entries.is_hooked(in_force, "SessionStart")):
        options.warn("No hook is installed to deliver it, so do not /clear yet. Run `session-advisor install --yes`.")
        return
    if len(brief) > delivery.HOOK_CHARS and not (by_plugin or settings_entries.delivers_parts(in_force)):
        options.warn("Your hooks carry only its newest part. `session-advisor install --yes` brings them up to date.")
    print("Type /clear in Claude Code to start from it.")


def _with_budget(setup: Setup, budget: int | None) -> Setup:
    if budget is None:
        return setup
    brief = replace(setup.config.brief, budget_tokens=budget)
    return replace(setup, config=replace(setup.config, brief=brief))


def _polished(brief: Brief, setup: Setup, agreed: bool) -> str:
    try:
        text, restored = polish(brief, options.model(setup, agreed))
    except NoAnswer as error:
        options.warn(f"Not polished, so the local brief stands: {error}.")
        return brief.text
    if restored:
        options.warn(f"The rewrite dropped {words.count(len(restored), 'exact item')}, now restored.")
    return text


def _save(brief: str, file: Path, transcript: Path, force: bool) -> None:
    target = file.expanduser().resolve()
    if not target.parent.is_dir():
        raise AdvisorError(f"{file.parent}: no such folder")
    if target.exists():
        if not target.is_file():
            raise AdvisorError(f"{file} is no regular file")
        if target.samefile(transcript):
            raise AdvisorError(f"{file} is the transcript itself")
        if not (force or options.confirm(f"Overwrite {file}?")):
            raise AdvisorError(f"{file} exists, and was left alone. --force overwrites it.")
    files.write(target, brief.encode())
    options.warn(f"Wrote {file}")
