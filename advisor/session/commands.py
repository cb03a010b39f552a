"""What a shell command is for, as far as its text tells."""

import re
from functools import lru_cache

_GIT = r"\bgit (?:-[cC] \S+ )*"
_SHIPS = re.compile(rf"\bgh pr (create|merge)\b|{_GIT}(commit|push)\b(?![^\n;&|]*--(?:dry-run|delete))")
_CHECKS = re.compile(
    r"(?:^|[;&|(\n] *|\b(?:run|uvx?|npx|exec|-m|go|cargo|npm|pnpm|yarn|bun|make|mix|mvn|gradlew?|dotnet|swift|mise) +)"
    r"(?:[\w./]*/)?(tests?|pytest|unittest|jest|vitest|rspec|tox|lint|vet|clippy|check|typecheck|build"
    r"|ruff|mypy|tsc|eslint|golangci-lint)\b(?! -[a-z] )"
)
_DISCARDS = re.compile(rf"{_GIT}(?:checkout (?:\S+ )?-- |checkout \.|restore (?!--staged)|reset --hard|revert )")
_FAILURE = re.compile(r"^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|errors?)\b|\berror TS\d|^npm ERR!", re.MULTILINE)
COMMITTED = "A commit was made"
_SHIPPED = {
    "merge": "A pull request was merged",
    "create": "A pull request was opened",
    "push": "The work was pushed",
    "commit": COMMITTED,
}


def headline(command: str) -> str:
    """The command without the body of a here-document, which may mention anything."""
    before, marker, after = command.partition("<<")
    if not marker:
        return command
    return before + "<<…" + after.rpartition("\nEOF")[2] * ("\nEOF" in after)


@lru_cache(maxsize=512)
def ships(command: str) -> str | None:
    verbs = {pull or git for pull, git in _SHIPS.findall(headline(command))}
    return next((said for verb, said in _SHIPPED.items() if verb in verbs), None)


@lru_cache(maxsize=512)
def check_of(command: str) -> str | None:
    """The word that makes it a test, a build or a linter. In a chain the last one counts."""
    found = None if command.startswith(("grep", "rg ", "echo", "gh ")) else _CHECKS.findall(headline(command)[:400])
    return found[-1] if found else None


def is_check(command: str) -> bool:
    return check_of(command) is not None


def symptom(output: str) -> str:
    """The lines that name what failed, without the times and line numbers that differ from run to run."""
    named = [line for line in output.splitlines() if re.search("fail|error|panic", line.lower())]
    return re.sub(r"\d+", "", "\n".join(named[:5]) or output)[:400]


def hides_failure(command: str, output: str) -> bool:
    """A pipe, as into `tail`, gives a failing check the exit status of a passing one."""
    return "|" in command and is_check(command) and _FAILURE.search(output) is not None


@lru_cache(maxsize=512)
def discards_work(command: str) -> bool:
    return _DISCARDS.search(headline(command)) is not None
