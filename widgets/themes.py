"""Our two themes, and the memory of which theme the user chose."""

from msgspec import Struct
from textual.theme import Theme

from advisor.store import records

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
    configured: str | None  # This is the theme that the config named when the user chose another in the app.
    format: int = 1


def wanted(configured: str | None) -> str:
    """The name of the theme to use: the config's or the one chosen in the app, whichever was changed last."""
    chosen = records.THEME.load("chosen", _Chosen)
    name = configured or DARK.name
    if chosen and chosen.configured == configured:
        name = chosen.name
    return "-".join(name.lower().replace("_", " ").split())


def remember(name: str, configured: str | None) -> None:
    """Saves the theme that the user chose in the app. Raises OSError."""
    records.THEME.save("chosen", _Chosen(name, configured))
