"""Decides whether the latest turn has shipped its work, as by a push or a pull request."""

from collections.abc import Sequence

from advisor.session.work import check_and_ship_commands
from advisor.session.work.turn import Turn


def shipped(turns: Sequence[Turn]) -> str | None:
    """Say how the latest turn shipped its work, or return None if it did not or if it left something open."""
    turn = turns[-1]
    if turn.shipped is None or turn.ending != "finished":
        return None
    if any(task.status != "completed" for task in turn.tasks):
        return None
    step, how = turn.shipped
    last_edit_step = max(turn.edited.values(), default=0)
    if turn.failed_step > step or last_edit_step > step:
        return None
    if turn.latest("reply").endswith(("?", "？")):
        return None
    if turn.tasks and turn.tasks_changed is not None:
        return f"{how}, and the task list is done"
    if how == check_and_ship_commands.COMMITTED:
        # A commit alone is as often a step in the work as the end of the work.
        return None
    return how
