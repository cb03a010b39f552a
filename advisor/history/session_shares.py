"""What each session counts for when sessions repeat each other's history, and which session continues which."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.config import Setup
from advisor.history.report import spend_totals
from advisor.history.session_figures import Digest
from advisor.session.meter.ledger import Charge


class Share(Struct, frozen=True):
    usd: float | None  # What the report counts under this session. None if that is unknown.
    transcript_usd: float | None  # What `status` gives, which includes any copies that a fork did not mark.
    copied_from: str | None  # The latest earlier session whose history this one repeats.
    continued_in: str | None  # The latest session that has this one's last reply, and so makes this one stale.

    @property
    def copied_usd(self) -> float:
        """How much more the transcript shows than the report counts."""
        if self.usd is None or self.transcript_usd is None:
            return 0
        return max(0, self.transcript_usd - self.usd)

    @property
    def kinship(self) -> str:
        if self.continued_in:
            return f"continued in {self.continued_in[:8]}"
        if self.copied_from:
            return f"carries on from {self.copied_from[:8]}"
        return ""


def of_digests(digests: Sequence[Digest], setup: Setup) -> dict[str, Share]:
    """The shares by session id. Afterwards, each digest holds only the charges that were counted for it."""
    oldest_first = sorted((each for each in digests if not each.is_unread), key=spend_totals.age)
    latest_copies = {digest.session: digest for digest in oldest_first}
    copied_from = _originals(oldest_first)
    continued_in = _continuations(oldest_first)
    transcript_usd = {}
    for session, digest in latest_copies.items():
        unmarked = [charge for charge in digest.charges.values() if not charge.inherited]
        transcript_usd[session] = _usd(unmarked, digest, setup)

    spend_totals.keep_once(oldest_first, since=None)
    counted: dict[str, list[Charge]] = defaultdict(list)
    for digest in oldest_first:
        counted[digest.session] += digest.charges.values()
    shares = {}
    for session, digest in latest_copies.items():
        usd = _usd(counted[session], digest, setup)
        shares[session] = Share(usd, transcript_usd[session], copied_from.get(session), continued_in.get(session))
    return shares


def _usd(charges: list[Charge], digest: Digest, setup: Setup) -> float | None:
    return spend_totals.of_charges(charges, setup.for_transcript(digest.transcript).price_table).usd


def _originals(oldest_first: list[Digest]) -> dict[str, str]:
    originals = {}
    latest_holders: dict[str, str] = {}
    for digest in oldest_first:
        holders = Counter(latest_holders[key] for key in digest.charges if key in latest_holders)
        del holders[digest.session]
        if holders:
            originals[digest.session] = max(holders, key=holders.__getitem__)
        latest_holders.update(dict.fromkeys(digest.charges, digest.session))
    return originals


def _continuations(oldest_first: list[Digest]) -> dict[str, str]:
    continuations = {}
    latest_holders: dict[str, Digest] = {}
    for digest in oldest_first:
        latest_holders.update(dict.fromkeys(digest.charges, digest))
    for digest in oldest_first:
        if not digest.requests:
            continue
        holder = latest_holders.get(digest.requests[-1].id, digest)
        if holder.session != digest.session and holder.ended > digest.ended:
            continuations[digest.session] = holder.session
    return continuations
