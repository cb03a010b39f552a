"""The session was large before any work began.

Evidence: a start-up context of 60k tokens or more, shown during the first ten requests. About 35k is usual.

What to do: `/context` shows the parts. Turn off unused MCP servers and plugins, and move rarely needed parts of
CLAUDE.md into skills.

When it is wrong: it is all in use, or the first prompt carried large attachments.
"""

from advisor import words
from advisor.pricing import priors
from advisor.rules.contract import Finding, RuleContext

_LEAST_TOKENS = 60_000
_FIRST_REQUESTS = 10


def check(context: RuleContext) -> Finding | None:
    reading = context.inputs.reading
    startup = reading.learned.startup
    if startup is None or startup < _LEAST_TOKENS or reading.requests > _FIRST_REQUESTS:
        return None
    message = (
        f"Start-up context is {words.tokens(startup)}; about {words.tokens(priors.STARTUP)} is usual. "
        "See /context, then cut down MCP servers, plugins and CLAUDE.md."
    )
    return Finding(message, context.prices.cost_of_keeping(startup - priors.STARTUP))
