"""One paid question to a model, asked only after the user has seen its price."""

import os
from collections.abc import Callable

from msgspec import Struct

from advisor import words
from advisor.baseline.table import PriceTable
from advisor.errors import AdvisorError
from advisor.usage import Tokens, Usage

_MAX_OUTPUT = 8_000
_TIMEOUT_SECONDS = 90
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_STATUSES = {401: "the API key was refused", 429: "the API's rate limit was reached", 529: "the API is overloaded"}


class NoAnswer(AdvisorError):
    """The local result stands. The message says why."""


class Question(Struct, frozen=True):
    what: str  # the material, as the user is told of it
    instructions: str
    material: str


class Model(Struct, frozen=True):
    name: str
    prices: PriceTable
    agree: Callable[[str], bool]  # shows the user what is sent and its cost

    def ask(self, question: Question) -> str:
        """Raises NoAnswer."""
        # The SDK would go on to look for credentials on disk, which nobody asked us to read.
        if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
            raise NoAnswer("ANTHROPIC_API_KEY is not set")
        import anthropic  # takes seconds

        try:
            connection = anthropic.DefaultHttpxClient()  # the SDK's own prints a traceback if it is left half made
            # No retries: a call that timed out may still have been billed.
            client = anthropic.Anthropic(max_retries=0, timeout=_TIMEOUT_SECONDS, http_client=connection)
        except Exception as error:  # the HTTP library raises many kinds, and quotes the address with its password
            names = _set_among(*_PROXIES, "NO_PROXY", "SSL_CERT_FILE", "ANTHROPIC_BASE_URL")
            raise NoAnswer(f"the proxy or connection settings are unusable; check {names or 'the system'}") from error
        try:
            with client:
                if not self.agree(self._offer(question)):
                    raise NoAnswer("you declined")
                reply = client.messages.create(
                    model=self.name,
                    system=question.instructions,
                    messages=[{"role": "user", "content": question.material}],
                    max_tokens=_MAX_OUTPUT,
                )
            text = "".join(block.text for block in reply.content if block.type == "text")
        except anthropic.APIStatusError as error:
            status = error.status_code
            raise NoAnswer(f"{_STATUSES.get(status, 'the API gave an error')} ({status})") from error
        except anthropic.APITimeoutError as error:
            raise NoAnswer("the API did not answer in time; the call may be billed, and was not repeated") from error
        except anthropic.APIConnectionError as error:
            hint = f"; check the proxy in {names}" if (names := _set_among(*_PROXIES)) else ""
            raise NoAnswer(f"the connection to the API failed or was cut off{hint}") from error
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:  # it validates no reply
            raise NoAnswer(f"the API's reply was unusable ({words.one_line(str(error), 100)})") from error
        if reply.stop_reason == "refusal":
            raise NoAnswer("the model refused to answer")
        if reply.stop_reason != "end_turn":
            raise NoAnswer(f"the reply was cut off ({reply.stop_reason})")
        return words.clean(text)

    def _offer(self, question: Question) -> str:
        # Bytes, since other scripts take more tokens for each character.
        size = len((question.instructions + question.material).encode(errors="replace"))
        tokens = round(size / self.prices.chars_per_token(self.name))
        least, most = (
            self.prices.cost(Usage(self.name, Tokens(input=tokens, output=output))) for output in (0, _MAX_OUTPUT)
        )
        cost = "has no known price" if least is None or most is None else f"costs about ${least:.4f} to ${most:.4f}"
        return (
            f"This sends {question.what} to {self.name}, secrets masked: about {tokens:,} tokens. It {cost}.\n"
            "Nothing has been sent yet."
        )


def _set_among(*names: str) -> str:
    return ", ".join(sorted(name for name, value in os.environ.items() if value and name.upper() in names))
