"""Invented sessions use the one-hour tier, which by itself is the sign of a plan."""

from tests.support import claude_root, write_json


def use_list_prices():
    """Chooses the one-hour tier in the settings, as someone with an API key would have to."""
    write_json(claude_root() / "settings.json", {"promptCacheTtl": "1h"})
