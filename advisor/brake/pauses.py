"""The brake's question, and the files through which it is answered and waited for."""

import os
import time
from pathlib import Path

from advisor.claude.plugin_heartbeat import Pause, PauseAnswer, PauseCause
from advisor.store import files, records

_POLL_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 540  # the client ends a plugin's process after ten minutes, so the plugin waits in parts


def new(
    cause: PauseCause, agent: str | None, title: str, text: str, options: dict[PauseAnswer, str], for_claude: str
) -> Pause:
    """Raises OSError, so that nothing is paused that could never be released."""
    files.make_folder(records.PAUSES.folder())
    records.PAUSES.delete_expired()
    pause_id = os.urandom(6).hex()
    return Pause(
        id=pause_id,
        cause=cause,
        agent=agent,
        title=title,
        text=text,
        options=options,
        for_claude=for_claude,
        answer_file=str(records.PAUSES.file(f"{pause_id}-answer")),
        wake_files=str(records.PAUSES.folder() / f"{pause_id}-wake"),
    )


def answer(pause: Pause, chosen: PauseAnswer) -> None:
    """For the app. The plugin looks for an answer four times a second. Raises OSError."""
    files.save(Path(pause.answer_file), chosen)


def wait(wake_file: str | None, until: float | None) -> None:
    """Returns once the file exists or the time has come, and otherwise after some minutes.

    A hook may wait on a process for as long as it likes, but any other way of waiting counts against its time limit.
    """
    give_up_at = time.time() + _LONGEST_WAIT_SECONDS
    while time.time() < min(give_up_at, until or give_up_at):
        if wake_file and Path(wake_file).exists():
            return
        time.sleep(_POLL_SECONDS)
