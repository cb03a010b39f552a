"""Claude Code's settings, from every scope that we can see."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from advisor.errors import AdvisorError, describe
from advisor.words import one_line

MAX_BYTES = 4 << 20
VARIABLES = (
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
    "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
    "CLAUDE_CODE_DISABLE_1M_CONTEXT",
    "CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    "CLAUDE_CODE_PROMPT_CACHE_TTL",
    "DISABLE_AUTO_COMPACT",
    "DISABLE_COMPACT",
    "FORCE_PROMPT_CACHING_5M",
)
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED_FILE = Path(_MANAGED.get(sys.platform, "/etc/claude-code"), "managed-settings.json")


class ClientSettings(Struct, frozen=True):
    scopes: tuple[tuple[str, dict[str, Any]], ...] = ()  # highest first
    variables: dict[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()

    def get(self, key: str) -> object:
        return next((values[key] for _, values in self.scopes if key in values), None)

    def is_set(self, variable: str) -> bool:
        return self.variables.get(variable, "").strip().lower() in ("1", "true", "yes", "on")


def files(root: Path, project: str | Path | None) -> dict[str, Path]:
    """By scope, highest first."""
    found = {"managed": MANAGED_FILE}
    if project:
        found |= {
            "local": Path(project, ".claude/settings.local.json"),
            "project": Path(project, ".claude/settings.json"),
        }
    return found | {"user": root / "settings.json"}


def read_file(path: Path) -> dict[str, Any]:
    """Empty where the file is absent or blank. Raises AdvisorError where it is broken."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AdvisorError(f"{path} is larger than {MAX_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
        values = json.loads(text) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise AdvisorError(f"Cannot read {describe(error)}") from error
    except UnicodeError as error:
        raise AdvisorError(f"{path} is not saved as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise AdvisorError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(values, dict):
        raise AdvisorError(f"{path} does not hold a JSON object")
    return values


def own_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in VARIABLES if name in os.environ}


def load(root: Path, project: str | Path | None, environment: Mapping[str, str]) -> ClientSettings:
    scopes, problems, variables = [], [], dict(environment)
    for scope, path in files(root, project).items():
        try:
            scopes.append((scope, read_file(path)))
        except AdvisorError as error:
            problems.append(one_line(f"Settings ignored. {error}", 500))
    for _, values in reversed(scopes):
        if isinstance(block := values.get("env"), dict):
            variables |= {name: str(block[name]) for name in VARIABLES if name in block}
    return ClientSettings(tuple(scopes), variables, tuple(problems))
