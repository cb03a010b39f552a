"""Arguments and prompts that several commands share."""

import argparse
import json
import math
import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from advisor import config, words
from advisor.brief.model_calls import ModelCaller
from advisor.claude.sessions import find_session
from advisor.claude.transcript import fields
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.pricing.context_limits import parse_window

_SCHEMA = 1
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def add_transcript(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "transcript", nargs="?", help="a transcript's path or a session's id (default: this folder's session)"
    )


def transcript(root: Path, name: str | None) -> Path:
    """The transcript that the user named, or else this folder's, or else the latest one from any folder."""
    if name:
        return find_session.named(root, name)
    path = find_session.of_folder(root, Path.cwd())
    if path:
        return path
    path = find_session.elsewhere(root, Path.cwd())
    if path is None:
        raise AdvisorError(f"No session to show under {root}. Send a prompt in Claude Code, or name a transcript.")
    warn(words.problem(f"This folder has no session, so this is the latest one: {path}"))
    return path


def add_assumptions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--remaining",
        type=whole(0, config.MAX_REMAINING),
        metavar="N",
        help="requests still to come (default: estimated)",
    )
    parser.add_argument(
        "--autocompact", type=_window, metavar="SIZE", help="what Claude Code was started with, such as 500k"
    )


def setup(root: Path, autocompact: str | None = None) -> Setup:
    loaded = config.load(root)
    if not autocompact:
        return loaded
    return replace(loaded, config=replace(loaded.config, autocompact=autocompact))


def away_until(away_minutes: float | None, now: float) -> float | None:
    if away_minutes is None:
        return None
    return now + 60 * away_minutes


def add_consent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="agree to the model call without being asked")


def model(setup: Setup, agreed: bool) -> ModelCaller:
    def agree(offer: str) -> bool:
        warn(offer)
        return agreed or confirm("Send it?")

    return ModelCaller(setup.config.brief.model, setup.price_table, agree)


def whole(least: int, most: int) -> Callable[[str], int]:
    """Makes an argument type that accepts the whole numbers from `least` to `most`."""

    def parse(text: str) -> int:
        is_number = text.isascii() and text.isdigit() and len(text) < 10
        if not is_number or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return parse


def minutes(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= config.MAX_AWAY_MINUTES:
        raise argparse.ArgumentTypeError(f"give a number of minutes from 0 to {config.MAX_AWAY_MINUTES}")
    return value


def moment(text: str) -> float:
    """Parses an ISO time. A time with no zone is taken as UTC, as in transcripts."""
    value = fields.moment(text.strip())
    if value is None:
        raise argparse.ArgumentTypeError("give an ISO time, such as 2026-12-25T16:41:08Z")
    return value


def add_since(parser: argparse.ArgumentParser, purpose: str) -> None:
    examples = "today, yesterday, 12h, 7d, 4w, 2026-12-01 or an ISO time"
    parser.add_argument("--since", type=_since, metavar="WHEN", help=f"{purpose}: {examples}")


def _since(given: str) -> float:
    """Parses --since. A date, or a time with no zone, is in local time, as the report's days are."""
    word = given.strip().lower()
    if word == "today":
        return _midnight(date.today())
    if word == "yesterday":
        return _midnight(date.today() - timedelta(days=1))
    age = re.fullmatch(r"(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?", word)
    day = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", word)
    try:
        if age:
            count, unit = age.groups()
            return (datetime.now(UTC) - int(count) * _UNITS[unit]).timestamp()
        if day:
            return _midnight(date(int(day[1]), int(day[2]), int(day[3])))
        return datetime.fromisoformat(word.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        message = "give a date with the year first (2026-12-01), today, or an age (7d)"
        raise argparse.ArgumentTypeError(message) from None


def _midnight(day: date) -> float:
    return datetime.combine(day, datetime.min.time()).timestamp()


def _window(text: str) -> str:
    if text.lower() != "auto" and parse_window(text) is None:
        raise argparse.ArgumentTypeError("give a size such as 500k, or auto")
    return text


def print_json(fields: dict[str, object]) -> None:
    print(json.dumps({"schema": _SCHEMA, **fields}, indent=2))


def warn(*messages: str | None) -> None:
    for message in messages:
        if message:
            print(message, file=sys.stderr)


def ask(question: str) -> str | None:
    """The answer in lower case, or None once input has ended. Standard output is kept for results."""
    sys.stdout.flush()
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        print(file=sys.stderr)
        return None
    return answer.strip().lower()


def confirm(question: str) -> bool:
    """Asks a yes-or-no question. The default is no."""
    return ask(f"{question} [y/N]") in ("y", "yes")
