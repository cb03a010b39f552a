"""Reads Claude Code's settings from every scope that we can see: managed, local, project and user."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from advisor.claude.sessions import repository
from advisor.errors import AdvisorError, describe
from advisor.usage import FIVE_MINUTES, ONE_HOUR
from advisor.words import problem

MAX_BYTES = 4 << 20
# The values of these environment variables are stored and shown, so never list a variable that holds a secret.
VARIABLES = (
    "ANTHROPIC_MODEL",
    "AWS_REGION",
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
    "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
    "CLAUDE_CODE_DISABLE_1M_CONTEXT",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION",
    "CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    "CLAUDE_CODE_PROMPT_CACHE_TTL",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLOUD_ML_REGION",
    "DISABLE_AUTO_COMPACT",
    "DISABLE_COMPACT",
    "ENABLE_PROMPT_CACHING_1H",
    "ENABLE_PROMPT_CACHING_1H_BEDROCK",
    "FORCE_PROMPT_CACHING_5M",
)
_THRESHOLD = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
_LOWERED_THRESHOLD = "1"
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED_FILE = Path(_MANAGED.get(sys.platform, "/etc/claude-code"), "managed-settings.json")


class ClientSettings(Struct, frozen=True):
    scopes: tuple[tuple[str, dict[str, Any]], ...] = ()  # The scope with the highest precedence comes first.
    variables: dict[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    window_is_in_doubt: bool = False  # The running client may have another window than `scopes` give.

    def get(self, key: str) -> object:
        for _, values in self.scopes:
            if key in values:
                return values[key]
        return None

    def managed(self, key: str) -> object:
        """A setting from the managed scope alone, for settings that only an organisation can make."""
        return dict(self.scopes).get("managed", {}).get(key)

    def is_set(self, variable: str) -> bool:
        return self.variables.get(variable, "").strip().lower() in ("1", "true", "yes", "on")

    @property
    def betas_are_off(self) -> bool:
        """Whether requests go without the API's experimental features."""
        return self.is_set("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS") or self.uses_cloud_provider

    @property
    def uses_cloud_provider(self) -> bool:
        return self.is_set("CLAUDE_CODE_USE_BEDROCK") or self.is_set("CLAUDE_CODE_USE_VERTEX")

    @property
    def chosen_ttl(self) -> int | None:
        """The conversation's TTL in seconds, if a setting or a variable chooses one."""
        return self._ttl("CLAUDE_CODE_PROMPT_CACHE_TTL", "promptCacheTtl")

    @property
    def side_ttl(self) -> int:
        """The subagent TTL in seconds. Compactions write to this tier, whatever the conversation's is."""
        return self._ttl("CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL", "subagentPromptCacheTtl") or FIVE_MINUTES

    def _ttl(self, variable: str, setting: str) -> int | None:
        if self.is_set("FORCE_PROMPT_CACHING_5M"):
            return FIVE_MINUTES
        for choice in (self.variables.get(variable, "").strip(), self.get(setting)):
            if choice == "5m":
                return FIVE_MINUTES
            if choice == "1h":
                return ONE_HOUR
        if self.is_set("ENABLE_PROMPT_CACHING_1H"):
            return ONE_HOUR
        if self.is_set("ENABLE_PROMPT_CACHING_1H_BEDROCK") and self.is_set("CLAUDE_CODE_USE_BEDROCK"):
            return ONE_HOUR
        return None


def files(root: Path, project: str | Path | None) -> dict[str, Path]:
    """Every settings file, in order of precedence. A scope's files have keys such as "local" and "local 2"."""
    found = {}
    for scope, paths in files_by_scope(root, project).items():
        found[scope] = paths[0]
        for number, path in enumerate(paths[1:], start=2):
            found[f"{scope} {number}"] = path
    return found


def files_by_scope(root: Path, project: str | Path | None) -> dict[str, list[Path]]:
    """The settings files of each scope. Both the scopes and their files come with the highest precedence first."""
    drop_ins = sorted(MANAGED_FILE.with_suffix(".d").glob("[!.]*.json"), reverse=True)
    found = {"managed": [root / "remote-settings.json", *drop_ins, MANAGED_FILE]}
    if project and "\0" not in str(project):
        folder = Path(project)
        homes = [folder]
        if folder.is_absolute():
            top = repository.main_checkout(folder)
            if top and top not in (folder, Path.home()):
                homes.insert(0, top)
        found["local"] = [home / ".claude/settings.local.json" for home in homes]
        found["project"] = [folder / ".claude/settings.json"]
    return found | {"user": [root / "settings.json"]}


def read_file(path: Path) -> dict[str, Any]:
    """The settings in one file, or none if the file is absent or blank. Raises AdvisorError if the file is broken."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AdvisorError(f"{path} is larger than {MAX_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            return {}
        values = json.loads(text)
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


def users_own(variables: Mapping[str, str], earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """The variables without the threshold that our plugin lowers for one request, which its child processes inherit.

    Nobody could work with that value. `earlier` are the same client's variables, which hold the user's own.
    """
    own = dict(variables)
    if own.get(_THRESHOLD) == _LOWERED_THRESHOLD:
        del own[_THRESHOLD]
        if earlier and _THRESHOLD in earlier:
            own[_THRESHOLD] = earlier[_THRESHOLD]
    return own


def load(root: Path, project: str | Path | None, environment: Mapping[str, str]) -> ClientSettings:
    scopes = []
    problems = []
    for scope, paths in files_by_scope(root, project).items():
        values: dict[str, Any] = {}
        for path in reversed(paths):
            try:
                values = merged(values, read_file(path))
            except AdvisorError as error:
                problems.append(problem(f"Settings ignored. {error}"))
        scopes.append((scope, values))

    variables = users_own(environment)
    for _, values in reversed(scopes):
        block = values.get("env")
        if isinstance(block, dict):
            variables |= {name: str(block[name]) for name in VARIABLES if name in block}
    return ClientSettings(tuple(scopes), variables, tuple(dict.fromkeys(problems)))


def merged(lower: Any, higher: Any) -> Any:
    if isinstance(lower, dict) and isinstance(higher, dict):
        return lower | {key: merged(lower.get(key), value) for key, value in higher.items()}
    if isinstance(lower, list) and isinstance(higher, list):
        return lower + higher
    return higher
