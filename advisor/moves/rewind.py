"""Go back to before an earlier prompt."""

from collections.abc import Sequence

from advisor import words
from advisor.moves.actions import RewindTo
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, Plan, RewindTarget, Unavailable
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs
from advisor.session.turn import Turn

_LEAST_SHED = 2_000  # tokens


def targets(turns: Sequence[Turn], home: str, inputs: PricingInputs) -> tuple[RewindTarget, ...]:
    """Oldest first, as in Claude Code's menu."""
    biller, found, committed = Biller(inputs, inputs.estimates.likely, inputs.cache.is_warm), [], False
    edited: dict[str, None] = {}
    for turn in reversed(turns):
        if turn.prefix is None:
            break
        edited |= dict.fromkeys(words.relative(path, home) for path in turn.edited)
        committed |= turn.committed
        after = biller.size_of(turn.prefix)
        target = RewindTarget(
            id=turn.id,
            turn=turn.number,
            prompt=words.first_line(turn.prompt),
            at=turn.at,
            prefix=turn.prefix,
            context_after=after,
            usd=inputs.tariff.cost(biller.rewound_request(turn.prefix)) if inputs.tariff else None,
            shed=max(0, inputs.context - after),
            cached=biller.holds(turn.prefix),
            edited=tuple(edited),
            crosses_commit=committed,
        )
        found.append(target)
    return tuple(reversed(found))


def pick(among: Sequence[RewindTarget], chosen: str | None, dead_end_turn: int | None) -> RewindTarget | None:
    """The user's own choice; else where a dead end began, or the latest prompt. We never pick one across a commit."""
    if own := next((target for target in among if target.id == chosen), None):
        return own
    fit = [target for target in among if not target.crosses_commit and target.shed >= _LEAST_SHED]
    in_dead_end = [target for target in fit if dead_end_turn is not None and target.turn >= dead_end_turn]
    return next(iter(in_dead_end or fit[-1:]), None)


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan | Unavailable:
    target = materials.target
    if target is None:
        return Unavailable("No prompt since the last commit or compaction would shed much.")

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        return (LabelledRequest(NEXT_REQUEST, biller.rewound_request(target.prefix)),)

    reread = inputs.estimates.reread if target.prefix.context is None else inputs.left_to_reread
    caveat = "A commit was made since then, and Claude will not know of it." if target.crosses_commit else ""
    action = RewindTo(target.id, target.prompt, is_first=target.prefix.context is None and not target.prefix.compacted)
    return Plan(requests, target.context_after, reread, action, caveat=caveat)


REWIND = Move(
    "rewind",
    "Everything said and learned since that prompt.",
    _plan,
    recovery="Files are not restored. The dropped turns stay in the transcript.",
    drops_running_work=True,
    suits="if stuck",
)
