"""PDFs, HTML or images were read raw.

Evidence: such results add up to 10k tokens or more, and one came in the last ten requests.

What to do: convert documents to text or Markdown first (`pdftotext`, `pandoc`), and crop or shrink images.

When it is wrong: the layout or the markup is the point, as when editing that HTML file.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext
from advisor.session.meter.context_contents import Item

_LEAST_TOKENS = 10_000
_RECENT_REQUESTS = 10
_ENDINGS = (".pdf", ".html", ".htm", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def check(context: RuleContext) -> Finding | None:
    facts = context.facts
    heavy = [item for item in facts.contents.items if _is_heavy(item, facts.edited)]
    total = sum(item.size for item in heavy)
    if total < _LEAST_TOKENS:
        return None
    latest_request = max(item.request for item in heavy)
    if context.inputs.reading.requests - latest_request > _RECENT_REQUESTS:
        return None
    message = (
        f"Raw documents and images hold {words.tokens(total)}, led by {heavy[0].name(facts.home, 40)}. "
        "Convert documents to text first, and crop images."
    )
    return Finding(message, context.prices.cost_of_keeping(total))


def _is_heavy(item: Item, edited: tuple[str, ...]) -> bool:
    if item.images > 0:
        return True
    if item.call is None or item.call.kind != "read":
        return False
    path = item.call.target
    return path.lower().endswith(_ENDINGS) and path not in edited
