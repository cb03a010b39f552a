"""Decides who wrote the text in a user row, from the row's fields and the text's tags, never from its wording."""

import re
from collections.abc import Iterable

from advisor import locations
from advisor.claude.transcript.events import Notice
from advisor.claude.transcript.fields import dig, name, tagged

# These tags mark a whole message as coming from an agent, a teammate, a schedule or the client.
_NOTICE_TAGS = r"(?!command-|user-)[a-z-]+-(?:notification|message)|scheduled-task|channel"
_NOTICE = re.compile(rf"\s*<(?:(?:{_NOTICE_TAGS})[\s>]|<autonomous-loop)")
# The client, and apps that host the client, put these tags beside the text that the user typed.
_CLIENT_TAGS = rf"system-reminder|ide_\w+|local-command-[a-z]+|bash-std[a-z]+|[a-z-]+-hook|{_NOTICE_TAGS}"
_HOST_TAGS = r"(?:system|environment)[_-][\w-]+|(?!user)[\w-]+[_-](?:instructions?|context|reminder|preamble|metadata)"
_OPENS_CLIENT = rf"(?m)^[ \t]*<({_CLIENT_TAGS})(?: [^<>\n]*)?>|<(system-reminder|bash-stderr)>"
_OPENS_ANY = rf"(?m)^[ \t]*<({_CLIENT_TAGS}|{_HOST_TAGS})(?: [^<>\n]*)?>|<(system-reminder|bash-stderr)>"
_PASTE_OPENING = r'<pasted_content( id="[^"<>\n]{0,80}")>\n?'
# The client may put a line of introduction before another agent's message.
_INTRODUCED_NOTICE = r"[^\n<`]{1,120}:\n+<(?:teammate|agent|cross-session|peer)-message[ >]"
_TEAMMATE_LEFT = ('"shutdown_approved"', '"teammate_terminated"')
_TERMINATED = r'"teammate_terminated".{0,40}?"message": ?"([\w.-]{1,100}) '  # This notice comes from "system".


def is_notice(text: str) -> bool:
    if "<" not in text[:130]:
        return False
    return bool(_NOTICE.match(text) or re.match(_INTRODUCED_NOTICE, text))


def is_machine(origin: object) -> bool:
    """Whether a row's origin is a program. Our own plugin is not one, as it only sends what the user typed."""
    return dig(origin, "kind") not in (None, "human") and dig(origin, "name") != locations.APP


def typed(texts: Iterable[str], origin: object, at_the_keyboard: bool = False) -> str:
    """The user's own words in a message. `at_the_keyboard` means that no host app can have added tags."""
    # The client appends its own text to a notice, so a notice is dropped whole unless a human sent it.
    if dig(origin, "kind") != "human" and not at_the_keyboard:
        texts = [text for text in texts if not is_notice(text)]
    opening = _OPENS_CLIENT if at_the_keyboard else _OPENS_ANY
    parts = [_own_words(text, opening).strip() for text in texts]
    return "\n".join([part for part in parts if part])


def _own_words(text: str, opening: str) -> str:
    """Remove the client's tagged blocks and paste markers. Pasted text is kept whole, whatever tags it holds."""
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
        end = text.find(closing, found.end())
        if end < 0:
            unclosed.add(closing)
        else:
            kept.append(text[start : found.start()])
            start = end + len(closing)
    return "".join([*kept, text[start:]])


def notice(text: str) -> Notice:
    """Reads which tasks and teammates a notice reports as ended, and which teammates as idle."""
    tasks = text.split("<task-notification")[1:]
    ended = [tagged(each, "task-id") for each in tasks if tagged(each, "status") not in ("", "running")]
    idle = []
    for message in text.split('teammate_id="')[1:]:
        sender = message.partition('"')[0]
        if any(sign in message for sign in _TEAMMATE_LEFT):
            ended += [sender, *re.findall(_TERMINATED, message)]
        elif '"idle_notification"' in message:
            idle.append(sender)
    return Notice(len(text), tuple(name(each, 100) for each in ended), tuple(name(each, 100) for each in idle))
