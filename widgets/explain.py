"""A move in detail: its bill, its range, its assumptions and what it loses."""

from msgspec.structs import astuple
from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.moves import LOSES, Move, MoveName
from advisor.widgets import styles
from advisor.widgets.frame import Frame

_CLASSES = ("cache read", "5m write", "1h write", "input", "output")


def copying(frame: Frame, view: View, name: MoveName, width: int) -> list[Content]:
    """What the c key would do."""
    command = view.advice.commands[name]
    if command is None or view.advice.moves[name].unavailable:
        return []
    if name == "handoff":
        does = "arms the brief, copies /clear" if frame.state.record.can_deliver_brief else "copies the brief"
    else:
        does = f"copies {command}"
    return [styles.clipped(styles.line(("c ", styles.KEY), (does, styles.MUTED)), width)]


def gist(view: View, move: Move, width: int) -> list[Content]:
    if move.unavailable:
        return styles.prose(move.unavailable, width, styles.MUTED)
    target = view.advice.target
    loses = f'All since "{words.clip(target.prompt, 40)}"' if move.name == "rewind" and target else LOSES[move.name]
    price = f"{words.tokens(move.tokens.context)} tokens" if move.usd is None else _range(move)
    return styles.prose(f"{price}. Loses {loses[0].lower()}{loses[1:]}", width, styles.MUTED, most=2)


def bill(inputs: PricingInputs, move: Move, width: int) -> list[Content]:
    lines, widths = [], (max(4, width - 16), 7, 9)
    titles = ("summary request", "next request")[-len(move.requests) :]
    for title, tokens in zip(titles, move.requests, strict=True):
        rates = astuple(inputs.tariff.at(tokens.context)) if inputs.tariff else (None,) * len(_CLASSES)
        lines.append(styles.line((title, styles.MUTED)))
        lines += [
            styles.columns(
                (f"  {name}", words.tokens(count), words.usd(None if rate is None else count * rate)), widths
            )
            for name, count, rate in zip(_CLASSES, astuple(tokens), rates, strict=True)
            if count
        ]
    return [*lines, styles.spread("estimate", words.usd(move.usd), width).stylize(styles.STRONG)]


def figures(view: View, move: Move, width: int) -> list[Content]:
    if move.usd is None:
        return []
    other = ("once cold", move.usd_cold) if view.advice.inputs.cache.is_warm else ("if warm", move.usd_warm)
    pairs = [("range", _range(move)), (other[0], words.usd(other[1])), ("break-even", phrases.break_even(move))]
    return [styles.spread((name, styles.MUTED), value, width) for name, value in pairs if value]


def loses(view: View, move: Move, width: int) -> list[Content]:
    target = view.advice.target if move.name == "rewind" else None
    return [
        *(styles.prose(f'"{target.prompt}"', width, lead=("back to ", styles.MUTED), most=2) if target else []),
        *styles.prose(LOSES[move.name].lower(), width, lead=("loses ", styles.MUTED)),
    ]


def assumptions(view: View, move: Move, width: int) -> list[Content]:
    inputs = view.advice.inputs
    estimates, learned = inputs.estimates, inputs.reading.learned
    said = [
        f'"{phrases.horizon_title(view.advice)}" adds the rest of the session: {phrases.horizon(view.advice)}.',
        f"Each request adds about {words.tokens(estimates.growth)}, "
        f"and {estimates.restart_rate:.1%} of them find the cache gone.",
    ]
    if move.name in ("compact", "clear", "handoff"):
        source = "measured in this session" if learned.startup else "assumed"
        said.append(f"Start-up context is {words.tokens(estimates.likely.startup)}, {source}.")
    if move.name == "compact":
        source = "as in earlier compactions here" if learned.rebuilds else "assumed"
        said.append(f"The summary and its files add {words.tokens(estimates.likely.rebuild)}, {source}.")
        said.append("It takes one to three minutes, and only has to start before expiry.")
    if move.reread and move.name != "continue":
        said.append(f"About {words.tokens(move.reread)} will be read again afterwards.")
    if inputs.reply_chance < 1:
        said.append(f"The chance of a reply before expiry is taken as {inputs.reply_chance:.0%}.")
    return [
        line for text in (*said, words.API_EQUIVALENT) for line in styles.prose(text, width, lead=("· ", styles.MUTED))
    ]


def _range(move: Move) -> str:
    low, high = words.usd(move.usd_low), words.usd(move.usd_high)
    return low if low == high else f"{low} to {high}"
