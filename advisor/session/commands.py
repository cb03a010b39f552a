"""What a shell command is for, as far as its text tells."""

import re
from functools import lru_cache

_GIT = r"\bgit (?:-[cC] \S+ )*"
_SHIPS = re.compile(rf"\bgh pr (create|merge)\b|{_GIT}(commit|push)\b(?![^\n;&|]*--(?:dry-run|delete))")
_CHECKS = re.compile(
    r"(?:^|[;&|(\n] *|\b(?:run|uvx?|npx|exec|-m|go|cargo|npm|pnpm|yarn|bun|make|mix|mvn|gradlew?|dotnet|swift|mise) +)"
    r"(?:[\w./]*/)?(?:tests?|pytest|unittest|jest|vitest|rspec|tox|lint|vet|clippy|check|typecheck|build"
    r"|ruff|mypy|tsc|eslint|golangci-lint)\b(?! -[a-z] )"
)
_DISCARDS = re.compile(rf"{_GIT}(?:checkout (?:\S+ )?-- |checkout \.|restore (?!--staged)|reset --hard|revert )")
_SHIPPED = {
    "merge": "A pull request was merged",
    "create": "A pull request was opened",
    "push": "The work was pushed",
    "commit": "A commit was made",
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
def is_check(command: str) -> bool:
    """A test, a build or a linter."""
    return _CHECKS.search(headline(command)[:400]) is not None and not command.startswith(
        ("grep", "rg ", "echo", "gh ")
    )


@lru_cache(maxsize=512)
def discards_work(command: str) -> bool:
    return _DISCARDS.search(headline(command)) is not None
