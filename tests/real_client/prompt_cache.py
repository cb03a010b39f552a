"""The prompt cache's documented rules, for the mock's bill.

Not modelled: the tokenizer, the smallest cacheable size, early eviction, and effort or speed as part of the key.
"""

import hashlib
import json
from typing import NamedTuple

LIFETIMES = {"5m": 300, "1h": 3_600}
BLOCKS_SEARCHED = 20  # before each breakpoint
CHARACTERS_A_TOKEN = 4


class Prefix(NamedTuple):
    """The prompt up to the end of one block."""

    key: bytes
    tokens: int
    tier: str | None  # set where the block is a breakpoint


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def tokens_in(value):
    return len(json.dumps(value)) // CHARACTERS_A_TOKEN


def prefixes_of(request):
    tools = [tool for tool in request.get("tools", ()) if not tool.get("defer_loading")]
    # The client's billing header changes with every request, and the API leaves it out of the prompt.
    system = [each for each in blocks_of(request.get("system")) if "billing-header" not in each["text"][:40]]
    said = [block for message in request["messages"] for block in blocks_of(message["content"])]
    prefix, prefixes = Prefix(request["model"].encode(), 0, None), []
    for block in tools + system + said:
        content = dict(block)
        control = content.pop("cache_control", None)
        key = hashlib.blake2b(prefix.key + json.dumps(content, sort_keys=True).encode()).digest()
        prefix = Prefix(key, prefix.tokens + tokens_in(content), control.get("ttl", "5m") if control else None)
        prefixes.append(prefix)
    return prefixes


class PromptCache:
    def __init__(self):
        self._entries = {}  # by key: when it was last used, and its tier

    def charge(self, request, now):
        """The input side of the request's usage. Stores what it writes, and renews what it reads."""
        self._entries = {key: (at, tier) for key, (at, tier) in self._entries.items() if now < at + LIFETIMES[tier]}
        prefixes = prefixes_of(request)
        breakpoints = [index for index, prefix in enumerate(prefixes) if prefix.tier]
        found = [
            prefix.tokens
            for index in breakpoints
            for prefix in prefixes[max(0, index - BLOCKS_SEARCHED) : index + 1]
            if prefix.key in self._entries
        ]
        read = cached = max(found, default=0)
        written = dict.fromkeys(LIFETIMES, 0)
        for key, tokens, tier in prefixes:
            if tokens <= read and key in self._entries:
                self._entries[key] = (now, self._entries[key][1])
            elif tier:
                self._entries[key] = (now, tier)
                written[tier] += max(0, tokens - cached)
                cached = max(cached, tokens)
        return {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {f"ephemeral_{tier}_input_tokens": count for tier, count in written.items()},
        }
