"""Whether our plugin is listening in a session. Some moves exist only while it is."""

from pathlib import Path

from msgspec import Struct

from advisor import locations, storage

SILENCE_SECONDS = 15  # the plugin writes a heartbeat every five


class _Time(Struct):
    at: float


def file_for(session_id: str) -> Path:
    return locations.state_file("heartbeats", session_id).absolute()


def is_listening(session_id: str, now: float) -> bool:
    beat = storage.load(file_for(session_id), _Time)
    return beat is not None and abs(now - beat.at) < SILENCE_SECONDS
