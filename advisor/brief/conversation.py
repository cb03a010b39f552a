"""Collects the messages that go into a brief, before any is cut to fit the budget."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from advisor import words
from advisor.brief import files, shortening
from advisor.session.work.turn import Turn, Utterance

_ACTION_CHARS = 140
_EMPTY_REPLY = 25  # A reply of up to this many bytes, such as "Standing by.", counts as empty.
_INTERRUPTED = Utterance.of("interruption", "")


def messages_of(turns: Sequence[Turn], home: str) -> list[Utterance]:
    messages: list[Utterance] = []
    for turn in _since_last_whole_summary(turns):
        for kind, run in groupby(turn.messages, key=lambda message: message.kind):
            if kind == "action":
                messages += _as_one_list(run, home)
            elif kind == "reply":
                messages += _without_empty_replies(list(run))
            else:
                messages += run
        if turn.ending == "interrupted" and turn.prompt:
            messages.append(_INTERRUPTED)
    return messages


def _since_last_whole_summary(turns: Sequence[Turn]) -> Sequence[Turn]:
    """The turns from the last full compaction on. A partial summary does not replace the turns before it."""
    for index in reversed(range(len(turns))):
        turn = turns[index]
        if turn.follows_compaction and not turn.keeps_earlier and turn.latest("summary"):
            return turns[index:]
    return turns


def _as_one_list(actions: Iterable[Utterance], home: str) -> list[Utterance]:
    lines = [_action_line(each.text, home) for each in actions if not files.is_scratch(each.temporary_path, home)]
    if not lines:
        return []
    return [Utterance.of("action", "\n".join(lines))]


def _action_line(action: str, home: str) -> str:
    if len(home) > 1:
        folder = home.replace("\\", "/")
        action = action.replace(f"(in {folder}) ", "").replace(f" {folder}/", " ").replace(f'"{folder}/', '"')
    return words.clip_middle(action, _ACTION_CHARS)


def _without_empty_replies(replies: list[Utterance]) -> list[Utterance]:
    """Collapses runs of empty or repeated replies, which Claude gives to notices from teammates and tasks."""
    if len(replies) < 3:
        return replies
    seen = set()

    def is_empty(reply: Utterance) -> bool:
        is_repeated = reply.words in seen
        seen.add(reply.words)
        return is_repeated or reply.size <= _EMPTY_REPLY

    kept: list[Utterance] = []
    for are_empty, group in groupby(replies, key=is_empty):
        run = list(group)
        if are_empty and len(run) > 2:
            mark = shortening.cut_mark(f"{len(run) - 1} empty or repeated replies")
            kept.append(Utterance.of("reply", f"{mark}\n{run[-1].text}"))
        else:
            kept += run
    return kept
