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

        messages: list[anthropic.types.MessageParam] = [{"role": "user", "content": question.material}]
        try:
            with anthropic.Anthropic(max_retries=1, timeout=_TIMEOUT_SECONDS) as client:
                size = client.messages.count_tokens(model=self.name, system=question.instructions, messages=messages)
                if not self.agree(self._offer(question, size.input_tokens)):
                    raise NoAnswer("you declined")
                reply = client.messages.create(
                    model=self.name, system=question.instructions, messages=messages, max_tokens=_MAX_OUTPUT
                )
            text = "".join(block.text for block in reply.content if block.type == "text")
        except anthropic.APIStatusError as error:
            status = error.status_code
            raise NoAnswer(f"{_STATUSES.get(status, 'the API gave an error')} ({status})") from error
        except anthropic.APIConnectionError as error:
            raise NoAnswer("the connection to the API failed or was cut off") from error
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:  # it validates no reply
            raise NoAnswer(f"the API's reply was unusable ({words.one_line(str(error), 100)})") from error
        if reply.stop_reason != "end_turn":
            raise NoAnswer(f"the reply was cut off ({reply.stop_reason})")
        return words.clean(text)

    def _offer(self, question: Question, input_tokens: int) -> str:
        least, most = (
            self.prices.cost(Usage(self.name, Tokens(input=input_tokens, output=output))) for output in (0, _MAX_OUTPUT)
        )
        cost = "has no known price" if least is None or most is None else f"costs ${least:.4f} to ${most:.4f}"
        return (
            f"This sends {question.what} to {self.name}, secrets masked: {input_tokens:,} tokens. It {cost}.\n"
            "So far the API has only counted that text, which is free."
        )
