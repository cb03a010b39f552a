"""The rewind move: go back to before an earlier prompt."""

from collections.abc import Sequence

from advisor import words
from advisor.moves.actions import Rewind
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, RewindTarget, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter
from advisor.session.work.turn import Turn

_LEAST_SHED = 2_000  # A prompt is picked automatically only if rewinding to it removes this many tokens.


def targets(turns: Sequence[Turn], home: str, inputs: PricingInputs) -> tuple[RewindTarget, ...]:
    """The prompts that a rewind could go back to, oldest first, as in Claude Code's menu."""
    counter = TokenCounter(inputs, inputs.estimates.likely, inputs.cache.is_warm)
    found: list[RewindTarget] = []
    edited: dict[str, None] = {}
    committed = False
    ran_subagent = False
    for turn in reversed(turns):
        if turn.prefix is None:
            break
        edited |= dict.fromkeys(words.relative(path, home) for path in turn.edited)
        committed |= turn.committed
        ran_subagent |= turn.ran_subagent
        after = counter.size_of(turn.prefix)
        target = RewindTarget(
            id=turn.id,
            turn=turn.number,
            prompt=words.first_line(turn.prompt),
            at=turn.at,
            prefix=turn.prefix,
            context_after=after,
            usd=inputs.tariff.cost(counter.rewound_request(turn.prefix)) if inputs.tariff else None,
            shed=max(0, inputs.context - after),
            cached=counter.holds(turn.prefix),
            edited=tuple(edited),
            crosses_commit=committed,
            prompts_dropped=len(found) + 1,
            may_have_edits=bool(edited) or ran_subagent,
        )
        found.append(target)
    return tuple(reversed(found))


def pick(among: Sequence[RewindTarget], chosen: str | None, dead_end_turn: int | None) -> RewindTarget | None:
    """The target to price: the user's own choice, else the start of a dead end, else the latest prompt.

    Only the user's own choice may lie before a commit.
    """
    for target in among:
        if target.id == chosen:
            return target
    suitable = [target for target in among if not target.crosses_commit and target.shed >= _LEAST_SHED]
    if not suitable:
        return None
    for target in suitable:
        if dead_end_turn is not None and target.turn >= dead_end_turn:
            return target
    return suitable[-1]


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    if materials.host:
        return Unavailable(f"There is no /rewind in {materials.host}.")
    target = materials.target
    if target is None:
        return Unavailable("No prompt since the last commit or compaction would remove much.")

    def requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
        return (LabelledRequest(NEXT_REQUEST, counter.rewound_request(target.prefix)),)

    reread = inputs.estimates.reread if target.prefix.context is None else inputs.left_to_reread
    action = Rewind(target.id, target.prompt, target.prompts_dropped, _menu_advice(target))
    return MoveEffect(
        requests, context_after=target.context_after, reread=reread, action=action, caveat=_caveat(target)
    )


def _menu_advice(target: RewindTarget) -> str | None:
    """What to do in Claude Code's own menu, where the plugin must not make the rewind itself.

    A plugin's rewind leaves edits on disk, and also drops the checkpoints from which they could be restored.
    """
    pick = f'In the rewind menu, pick "{words.clip(target.prompt, 60)}".'
    dropped = f"That drops {words.count(target.prompts_dropped, 'prompt')}."
    if target.may_have_edits:
        return f"Only Claude Code can restore files edited since then. {pick} {dropped}"
    if target.prefix.context is None and not target.prefix.compacted:
        return f"Only Claude Code can go back to the first prompt. {pick} {dropped}"
    return None


def _caveat(target: RewindTarget) -> str:
    dropped = f"That is {words.count(target.prompts_dropped, 'prompt')}."
    if target.crosses_commit:
        return f"{dropped} A commit was made since then, and Claude will not know of it."
    return dropped


REWIND = Move(
    name="rewind",
    loses="Everything said and learned since that prompt.",
    effect=_effect,
    action_type=Rewind,
    recovery="The transcript keeps the dropped turns.",
    recovery_by_undo="Undo brings the dropped turns back.",
    forgets=3,
    drops_running_work=True,
    short_note="if stuck",
)
