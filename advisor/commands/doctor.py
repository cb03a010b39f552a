"""Check the set-up, and say what to do about anything amiss. Changes nothing."""

import argparse

from advisor import config, words
from advisor.live import desktop
from advisor.setup import checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--notify", action="store_true", help="also send a test desktop notification")
    parser.epilog = "The exit status is 1 if any line says FIX."


def run(arguments: argparse.Namespace) -> int:
    setup = config.load(arguments.root)
    was_sent = None
    if arguments.notify:
        was_sent = desktop.notify("session-advisor", "This is a test. Cache warnings will look like this.")
    diagnoses = [*checks.everything(setup), checks.notifications(setup, was_sent)]
    for each in diagnoses:
        print(f"{each.verdict:<5}{each.topic:<14}{words.problem(each.text, 2_000)}")
    return int(any(each.verdict == "FIX" for each in diagnoses))
