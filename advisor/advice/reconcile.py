"""The transcript's account, corrected by the client's own figures where those are fresher and can be trusted."""

from msgspec.structs import replace

from advisor.client.bridge import Figures
from advisor.session.session import Session
from advisor.session.snapshot import Progress, Snapshot
from advisor.session.work import Turn

_ROUNDING = 2  # seconds; the client rounds its expiry up
_SAME_CONTEXT = 100  # tokens of uncached input by which its figure may pass our cached one


def reconcile(session: Session, figures: Figures | None) -> tuple[Snapshot, list[Turn]]:
    """The snapshot, and the turns that are still live."""
    snapshot, turns = session.snapshot(), session.work.turns
    if figures is None or figures.at < (session.last_activity or 0) or snapshot.prefix.context is None:
        return snapshot, turns
    # Its clock is wrong after /model, but then the rupture decides whatever the clock says.
    if figures.expires_at and snapshot.ttl and snapshot.touched:
        refreshed = figures.expires_at - snapshot.ttl
        if snapshot.touched + _ROUNDING < refreshed <= figures.at + _ROUNDING:
            snapshot = replace(snapshot, touched=refreshed)  # a /btw, which leaves no row
    index = None if snapshot.busy else _rewound_to(session, figures)
    if index is None or (prefix := turns[index].prefix) is None:
        return snapshot, turns
    lost = prefix.context is not None and prefix.epoch != snapshot.epoch
    rupture = snapshot.rupture or ("rewound" if lost else None)
    return replace(snapshot, prefix=prefix, unsent=0, rupture=rupture, progress=Progress()), turns[:index]


def _rewound_to(session: Session, figures: Figures) -> int | None:
    """After a rewind the client shows the context of the last response that is still in the conversation."""
    shown, meter, turns = figures.context, session.meter, session.work.turns
    if shown is None or shown >= meter.prefix.cached:
        return None
    for index in range(len(turns) - 1, 0, -1):
        prefix = turns[index].prefix
        if prefix is None:
            return None
        if shown and 0 <= shown - prefix.cached <= _SAME_CONTEXT:
            return index
        # It also shows 0 when a compaction has ended and its boundary is not on disk yet.
        if not shown and prefix.context is None and not meter.compactions and _clock_stood(session, figures):
            return index
    return None


def _clock_stood(session: Session, figures: Figures) -> bool:
    snapshot = session.snapshot()
    return bool(figures.expires_at and figures.expires_at <= (snapshot.touched or 0) + (snapshot.ttl or 0) + _ROUNDING)
