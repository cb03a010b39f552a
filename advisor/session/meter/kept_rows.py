"""Measures the rows that the client writes again when a plugin answers a compaction with its own messages.

These rows follow the compaction's boundary row. A row that the plugin left alone names its original in `copyOf`.
A row that the plugin rebuilt is marked as a hook's, or as synthetic if Claude wrote the original.
None of these rows is a new request, prompt or tool call.
"""

from advisor.claude.transcript import events
from advisor.claude.transcript.events import ToolCall
from advisor.session.meter.context_contents import NOTICE, Item, input_item, result_item


class KeptRows:
    """Measures the rows that one compaction kept."""

    def __init__(self, request: int, chars_per_token: float) -> None:
        self.tokens = 0
        self._request = request  # The index of the last request before the compaction.
        self._chars_per_token = chars_per_token
        self._open_calls: dict[str, ToolCall] = {}
        self._has_reply = False

    def measure(self, event: events.Event | None) -> list[Item]:
        """Return the items that a kept row puts in the context, with their sizes in tokens."""
        items = self._items(event)
        for item in items:
            item.size = round(item.size / self._chars_per_token)
            self.tokens += item.size
        return items

    def _items(self, event: events.Event | None) -> list[Item]:
        request = self._request
        match event:
            case events.Response():
                return self._reply(len(event.text), event.calls)
            case events.Synthetic():
                return self._reply(event.chars, event.calls)
            case events.ToolResults():
                return [self._result(result) for result in event.results]
            case events.Prompt():
                return [Item("prompts", event.text[:120], event.chars, request)]
            case events.Remark():
                return [Item("other", event.kind, len(event.text), request)]
            case events.Summary():
                return [Item("summary", "compaction summary", event.chars, request)]
            # What the client added before the first reply is counted in the start-up context already.
            case events.Injected() if self._has_reply:
                return [Item("other", event.label[:120], event.chars, request)]
            case events.Notice() if self._has_reply:
                return [Item("other", NOTICE, event.chars, request)]
            case events.TaskList() if self._has_reply:
                return [Item("other", "task list", event.chars, request)]
        return []

    def _reply(self, chars: int, calls: tuple[ToolCall, ...]) -> list[Item]:
        self._has_reply = True
        items = [Item("replies", "reply", chars, self._request)]
        for call in calls:
            self._open_calls[call.id] = call
            items.append(input_item(call, self._request))
        return items

    def _result(self, result: events.ToolResult) -> Item:
        call = self._open_calls.pop(result.call, None)
        return result_item(result, call, self._request, self._chars_per_token)
