"""Our two themes, and the memory of which theme the user chose."""

from msgspec import Struct
from textual.theme import Theme

from advisor import locations, storage

DARK = Theme(
    "dark",
    primary="#5b9cf5",
    secondary="#3fb9c5",
    accent="#b184f0",
    success="#4cb873",
    warning="#f0a62e",
    error="#f0605d",
    foreground="#dde2ea",
    background="#14171d",
    surface="#1b1f27",
    panel="#262c37",
)
LIGHT = Theme(
    "light",
    primary="#2f7df0",
    secondary="#0e9fb0",
    accent="#9557e8",
    success="#21a453",
    warning="#e08a00",
    error="#ec3f3c",
    foreground="#232833",
    background="#fbfaf7",
    surface="#f1efe9",
    panel="#e4e1d9",
    dark=False,
)


class _Chosen(Struct):
    name: str
    configured: str | None  # what the config said then
    format: int = 1


def wanted(configured: str | None) -> str:
    """Whichever was changed last: the config, or the choice in the app."""
    chosen = storage.load(locations.state_file("theme", "chosen"), _Chosen)
    name = chosen.name if chosen and chosen.configured == configured else configured or DARK.name
    return "-".join(name.lower().replace("_", " ").split())


def remember(name: str, configured: str | None) -> None:
    """Raises OSError."""
    storage.save(locations.state_file("theme", "chosen"), _Chosen(name, configured))
