"""PDFs, HTML or images were read raw.

Evidence: such results add up to 10k tokens or more, and one came in the last ten requests.

What to do: convert documents to text or Markdown first (`pdftotext`, `pandoc`), and crop or shrink images.

When it is wrong: the layout or the markup is the point, as when editing that HTML file.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext
from advisor.session.context_contents import Item

_TOKENS, _NEWS_FOR = 10_000, 10
_ENDINGS = (".pdf", ".html", ".htm", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def check(context: RuleContext) -> Finding | None:
    facts = context.facts
    heavy = [item for item in facts.contents.items if _is_heavy(item, facts.edited)]
    total = sum(item.size for item in heavy)
    if total < _TOKENS or context.inputs.reading.requests - max(item.request for item in heavy) > _NEWS_FOR:
        return None
    message = (
        f"Raw documents and images hold {words.tokens(total)}, led by {heavy[0].name(facts.home, 40)}. "
        "Convert documents to text first, and crop images."
    )
    return Finding(message, context.prices.cost_of_keeping(total))


def _is_heavy(item: Item, edited: tuple[str, ...]) -> bool:
    path = item.call.target if item.call and item.call.kind == "read" else ""
    return item.images > 0 or (path.lower().endswith(_ENDINGS) and path not in edited)
