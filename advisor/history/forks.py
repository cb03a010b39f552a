"""Forks, resumes and moved sessions repeat each other's history. This settles whose each response is."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.digest import Digest, PricesOf
from advisor.history.report import spend_totals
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


def _age(digest: Digest) -> tuple[float, str, str]:
    """A sort key that puts an original before its forks, since a fork usually ends later."""
    return digest.ended, digest.session, digest.project


def settle(digests: list[Digest], since: float | None = None) -> None:
    """Sorts the digests oldest first, and leaves each charge since then only in the session that first paid it."""
    digests.sort(key=_age)
    owners: dict[str, Digest] = {}
    for digest in digests:
        for key, charge in list(digest.charges.items()):
            owner = owners.get(key)
            is_too_early = since and (charge.at or 0) < since
            if is_too_early or (owner and not charge.supersedes(owner.charges[key])):
                del digest.charges[key]
                continue
            if owner:
                del owner.charges[key]
            owners[key] = digest


def drop_inherited(branch: Digest) -> None:
    """Removes the charges that a branched session copied from its parent session, as `status` does."""
    branched_at = max((charge.at or 0 for charge in branch.charges.values() if charge.inherited), default=0)
    branch.charges = {key: charge for key, charge in branch.charges.items() if not charge.inherited}
    branch.unlogged = [each for each in branch.unlogged if each.at is None or each.at > branched_at]


def shares(digests: Sequence[Digest], prices_of: PricesOf) -> dict[str, Share]:
    """The shares by session id. Afterwards, each digest holds only the charges that were counted for it."""
    oldest_first = sorted((each for each in digests if not each.is_unread), key=_age)
    latest_copies = {digest.session: digest for digest in oldest_first}
    copied_from = _originals(oldest_first)
    continued_in = _continuations(oldest_first)
    transcript_usd = {}
    for session, digest in latest_copies.items():
        unmarked = [charge for charge in digest.charges.values() if not charge.inherited]
        transcript_usd[session] = _usd(unmarked, digest, prices_of)

    settle(oldest_first)
    counted: dict[str, list[Charge]] = defaultdict(list)
    for digest in oldest_first:
        counted[digest.session] += digest.charges.values()
    shares = {}
    for session, digest in latest_copies.items():
        usd = _usd(counted[session], digest, prices_of)
        shares[session] = Share(usd, transcript_usd[session], copied_from.get(session), continued_in.get(session))
    return shares


def _usd(charges: list[Charge], digest: Digest, prices_of: PricesOf) -> float | None:
    return spend_totals.of_charges(charges, prices_of(digest)).usd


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
        holder = latest_holders.get(digest.last_request, digest)
        if holder.session != digest.session and holder.ended > digest.ended:
            continuations[digest.session] = holder.session
    return continuations
