"""Recognises shell commands that run checks or ship work, from their text and their output."""

import re
from functools import lru_cache

_GIT = r"\bgit (?:-[cC] \S+ )*"
_SHIPS = re.compile(rf"\bgh pr (create|merge)\b|{_GIT}(commit|push)\b(?![^\n;&|]*--(?:dry-run|delete))")
_CHECK_NAMES = (
    "tests|test|pytest|unittest|jest|vitest|rspec|tox|lint|vet|clippy|check|typecheck|build"
    "|ruff|mypy|tsc|eslint|golangci-lint"
)
_CHECK_WORDS = frozenset(_CHECK_NAMES.encode().split(b"|"))
_ALL_BUT_LETTERS_TO_SPACES = bytes(code if chr(code).isalpha() else ord(" ") for code in range(128)).ljust(256)
_CHECKS = re.compile(
    r"(?:^|[;&|(\n] *|\b(?:run|uvx?|npx|exec|-m|go|cargo|npm|pnpm|yarn|bun|make|mix|mvn|gradlew?|dotnet|swift|mise) +)"
    rf"(?:[\w./]*/)?({_CHECK_NAMES})\b(?![/.]| -[a-z] )"
)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_FAILURE = r"(?m)^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|errors?)\b|\berror TS\d|^npm ERR!"
_QUEUED = r"(?i)--auto\b|--disable-auto|merge queue|auto-merge|automatically merged"
_COMMIT = r"(?m)^\[[^\]\n]{1,200} (\w{7,40})\] (.*)"
_PULL_REQUEST = r"https?://\S+/(?:pull|merge_requests)/\d+"
_END_CHARS = 1_000  # Only this many characters at each end of a command's output are searched for a verdict.

MERGED = "A pull request was merged"
OPENED = "A pull request was opened"
PUSHED = "The work was pushed"
COMMITTED = "A commit was made"
_SHIPPED = {"merge": MERGED, "create": OPENED, "push": PUSHED, "commit": COMMITTED}


def words_in(command: str) -> set[bytes]:
    """The command's words in lower case. Looking a word up in this set is far quicker than trying a pattern."""
    return set(command.encode(errors="replace").lower().translate(_ALL_BUT_LETTERS_TO_SPACES).split())


def headline(command: str) -> str:
    """The command without the body of a here-document, which may mention anything."""
    before, marker, after = command.partition("<<")
    if not marker:
        return command
    if "\nEOF" not in after:
        return f"{before}<<…"
    rest = after.rpartition("\nEOF")[2]
    return f"{before}<<…{rest}"


def ships(command: str, output: str) -> tuple[str, ...]:
    """The ways in which a successful command shipped work, most final first. A queued merge ships nothing."""
    if "gh pr " not in command and "commit" not in command and "push" not in command:
        return ()
    verbs = {pull or git for pull, git in _SHIPS.findall(headline(command))}
    if "merge" in verbs and re.search(_QUEUED, f"{headline(command)}\n{_ends(output)}"):
        return ()
    return tuple(said for verb, said in _SHIPPED.items() if verb in verbs)


def commits(command: str, output: str) -> list[str]:
    """The commits that git reports in a command's output, even if a later step of the command failed."""
    if "commit" not in command:
        return []
    return [f"{commit} {subject}" for commit, subject in re.findall(_COMMIT, output)]


def pull_request(output: str) -> str:
    found = re.search(_PULL_REQUEST, output)
    return found[0] if found else ""


@lru_cache(maxsize=512)
def check_of(command: str) -> str | None:
    """The name of the test, build or linter that a command runs, such as "pytest". In a chain, the last counts."""
    if command.startswith(("grep", "rg ", "echo", "gh ", "git ", "ls ", "cat ", "find ")):
        return None
    unquoted = _QUOTED.sub("", headline(command)[:400])
    if _CHECK_WORDS.isdisjoint(words_in(unquoted)):
        return None
    found = _CHECKS.findall(unquoted)
    return found[-1] if found else None


def failure_lines(output: str) -> str:
    """The first output lines that mention a failure, or the last lines if none does."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    failures = [line for line in lines if re.search("fail|error|panic", line.lower())]
    return "\n".join(failures[:5] or lines[-3:])


def symptom(failure: str) -> str:
    """A failure's text without its digits, since times and line numbers differ from run to run."""
    return re.sub(r"\d+", "", failure)


def hides_failure(command: str, output: str) -> bool:
    """Whether a piped check failed. A pipe, as into `tail`, hides the check's exit status."""
    if "|" not in command:
        return False
    ends = _ends(output)
    # The failure pattern is slow, so a plain search for its words comes first.
    has_clue = any(clue in ends for clue in ("FAIL", " failed", "error", "ERR!"))
    return has_clue and re.search(_FAILURE, ends) is not None


def _ends(output: str) -> str:
    if len(output) <= 2 * _END_CHARS:
        return output
    return f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"
