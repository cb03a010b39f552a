"""Whether the latest turn has shipped its work."""

from collections.abc import Sequence

from advisor.session import shell_commands
from advisor.session.turn import Turn


def shipped(turns: Sequence[Turn]) -> str | None:
    """The evidence, where the turn ended on it and left nothing open."""
    turn = turns[-1]
    if turn.shipped is None or turn.ending != "finished" or any(task.status != "completed" for task in turn.tasks):
        return None
    step, what = turn.shipped
    if max(turn.failed_step, *turn.edited.values(), 0) > step or turn.latest("reply").endswith(("?", "？")):
        return None
    if turn.tasks and turn.tasks_changed is not None:
        return f"{what}, and the task list is done"
    return None if what == shell_commands.COMMITTED else what  # a commit alone is as often a step as an end
