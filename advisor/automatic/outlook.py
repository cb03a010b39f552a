"""What the automatic modes will do next in a session, and when, for the pane's headline."""

from msgspec import Struct

from advisor import words
from advisor.advice.advice import Advice
from advisor.automatic import modes
from advisor.config import Setup
from advisor.keep_warm import run_control
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.trim import on_compaction


class Outlook(Struct, frozen=True):
    is_set_up: bool = False  # the config turns on at least one mode
    is_paused: bool = False  # by the user, in this session
    next_step: str = ""  # empty unless it will trim or ping by itself in this session
    stop_notices: tuple[str, ...] = ()


def of(advice: Advice, setup: Setup, keep_warm: KeepWarmStatus | None) -> Outlook:
    """`keep_warm` is the run that has a ping scheduled, if there is one."""
    if not modes.is_any_on(setup.config):
        return Outlook()
    is_hosted = advice.prices.materials.host is not None
    return Outlook(
        is_set_up=True,
        is_paused=modes.is_paused(advice.session.id),
        next_step=_next_step(advice, modes.in_force(setup, advice.session.id, is_hosted), keep_warm),
        stop_notices=tuple(modes.stop_notices()),
    )


def from_files(advice: Advice, setup: Setup) -> Outlook:
    """For `status` and /advise, which have not loaded the session's keep-warm run."""
    run = run_control.status(advice.session.id, setup, advice.inputs.now) if advice.kept_warm_until else None
    return of(advice, setup, run)


def _next_step(advice: Advice, setup: Setup, keep_warm: KeepWarmStatus | None) -> str:
    config = setup.config
    if config.trim.automatic == "off" and not config.away.automatic:
        return ""
    cache = advice.inputs.cache
    will_trim = on_compaction.would_trim_when_cold(advice, config.trim)
    if keep_warm and keep_warm.run.warm_until:
        pings = f"pings until {words.clock(keep_warm.run.warm_until)}"
        return f"{pings}, then trims when you return" if will_trim else pings
    if not will_trim:
        return "nothing would pay yet"
    if cache.is_warm and cache.expires_at:
        return f"trims first if you return after {words.clock(cache.expires_at)}"
    return "trims before the next request"
