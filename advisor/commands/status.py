"""Print the advice for a session, once."""

import argparse
import time

from advisor.advice import conversation, phrases, plan_phrases, status_json, status_text
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.commands import options
from advisor.config import Setup
from advisor.history import copied_history
from advisor.session import reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_transcript(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="everything, for programs")
    form.add_argument("--line", action="store_true", help="one line, for tmux or a prompt")
    parser.add_argument("--now", type=options.moment, metavar="ISO", help="show the session as it stood at this time")
    parser.add_argument("--away", type=options.minutes, metavar="MINUTES", help="price the moves for this absence")
    options.add_assumptions(parser)


def run(arguments: argparse.Namespace) -> int:
    path = options.transcript(arguments.root, arguments.transcript)
    setup = options.setup(arguments.root, arguments.autocompact).for_transcript(path)
    read = reader.read(path, setup.price_table, arguments.now)
    now = arguments.now or time.time()
    away_until = options.away_until(arguments.away, now)
    advice = advice_for(read, now, setup, remaining=arguments.remaining, away_until=away_until)
    if not arguments.line:
        advice = conversation.with_earlier_spend(advice, setup.price_table)
    if arguments.json:
        options.print_json(status_json.status(advice))
    elif arguments.line:
        print(phrases.line(advice, now))
        options.warn(*advice.problems)
    else:
        original = copied_history.original_of(path, setup)
        print(status_text.render(advice, _next_automatic_step(advice, setup), original, _names(advice, setup)))
    return 0


def _next_automatic_step(advice: Advice, setup: Setup) -> str:
    if not advice.prices.materials.has_plugin or advice.session.has_exited:
        return ""
    from advisor.automatic import outlook  # It loads all that acts, which a session with no plugin does not need.

    automatic = outlook.from_files(advice, setup)
    options.warn(*automatic.stop_notices)
    return automatic.next_step


def _names(advice: Advice, setup: Setup) -> dict[str, str]:
    session_ids = plan_phrases.ids_to_name(advice)
    if not session_ids:
        return {}
    from advisor.live import session_survey  # It loads the library of past sessions, which is slow.

    return session_survey.names_of(session_ids, setup)
