"""The one exception that commands turn into a line on standard error."""


class AdvisorError(Exception):
    """Something the user can fix. The message is one line and names the cause."""


def describe(error: Exception) -> str:
    """One line for any error, with the file it concerns."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, AdvisorError) else f"{type(error).__name__}: {error}"
