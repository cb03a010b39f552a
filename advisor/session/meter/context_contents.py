"""Tracks what fills the context. Billed tokens give the growth, which is shared among items by their lengths."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.claude.transcript.events import ToolCall, ToolResult
from advisor.pricing import priors

Kind = Literal["tool results", "tool inputs", "prompts", "replies", "summary", "other"]

THINKING = "thinking"  # The label of the items that stand for Claude's thinking.
NOTICE = "message from an agent or a background job"
UNRECORDED = "not shown in the transcript"
OLD_OUTPUT_REQUESTS = 25
_EARLIER_ITEMS_KEPT = 30
_DENSEST_CHARS_PER_TOKEN = 1.5
_SMALL_ITEM_TOKENS = 300  # An item with fewer tokens than this is never worth naming.
_ENOUGH_TO_CALIBRATE = 5_000  # The characters per token are trusted once this many tokens are measured.


class Item(Struct, gc=False):
    kind: Kind
    label: str
    size: int  # The size is in characters until the next request measures the item, and then in tokens.
    request: int  # The index of the first request that carried the item.
    call: ToolCall | None = None
    images: int = 0
    superseded: bool = False
    is_pinned: bool = False  # A trim must leave the item alone, or the user's words or an attachment would be lost.

    def name(self, home: str, width: int) -> str:
        label = self.label
        if home:
            label = label.replace(f"{home}/", "")
        return words.one_line(label, width)

    def is_stale(self, requests: int) -> bool:
        ran = self.kind == "tool results" and self.call is not None and self.call.kind in ("run", "search")
        return self.superseded or (ran and requests - self.request > OLD_OUTPUT_REQUESTS)


def result_item(result: ToolResult, call: ToolCall | None, request: int, chars_per_token: float) -> Item:
    label = f"{call.tool} {call.target[:120]}" if call else "tool result"
    chars = len(result.output) + round(result.images * priors.IMAGE * chars_per_token)
    holds_user_words = bool(result.remark) or result.outcome == "refused"
    return Item("tool results", label, chars, request, call, result.images, is_pinned=holds_user_words)


def input_item(call: ToolCall, request: int) -> Item:
    return Item("tool inputs", f"{call.tool} {call.target[:120]}", call.chars, request, call)


class Breakdown(Struct, frozen=True):
    by_kind: tuple[tuple[str, int], ...] = ()
    items: tuple[Item, ...] = ()  # The items that are large enough to name, largest first.
    stale: tuple[Item, ...] = ()

    @property
    def total(self) -> int:
        return sum(size for _, size in self.by_kind)

    @property
    def stale_tokens(self) -> int:
        return sum(item.size for item in self.stale)


class EarlierContext(Struct, frozen=True):
    """The items that weighed most in a context that a compaction or a trim has replaced."""

    items: tuple[Item, ...]
    end: int  # The index of the first request that no longer carried the context.


class Contents:
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._total = 0
        self._said: list[Item] = []  # What the model has added since the last request.
        self._heard: list[Item] = []  # What the user, the tools and the client have added since the last request.
        # The attachments since the last request whose rows do not show their text, and a bound on each one's length.
        self._attached: list[tuple[str, int | None]] = []
        # The latest result for each command, or for each part of a file.
        self._latest: dict[tuple[str, str], Item] = {}
        self._newest: Item | None = None  # The latest item that has a row of its own in the conversation.
        self._measured_chars = 0
        self._measured_tokens = 0

    @property
    def chars_per_token(self) -> float | None:
        """The characters per token measured on this conversation's tool results and prompts."""
        if self._measured_tokens < _ENOUGH_TO_CALIBRATE or not self._measured_chars:
            return None
        return self._measured_chars / self._measured_tokens

    @property
    def items(self) -> Sequence[Item]:
        """The items that a request has measured, oldest first."""
        return self._items

    @property
    def unmeasured_chars(self) -> int:
        return sum(item.size for item in (*self._said, *self._heard))

    def scale(self, context: int, startup: int) -> float:
        """The factor that makes the items' sizes fit into the measured context."""
        if not self._total:
            return 0
        return min(1.0, max(0, context - startup) / self._total)

    def said(self, item: Item) -> None:
        self._said.append(item)
        self._newest = item

    def heard(self, item: Item) -> None:
        self._heard.append(item)
        self._note_added(item)

    def attached(self, source: str, most_chars: int | None) -> None:
        self._attached.append((source, most_chars))
        del self._attached[:-50]

    def ending_at(self, request: int) -> EarlierContext:
        large = [item for item in self._items if item.size >= _SMALL_ITEM_TOKENS]
        large.sort(key=lambda item: -item.size * (request - item.request))
        return EarlierContext(tuple(large[:_EARLIER_ITEMS_KEPT]), request)

    def kept(self, item: Item) -> None:
        """Add an item that a compaction kept. The item's size is already in tokens."""
        self._keep(item)
        self._note_added(item)

    def pin_newest(self) -> None:
        """The client attaches each reminder or mid-turn message to the row before it, and drops the two together."""
        if self._newest:
            self._newest.is_pinned = True

    def _note_added(self, item: Item) -> None:
        if item.kind != "other":
            self._newest = item
        self._supersede(item)

    def _supersede(self, item: Item) -> None:
        call = item.call
        if item.kind == "tool results" and call and call.target and call.kind in ("read", "run"):
            earlier = self._latest.get((call.target, call.part))
            if earlier:
                earlier.superseded = True
            self._latest[call.target, call.part] = item

    def measured(self, room: int, added: int | None, output: int, chars_per_token: float, request: int) -> None:
        """Share a new request's growth among the items that were added since the previous request.

        `room` is the request's context without the start-up tokens. `output` is the previous request's output, and
        `added` is the growth beyond that output, or None if there is no previous size to compare with.
        """
        said = self._said
        heard = self._heard
        # Early clients log a placeholder output count, so the reply's size is estimated from its text.
        # Any output beyond that estimate is counted as thinking.
        by_model = round(sum([item.size for item in said]) / chars_per_token)
        heard_chars = sum([item.size for item in heard])
        guess = round(heard_chars / chars_per_token)
        if added is None:
            grown = by_model + guess
        else:
            grown = max(0, added + output)
        by_model = min(by_model, grown)
        thinking = min(max(0, output - by_model), grown - by_model)
        by_others = min(grown - by_model - thinking, 2 * guess + 100)
        if added is None:
            self._shrink_to(room - grown)
        else:
            self._measured_chars += heard_chars
            self._measured_tokens += by_others
        self._share(said, by_model)
        self._share(heard, by_others)
        self._keep(Item("replies", THINKING, thinking, request))
        rest = grown - by_model - thinking - by_others
        self._keep(Item("other", self._likely_source(rest), rest, request))
        self._attached = []
        self._said = []
        self._heard = []
        # When the context holds less than our items do, the client has dropped its oldest tool results.
        while self._items and self._total > room + 5_000:
            self._forget(self._items.popleft())

    def _likely_source(self, tokens: int) -> str:
        """Name the growth that no visible text explains, after the attachments that are large enough to hold it."""
        if tokens < _SMALL_ITEM_TOKENS:
            return UNRECORDED
        chars_by_source: Counter[str] = Counter()
        for source, most_chars in self._attached:
            chars_by_source[source] += round(tokens * _DENSEST_CHARS_PER_TOKEN) if most_chars is None else most_chars
        if chars_by_source.total() < tokens * _DENSEST_CHARS_PER_TOKEN - 1:
            return UNRECORDED
        largest = [source for source, chars in chars_by_source.most_common(2) if chars >= tokens / 2]
        return f"probably {' and '.join(largest)}"[:120] if largest else UNRECORDED

    def rewind(self, request: int) -> None:
        self._attached = []
        while self._items and self._items[-1].request >= request:
            self._forget(self._items.pop())
        self._said = []
        self._heard = []

    def breakdown(self, context: int, startup: int, requests: int) -> Breakdown:
        by_kind: Counter[str] = Counter()
        for item in self._items:
            by_kind[item.kind] += item.size
        startup = min(startup, context)
        scale = self.scale(context, startup)
        sizes = {"start-up": startup} | {kind: int(size * scale) for kind, size in by_kind.most_common()}
        sizes.pop("other", None)
        sizes["other"] = context - sum(sizes.values())
        large = sorted(
            (item for item in self._items if item.size * scale >= _SMALL_ITEM_TOKENS), key=lambda item: -item.size
        )
        if scale < 1:
            large = [replace(item, size=int(item.size * scale)) for item in large]
        stale = [item for item in large if item.is_stale(requests)]
        return Breakdown(by_kind=tuple(sizes.items()), items=tuple(large), stale=tuple(stale))

    def _shrink_to(self, tokens: int) -> None:
        """Scale down the estimated sizes of the items that a compaction kept, to fit their measured total."""
        tokens = max(0, tokens)
        if self._total > tokens:
            items = list(self._items)
            self._items.clear()
            self._total = 0
            self._share(items, tokens)

    def _share(self, items: list[Item], tokens: int) -> None:
        chars = sum([item.size for item in items]) or 1
        for item in items:
            item.size = item.size * tokens // chars
            self._keep(item)

    def _keep(self, item: Item) -> None:
        if item.size > 0:
            self._items.append(item)
            self._total += item.size

    def _forget(self, item: Item) -> None:
        self._total -= item.size
        if item.call and self._latest.get((item.call.target, item.call.part)) is item:
            del self._latest[item.call.target, item.call.part]
