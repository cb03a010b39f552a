"""List what the last compaction dropped, and give a reminder that restores it."""

import argparse

from advisor import config, words
from advisor.brief.audit import Audit, audit
from advisor.brief.audit_by_model import judge
from advisor.brief.model_calls import NoAnswer
from advisor.commands import options
from advisor.session import reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_transcript(parser)
    parser.add_argument("--json", action="store_true", help="every card, for programs")
    parser.add_argument("--judge", action="store_true", help="have a model label each card; asks before it spends")
    options.add_consent(parser)


def run(arguments: argparse.Namespace) -> int:
    path = options.transcript(arguments.root, arguments.transcript)
    setup = config.load(arguments.root).for_transcript(path)
    transcript = reader.read(path, setup.price_table)
    session = transcript.session
    options.warn(setup.problem, *transcript.problems)
    result = audit(session.work.turns, session.home)
    if result and arguments.judge:
        try:
            result = judge(result, options.model(setup, arguments.yes))
        except NoAnswer as error:
            options.warn(f"Not judged, so the local verdicts stand: {error}.")
    if arguments.json:
        options.print_json({"session": session.id, "compaction": _json(result)})
    elif result:
        print(_text(result))
    elif session.meter.compactions.all:
        print("The last compaction's summary is not in the transcript, so there is nothing to check.")
    else:
        print("This session has not been compacted.")
    return 0


def _json(result: Audit | None) -> dict[str, object] | None:
    if result is None:
        return None
    return {
        "at": words.iso(result.at),
        "judge": result.judge,
        "cards": [
            {"kind": card.kind, "weight": card.weight, "text": card.text, "verdict": card.verdict, "kept": card.kept}
            for card in result.cards
        ],
        "rules_gone": result.gone.rules,
        "skills_gone": result.gone.skills,
        "plans_gone": result.gone.plans,
        "reminder": result.reminder or None,
    }


def _text(result: Audit) -> str:
    paragraphs = [result.headline]
    losses = [f"  {verdict:<13}{kind:<16}{text}" for verdict, kind, text in result.losses]
    if losses:
        paragraphs.append("\n".join(losses))
    if result.reminder:
        paragraphs += ["To restore them, paste:", result.reminder]
    return "\n\n".join(paragraphs)
