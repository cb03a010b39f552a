"""What keeps Claude Code from running the plugin, as far as its settings and our folders show."""

import os
import re
from pathlib import Path

from msgspec import Struct

from advisor import locations
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.fields import dig, items
from advisor.setup import plugin_files, settings_entries

_PLUGIN_ID = f"{locations.APP}@skills-dir"
_SKILLS_FOLDER = {"source": "skills-dir"}  # This stands for the skills folder in a policy's list of marketplaces.
_GUARD_MODS = ("cc-plugin-sec-default@builtin", "sec-default@builtin")  # The built-in mod that applies policy.
# A Windows share, or a folder that the automounter serves.
_NETWORK_PATH = re.compile(r"[\\/]{2}(?![?.][\\/][A-Za-z]:)|/net/|/Network/")
_ASK = "Ask your administrator to"


class Obstacle(Struct, frozen=True):
    cause: str  # Worded to follow "because".
    remedy: str


def to_plugin(root: Path, in_force: ClientSettings) -> Obstacle | None:
    return _in_policy(in_force) or _in_settings(in_force) or _in_folders(root)


def plugin_can_run(root: Path, in_force: ClientSettings) -> bool:
    return plugin_files.is_current(root) and to_plugin(root, in_force) is None


def _in_policy(in_force: ClientSettings) -> Obstacle | None:
    policy = "your organisation's policy"
    for key in ("strictKnownMarketplaces", "allowedMarketplaces"):
        allowed = in_force.managed(key)
        if isinstance(allowed, list) and _SKILLS_FOLDER not in allowed:
            cause = f"{policy} allows only listed marketplaces ({key})"
            return Obstacle(cause, f'{_ASK} add {{"source": "skills-dir"}} to that list.')
    if _SKILLS_FOLDER in items(in_force.managed("blockedMarketplaces")):
        cause = f"{policy} blocks plugins in the skills folder (blockedMarketplaces)"
        return Obstacle(cause, f"{_ASK} take skills-dir off that list.")
    locked = in_force.managed("strictPluginOnlyCustomization")
    if locked is True or "skills" in items(locked):
        return Obstacle(f"{policy} turns the skills folder off (strictPluginOnlyCustomization)", f"{_ASK} allow it.")
    if any(dig(in_force.managed("pluginConfigs"), mod, "options", "allowManagedModsOnly") for mod in _GUARD_MODS):
        return Obstacle(f"{policy} allows only its own mods (allowManagedModsOnly)", f"{_ASK} allow this one.")
    return None


def _in_settings(in_force: ClientSettings) -> Obstacle | None:
    switch = settings_entries.switched_off(in_force)
    if switch:
        return Obstacle(f"{switch} is set", f"{_ASK} lift it." if in_force.managed(switch) else "Remove that.")
    for scope, values in in_force.scopes:
        is_enabled = dig(values, "enabledPlugins", _PLUGIN_ID)
        if is_enabled is False:
            remedy = f"{_ASK} enable it." if scope == "managed" else f"Enable {_PLUGIN_ID} with /plugin."
            return Obstacle(f"it is disabled in {scope} settings (enabledPlugins)", remedy)
        if is_enabled:
            break  # The highest scope that names the plugin decides.
    return None


def _in_folders(root: Path) -> Obstacle | None:
    for folder, variable in ((root, "CLAUDE_CONFIG_DIR"), (locations.state_folder(), "SESSION_ADVISOR_STATE")):
        place = os.path.realpath(folder)
        if _NETWORK_PATH.match(place):
            cause = f"plugins cannot reach a network location such as {place}"
            return Obstacle(cause, f"Set {variable} to a folder on this machine.")
    return None
