"""Who wrote the text in a user row. It goes by the row's fields and the text's tags, never by its wording."""

import re
from collections.abc import Iterable

from advisor import locations
from advisor.transcript.fields import dig, name, tagged

# Whole messages from an agent, a teammate, a schedule or the client.
_NOTICE_TAGS = r"(?!command-|user-)[a-z-]+-(?:notification|message)|scheduled-task|channel"
_NOTICE = re.compile(rf"\s*<(?:(?:{_NOTICE_TAGS})[\s>]|<autonomous-loop)")
# What the client puts beside typed text, and what apps that host the client do.
_CLIENT_TAGS = rf"system-reminder|ide_\w+|local-command-[a-z]+|bash-std[a-z]+|[a-z-]+-hook|{_NOTICE_TAGS}"
_HOST_TAGS = r"(?:system|environment)[_-][\w-]+|(?!user)[\w-]+[_-](?:instructions?|context|reminder|preamble|metadata)"
_OPENS_CLIENT = rf"(?m)^[ \t]*<({_CLIENT_TAGS})(?: [^<>\n]*)?>|<(system-reminder|bash-stderr)>"
_OPENS_ANY = rf"(?m)^[ \t]*<({_CLIENT_TAGS}|{_HOST_TAGS})(?: [^<>\n]*)?>|<(system-reminder|bash-stderr)>"
_PASTE_OPENING = r'<pasted_content( id="[^"<>\n]{0,80}")>\n?'
# The client may put a line of its own before another agent's message, and advice after it.
_INTRODUCED_NOTICE = r"[^\n<`]{1,120}:\n+<(?:teammate|agent|cross-session|peer)-message[ >]"
_IDLE = ('"idle_notification"', '"shutdown_approved"', '"teammate_terminated"')


def is_notice(text: str) -> bool:
    if "<" not in text[:130]:
        return False
    return bool(_NOTICE.match(text) or re.match(_INTRODUCED_NOTICE, text))


def is_machine(origin: object) -> bool:
    """Old clients give no origin. Our own plugin sends only prompts that the user typed."""
    return dig(origin, "kind") not in (None, "human") and dig(origin, "name") != locations.APP


def typed(texts: Iterable[str], origin: object, at_the_keyboard: bool = False) -> str:
    """What is left of a message's blocks without their wrappers. At the client's own prompt there is no host app."""
    # Only the origin can vouch for the text that follows a notice: the client adds its own there.
    if dig(origin, "kind") != "human" and not at_the_keyboard:
        texts = [text for text in texts if not is_notice(text)]
    opening = _OPENS_CLIENT if at_the_keyboard else _OPENS_ANY
    return "\n".join(filter(None, (_own_words(text, opening).strip() for text in texts)))


def _own_words(text: str, opening: str) -> str:
    """A paste loses its markers. All that is inside it is the user's, whatever tags it holds."""
    if "</" not in text:
        return text
    kept = []
    position = 0
    for paste in re.finditer(_PASTE_OPENING, text):
        if paste.start() < position:
            continue
        closing = f"</pasted_content{paste[1]}>"
        end = text.find(closing, paste.end())
        if end < 0:
            break
        kept.append(_unwrapped(text[position : paste.start()], opening))
        kept.append(text[paste.end() : end].removesuffix("\n"))
        position = end + len(closing)
    kept.append(_unwrapped(text[position:], opening))
    return "".join(kept)


def _unwrapped(text: str, opening: str) -> str:
    kept = []
    start = 0
    unclosed = set()
    for found in re.finditer(opening, text):
        closing = f"</{found[1] or found[2]}>"
        is_quoted = text.count("```", start, found.start()) % 2 or text[found.start() - 1 : found.start()] == "`"
        if found.start() < start or closing in unclosed or is_quoted:
            continue
        if (end := text.find(closing, found.end())) < 0:
            unclosed.add(closing)
        else:
            kept.append(text[start : found.start()])
            start = end + len(closing)
    return "".join([*kept, text[start:]])


def ended_jobs(notice: str) -> tuple[str, ...]:
    """A task's notice gives a status only when it is over. A teammate's says when it has gone idle."""
    tasks = notice.split("<task-notification")[1:]
    ended = [tagged(each, "task-id") for each in tasks if tagged(each, "status") not in ("", "running")]
    for message in notice.split('teammate_id="')[1:]:
        if any(sign in message for sign in _IDLE):
            ended.append(message.partition('"')[0])
    return tuple(name(each, 100) for each in ended)
