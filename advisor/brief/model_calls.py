"""One paid question to a model, asked only after the user has seen its price."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from advisor import words
from advisor.errors import AdvisorError
from advisor.pricing.price_table import PriceTable
from advisor.usage import Tokens, Usage

if TYPE_CHECKING:
    import anthropic

_MAX_OUTPUT = 8_000
_TIMEOUT_SECONDS = 90
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_STATUSES = {401: "the API key was refused", 429: "the API's rate limit was reached", 529: "the API is overloaded"}


class NoAnswer(AdvisorError):
    """The model gave nothing usable, so the caller keeps its local result. The message says why."""


class ModelRequest(Struct, frozen=True):
    description: str  # The description tells the user what would be sent to the model.
    instructions: str
    material: str


class ModelCaller(Struct, frozen=True):
    """A model that is called through the API, at the user's expense."""

    name: str
    price_table: PriceTable
    agree: Callable[[str], bool]  # `agree` shows the user the request's cost, and returns their choice.

    def ask(self, request: ModelRequest) -> str:
        """Sends the request if the user agrees to its price, and returns the reply. Raises NoAnswer otherwise."""
        with _api_client() as client:
            if not self.agree(self._offer(request)):
                raise NoAnswer("you declined")
            return _send(client, self.name, request)

    def _offer(self, request: ModelRequest) -> str:
        # The size is counted in bytes, because non-Latin text takes more tokens for each character.
        size = len((request.instructions + request.material).encode(errors="replace"))
        tokens = round(size / self.price_table.chars_per_token(self.name))
        least = self.price_table.cost(Usage(self.name, Tokens(input=tokens)))
        most = self.price_table.cost(Usage(self.name, Tokens(input=tokens, output=_MAX_OUTPUT)))
        cost = "has no known price"
        if least is not None and most is not None:
            cost = f"costs about ${least:.4f} to ${most:.4f}"
        return (
            f"This sends {request.description} to {self.name}, secrets masked: about {tokens:,} tokens. It {cost}.\n"
            "Nothing has been sent yet."
        )


def _api_client() -> "anthropic.Anthropic":
    # Without a key, the SDK would look for credentials on disk, which nobody asked us to read.
    if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
        raise NoAnswer("ANTHROPIC_API_KEY is not set")
    import anthropic  # Importing the SDK takes seconds, so it is imported only when a call is wanted.

    try:
        # We make the HTTP client, because the SDK's own prints a traceback if its construction fails.
        connection = anthropic.DefaultHttpxClient()
        # There are no retries, because a call that timed out may still have been billed.
        return anthropic.Anthropic(max_retries=0, timeout=_TIMEOUT_SECONDS, http_client=connection)
    except Exception as error:  # The HTTP library raises many kinds, and its messages may quote a proxy's password.
        names = _set_among(*_PROXIES, "NO_PROXY", "SSL_CERT_FILE", "ANTHROPIC_BASE_URL")
        raise NoAnswer(f"the proxy or connection settings are unusable; check {names or 'the system'}") from error


def _send(client: "anthropic.Anthropic", model: str, request: ModelRequest) -> str:
    import anthropic

    try:
        reply = client.messages.create(
            model=model,
            system=request.instructions,
            messages=[{"role": "user", "content": request.material}],
            max_tokens=_MAX_OUTPUT,
        )
        text = "".join(block.text for block in reply.content if block.type == "text")
    except anthropic.APIStatusError as error:
        status = error.status_code
        raise NoAnswer(f"{_STATUSES.get(status, 'the API gave an error')} ({status})") from error
    except anthropic.APITimeoutError as error:
        raise NoAnswer("the API did not answer in time; the call may be billed, and was not repeated") from error
    except anthropic.APIConnectionError as error:
        message = "the connection to the API failed or was cut off"
        proxies = _set_among(*_PROXIES)
        if proxies:
            message += f"; check the proxy in {proxies}"
        raise NoAnswer(message) from error
    except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:
        # The SDK does not validate a reply, so a malformed one fails in ordinary ways.
        raise NoAnswer(f"the API's reply was unusable ({words.one_line(str(error), 100)})") from error
    if reply.stop_reason == "refusal":
        raise NoAnswer("the model refused to answer")
    if reply.stop_reason != "end_turn":
        raise NoAnswer(f"the reply was cut off ({reply.stop_reason})")
    return words.clean(text)


def _set_among(*names: str) -> str:
    return ", ".join(sorted(name for name, value in os.environ.items() if value and name.upper() in names))
