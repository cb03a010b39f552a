"""Print the advice for a session, once."""

import argparse
import time

from advisor.advice import phrases, surroundings
from advisor.advice.view import look
from advisor.commands import options, status_json, status_text
from advisor.pricing.position import Hints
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
    setup = options.setup(arguments.autocompact)
    read = reader.read(options.transcript(arguments.transcript), setup.prices, arguments.now)
    now = arguments.now or time.time()
    hints = Hints(
        remaining=arguments.remaining,
        away_until=None if arguments.away is None else now + 60 * arguments.away,
        dismissed=surroundings.dismissed(read.session.id),
    )
    view = look(read, now, setup, surroundings.gather(read.session, now, setup.prices), hints)
    if arguments.json:
        options.print_json(status_json.status(view))
    elif arguments.line:
        print(phrases.line(view.advice, now))
        options.warn(*view.problems)
    else:
        print(status_text.render(view))
    return 0
