"""A move in detail: its bill, its range, its assumptions and what it loses."""

from msgspec.structs import astuple
from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.pricing.moves import LOSES, Move, MoveName
from advisor.pricing.position import Position
from advisor.widgets import ink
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
    return [ink.clipped(ink.line(("c ", ink.KEY), (does, ink.MUTED)), width)]


def gist(view: View, move: Move, width: int) -> list[Content]:
    if move.unavailable:
        return ink.prose(move.unavailable, width, ink.MUTED)
    target = view.advice.target
    loses = f'All since "{words.clip(target.prompt, 40)}"' if move.name == "rewind" and target else LOSES[move.name]
    price = f"{words.tokens(move.tokens.context)} tokens" if move.usd is None else _range(move)
    return ink.prose(f"{price}. Loses {loses[0].lower()}{loses[1:]}", width, ink.MUTED, most=2)


def bill(position: Position, move: Move, width: int) -> list[Content]:
    lines, widths = [], (max(4, width - 16), 7, 9)
    titles = ("summary request", "next request")[-len(move.requests) :]
    for title, tokens in zip(titles, move.requests, strict=True):
        rates = astuple(position.tariff.at(tokens.context)) if position.tariff else (None,) * len(_CLASSES)
        lines.append(ink.line((title, ink.MUTED)))
        lines += [
            ink.columns((f"  {name}", words.tokens(count), words.usd(None if rate is None else count * rate)), widths)
            for name, count, rate in zip(_CLASSES, astuple(tokens), rates, strict=True)
            if count
        ]
    return [*lines, ink.spread("estimate", words.usd(move.usd), width).stylize(ink.STRONG)]


def figures(view: View, move: Move, width: int) -> list[Content]:
    if move.usd is None:
        return []
    other = ("once cold", move.usd_cold) if view.advice.position.cache.is_warm else ("if warm", move.usd_warm)
    pairs = [("range", _range(move)), (other[0], words.usd(other[1])), ("break-even", phrases.break_even(move))]
    return [ink.spread((name, ink.MUTED), value, width) for name, value in pairs if value]


def loses(view: View, move: Move, width: int) -> list[Content]:
    target = view.advice.target if move.name == "rewind" else None
    return [
        *(ink.prose(f'"{target.prompt}"', width, lead=("back to ", ink.MUTED), most=2) if target else []),
        *ink.prose(LOSES[move.name].lower(), width, lead=("loses ", ink.MUTED)),
    ]


def assumptions(view: View, move: Move, width: int) -> list[Content]:
    position = view.advice.position
    estimates, learned = position.estimates, position.snapshot.learned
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
    if position.reply_chance < 1:
        said.append(f"The chance of a reply before expiry is taken as {position.reply_chance:.0%}.")
    return [line for text in (*said, words.API_EQUIVALENT) for line in ink.prose(text, width, lead=("· ", ink.MUTED))]


def _range(move: Move) -> str:
    low, high = words.usd(move.usd_low), words.usd(move.usd_high)
    return low if low == high else f"{low} to {high}"
