"""Which automatic modes are in force: the config's, less those that the user paused or that stopped themselves."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from advisor.config import BrakeConfig, Config, Setup
from advisor.store import records

Mode = Literal["trimming", "keeping warm"]
MODES: tuple[Mode, ...] = get_args(Mode)


class ModeRecord(Struct, frozen=True):
    """One for each mode that has ever stopped itself. It holds for all sessions."""

    since: float  # when it stopped, or when it was turned on again
    stopped: str | None = None  # the reason
    format: int = 1


class _Paused(Struct):
    format: int = 1


def is_any_on(config: Config) -> bool:
    return config.trim.automatic != "off" or config.away.automatic or config.brake.is_on


def in_force(setup: Setup, session_id: str, is_hosted: bool = False) -> Setup:
    """The set-up with each mode turned off that must not act in this session."""
    config = setup.config
    if not is_any_on(config):
        return setup
    paused = is_paused(session_id)
    if paused:
        config = replace(config, brake=BrakeConfig())
    if paused or record_of("trimming").stopped:
        config = replace(config, trim=replace(config.trim, automatic="off"))
    # The desktop app and VS Code keep a client running after its tab is closed, and pings for that are wasted.
    if paused or is_hosted or record_of("keeping warm").stopped:
        config = replace(config, away=replace(config.away, automatic=False))
    return replace(setup, config=config)


def is_paused(session_id: str) -> bool:
    return records.AUTOMATIC.file(_pause_name(session_id)).exists()


def record_of(mode: Mode) -> ModeRecord:
    return records.AUTOMATIC.load(mode, ModeRecord) or ModeRecord(since=0)


def stop_notices() -> list[str]:
    """For each mode that has stopped itself, why, and how to turn it on again."""
    reasons = {mode: record_of(mode).stopped for mode in MODES}
    return [_notice(mode, reason) for mode, reason in reasons.items() if reason]


# The functions below raise OSError.


def pause(session_id: str) -> None:
    records.AUTOMATIC.save(_pause_name(session_id), _Paused())


def resume(session_id: str, now: float) -> None:
    records.AUTOMATIC.delete(_pause_name(session_id))
    restart_stopped(now)


def stop(mode: Mode, reason: str, now: float) -> str:
    """Gives what to tell the user."""
    records.AUTOMATIC.save(mode, ModeRecord(now, reason))
    return _notice(mode, reason)


def restart_stopped(now: float) -> None:
    """What a mode did before this is no longer held against it."""
    for mode in MODES:
        if record_of(mode).stopped:
            records.AUTOMATIC.save(mode, ModeRecord(now))


def _pause_name(session_id: str) -> str:
    return f"paused-{session_id}"


def _notice(mode: Mode, reason: str) -> str:
    return f"Automatic {mode} has stopped itself: {reason}. /advise on turns it on again."
