"""Notes what came into the context before each request: how much a trim could remove, and which files were read.

It goes by lengths alone, so that it is quick enough for every session of a long history.
"""

import re
import zlib
from typing import Literal

from msgspec import Struct

from advisor.claude.transcript import events
from advisor.claude.transcript.events import Entry, ToolCall
from advisor.pricing import priors
from advisor.session.meter.meter import Meter
from advisor.session.session import Session, must_stay_with_its_row
from advisor.trim import trim_choice

TRIMMED_FILE = 0  # The key of any file that a trim wrote.
_PATH_OF_A_TRIMMED_FILE = re.compile(rb"[/\\]trimmed[/\\]")
_SHORTEST_MOVABLE_CHARS = 300  # Shorter text cannot reach the size that a trim moves.


class FileRead(Struct, frozen=True, gc=False, array_like=True):
    key: int  # A hash of the file's path.
    tokens: int


class Additions(Struct, gc=False, array_like=True):
    """Sizes are in tokens."""

    can_ping: bool = True  # False if the pause before the request held an exit or an interruption.
    typed_chars: int = 0
    thinking: int = 0
    movable: int = 0
    stubs: int = 0
    results: int = 0
    reads: tuple[FileRead, ...] = ()


class _Piece(Struct, gc=False):
    call: ToolCall
    kind: Literal["tool inputs", "tool results"]
    chars: int
    may_move: bool = True


class AdditionsWatch:
    """Pass `note` to a `Reader`, which calls it after each row."""

    def __init__(self) -> None:
        self.by_request: list[Additions] = []
        self._calls: dict[str, ToolCall] = {}  # Those that have no result yet.
        self._session: Session | None = None
        self._has_trimmed = False
        self._start_next()

    def _start_next(self) -> None:
        self._coming = Additions()
        self._pieces: list[_Piece] = []
        self._newest: _Piece | None = None
        self._said_chars = 0
        self._heard_chars = 0

    def note(self, entry: Entry, session: Session) -> None:
        event = entry.event
        if event is None:
            return
        meter = session.meter
        if type(event) is events.Response:
            if session is not self._session:  # The reader starts again when the file has been replaced.
                self._session = session
                self.by_request = []
            if len(meter.requests) > len(self.by_request):
                self._finish(meter)
            if not (event.aside or entry.copy_of):
                self._note_reply(event)
            return
        if session.exit or meter.interrupted:
            self._coming.can_ping = False
        if entry.copy_of or entry.is_rebuilt:
            return
        if type(event) is events.ToolResults:
            self._note_results(event, meter.chars_per_token)
        else:
            self._note_other(event)

    def _note_reply(self, response: events.Response) -> None:
        self._said_chars += len(response.text)
        self._newest = None
        for call in response.calls:
            self._calls[call.id] = call
            self._said_chars += call.chars
            self._add(call, "tool inputs", call.chars)

    def _note_results(self, event: events.ToolResults, chars_per_token: float) -> None:
        for result in event.results:
            call = self._calls.pop(result.call, None)
            self._coming.results += 1
            self._heard_chars += len(result.output)
            self._newest = None
            if result.images:
                self._heard_chars += round(result.images * priors.IMAGE * chars_per_token)
            elif call:
                self._add(call, "tool results", len(result.output))

    def _add(self, call: ToolCall, kind: Literal["tool inputs", "tool results"], chars: int) -> None:
        if chars >= _SHORTEST_MOVABLE_CHARS:
            self._newest = _Piece(call, kind, chars)
            self._pieces.append(self._newest)

    def _note_other(self, event: events.Event) -> None:
        if isinstance(event, events.Prompt):
            self._coming.typed_chars += event.chars
            self._heard_chars += event.chars
            self._newest = None
        elif isinstance(event, events.Boundary):
            self._has_trimmed = True
            self._pieces = []
        elif isinstance(event, events.Injected | events.Notice | events.TaskList):
            self._heard_chars += event.chars
        if self._newest and must_stay_with_its_row(event):
            self._newest.may_move = False

    def _finish(self, meter: Meter) -> None:
        """A new request has measured the growth, which is shared among what came in by length."""
        coming = self._coming
        said = self._said_chars / meter.chars_per_token
        heard = self._heard_chars / meter.chars_per_token
        growth = 0
        if len(meter.requests) > 1:
            before = meter.requests[-2].usage.tokens
            growth = meter.requests[-1].usage.tokens.context - before.context
        if growth > 0:
            said = min(said, growth)
            # Whatever the reply was billed for beyond its visible text was thinking.
            coming.thinking = round(max(0, min(before.output, growth) - said))
            heard = min(growth - said - coming.thinking, 2 * heard + 100)

        for piece in self._pieces:
            if piece.kind == "tool inputs":
                tokens = round(said * piece.chars / self._said_chars)
            else:
                tokens = round(heard * piece.chars / self._heard_chars)
                self._note_if_a_read(piece.call, tokens)
            if piece.may_move and trim_choice.can_move(piece.call, piece.kind, tokens):
                coming.movable += tokens
                coming.stubs += 1
        self.by_request.append(coming)
        self._start_next()

    def _note_if_a_read(self, call: ToolCall, tokens: int) -> None:
        # Claude may fetch a trimmed file with any tool, such as Grep or a shell command.
        if self._has_trimmed and call.arguments and _PATH_OF_A_TRIMMED_FILE.search(call.arguments):
            self._coming.reads += (FileRead(TRIMMED_FILE, tokens),)
        elif call.kind == "read":
            self._coming.reads += (FileRead(zlib.crc32(call.target.encode(errors="replace")), tokens),)
