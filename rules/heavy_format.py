"""PDFs, HTML or images were read raw.

Evidence: such results add up to 10k tokens or more, and one came in the last ten requests.

What to do: convert documents to text or Markdown first (`pdftotext`, `pandoc`), and crop or shrink images.

When it is wrong: the layout or the markup is the point, as when editing that HTML file.
"""

from advisor import words
from advisor.advice.finding import Case, Finding
from advisor.session.contents import Item

_TOKENS, _NEWS_FOR = 10_000, 10
_ENDINGS = (".pdf", ".html", ".htm", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def check(case: Case) -> Finding | None:
    edited = {path for turn in case.turns[-20:] for path in turn.edited}
    heavy = [item for item in case.contents.items if _is_heavy(item, edited)]
    total = sum(item.size for item in heavy)
    if total < _TOKENS or len(case.session.meter.requests) - max(item.request for item in heavy) > _NEWS_FOR:
        return None
    message = (
        f"Raw documents and images hold {words.tokens(total)}, led by {heavy[0].name(case.session.home, 40)}. "
        "Convert documents to text first, and crop images."
    )
    return Finding(message, case.cost_of_keeping(total))


def _is_heavy(item: Item, edited: set[str]) -> bool:
    path = item.call.target if item.call and item.call.kind == "read" else ""
    return item.images > 0 or (path.lower().endswith(_ENDINGS) and path not in edited)
