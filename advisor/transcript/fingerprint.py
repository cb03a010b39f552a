"""A small number that stands for an id or a text."""

_PRIME = 6_364_136_223_846_793_061  # It fits in 63 bits, so two texts share a remainder by chance almost never.


def fingerprint(text: str) -> int:
    """Unlike `hash`, this is the same in every process, so it can be stored. It is quicker than `hashlib`."""
    return int.from_bytes(text.encode(errors="replace"), "big") % _PRIME
