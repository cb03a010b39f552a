"""Reads when the user says that they will be back."""

import re
from datetime import datetime, timedelta

from advisor.advice.advice import Advice
from advisor.errors import AdvisorError
from advisor.usage import ONE_HOUR

_LONGEST_SECONDS = 7 * 86_400
_TIME_OF_DAY = re.compile(r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d))?(?P<half>am|pm)?")
_LENGTH = re.compile(
    r"(?:(?P<hours>\d{1,3}(?:[.,]\d+)?)(?:h|hrs?|hours?))?(?:(?P<minutes>\d{1,5})(?:m|mins?|minutes?)?)?"
)
_HOW = "Give a time such as 14:00 or 2pm, or a length of up to a week such as 90 or 2h."


def usual_lengths(advice: Advice) -> tuple[str, ...]:
    if advice.inputs.cache.ttl == ONE_HOUR:
        return ("90m", "2h", "4h")
    return ("15m", "30m", "1h")


def parse(typed: str, now: float) -> float:
    """A bare number is minutes. Raises AdvisorError."""
    text = "".join(typed.lower().split()).removeprefix("at").removeprefix("in")
    time_of_day = _TIME_OF_DAY.fullmatch(text)
    if time_of_day and (time_of_day["minute"] or time_of_day["half"]):
        return _next_time(time_of_day, now)
    length = _LENGTH.fullmatch(text)
    if length is None:
        raise AdvisorError(_HOW)
    seconds = 3_600 * float((length["hours"] or "0").replace(",", ".")) + 60 * int(length["minutes"] or 0)
    if not 60 <= seconds <= _LONGEST_SECONDS:
        raise AdvisorError(_HOW)
    return now + seconds


def _next_time(found: re.Match[str], now: float) -> float:
    hour = int(found["hour"])
    minute = int(found["minute"] or 0)
    if found["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    if hour > 23 or minute > 59:
        raise AdvisorError(_HOW)
    moment = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=0, microsecond=0)
    if moment.timestamp() <= now:
        moment += timedelta(days=1)
    return moment.timestamp()
