"""The one exception that commands turn into a line on standard error."""


class AdvisorError(Exception):
    """An error that the user can fix. The message is one line and names the cause."""


def describe(error: Exception) -> str:
    """Describes any error in one line, with the name of the file concerned."""
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, or read less at once, as with --since."
    if isinstance(error, AdvisorError):
        return str(error)
    return f"{type(error).__name__}: {error}"
