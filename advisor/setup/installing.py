"""Plans and makes what `install` sets up: the hooks, the status line, the plugin and the automatic modes."""

from pathlib import Path

from msgspec import Struct

from advisor import locations
from advisor.claude import settings
from advisor.config import Config
from advisor.errors import AdvisorError
from advisor.history.tune.setups import Changes
from advisor.hooks import shell
from advisor.setup import backups, command_line, keys, obstacles, plugin_files, settings_entries, tuning
from advisor.setup.edit import Plan
from advisor.setup.keys import Key
from advisor.setup.obstacles import Obstacle
from advisor.setup.plugin_files import Installation

SCOPES = ("user", "project", "local")
_BRAKES = [Key("brake", "loops", True), Key("brake", "limits", True)]


class Target(Struct, frozen=True):
    """Where `install` works, and what stands in its way there."""

    root: Path
    scope: str
    settings_file: Path
    adds_status_line: bool
    hooks_switch: str | None  # The setting that keeps hooks from running.
    obstacle: Obstacle | None  # What keeps the plugin from running.


class Install(Struct, frozen=True):
    """One way to set up. Nothing is written until it is applied."""

    root: Path
    plan: Plan
    plugin: Installation | None

    def apply(self) -> tuple[bool, list[Path]]:
        """Returns whether the plugin's copy changed, and the backups."""
        self.plan.require_ready()
        # The plugin goes first, because the settings may be giving up hooks whose work it takes over.
        has_new_plugin = self.plugin is not None and plugin_files.install(self.root, self.plugin)
        return has_new_plugin, self.plan.apply()


def target(root: Path, scope: str, adds_status_line: bool) -> Target:
    # What is installed for the user serves every project, so one project's settings are no obstacle to it.
    in_force = settings.load(root, None if scope == "user" else Path.cwd(), {})
    switch = settings_entries.switched_off(settings.load(root, Path.cwd(), {}))
    obstacle = obstacles.to_plugin(root, in_force)
    return Target(root, scope, _settings_file(root, scope), adds_status_line, switch, obstacle)


def plain(target: Target, adds_plugin: bool, asks_when_cold: bool | None = None) -> Install:
    """The hooks. A plugin that is there is brought up to date, and keeps `asks_when_cold` if that is None."""
    return _install(Plan(), target, adds_plugin, asks_when_cold)


def automatic(target: Target, changes: Changes) -> Install:
    install = plain(target, adds_plugin=True)
    wanted = [*tuning.keys_for(changes), *_BRAKES]
    tuning.put_in_force(install.plan, target.root, "the automatic set-up", wanted, by_install=True)
    return install


def advice_only(target: Target, config: Config) -> Install:
    """Takes back an earlier automatic set-up, and turns off any mode that `tune` or the user turned on."""
    plan = Plan()
    earlier = [applied for applied in tuning.history(plan, target.root) if applied.by_install]
    tuning.take_back(plan, target.root, earlier)
    install = _install(plan, target, adds_plugin=True, asks_when_cold=True)

    switches = []
    if config.away.automatic:
        switches.append(Key("away", "automatic", False))
    if config.trim.automatic != "off":
        switches.append(Key("trim", "automatic", "off"))
    still_on = [key for key in switches if keys.value_of(plan, locations.config_file(), key) is not None]
    tuning.put_in_force(plan, target.root, "advice only", still_on, by_install=True)
    return install


def _install(plan: Plan, target: Target, adds_plugin: bool, asks_when_cold: bool | None) -> Install:
    program = command_line.program()
    plugin = None
    if plugin_files.is_present(target.root) or (adds_plugin and not target.obstacle):
        plugin_files.require_room(target.root)
        earlier = plugin_files.installed(target.root) or Installation(program, scope=target.scope)
        if asks_when_cold is None:
            asks_when_cold = earlier.asks_when_cold
        plugin = Installation(program, scope=earlier.scope, asks_when_cold=asks_when_cold)

    events = list(settings_entries.EVENTS)
    if plugin and not target.obstacle:
        events.remove("SessionStart")  # The plugin delivers a waiting brief itself.
    path = target.settings_file
    values = plan.settings(path)
    try:
        plan.set_settings(path, settings_entries.with_hooks(values, program, events))
        if target.adds_status_line or settings_entries.parse(values.get("statusLine"), "statusline"):
            _add_status_line(plan, target, program)
    except AdvisorError as error:
        raise AdvisorError(f"{path} was left alone: {error}") from error
    return Install(target.root, plan, plugin)


def _add_status_line(plan: Plan, target: Target, program: list[str]) -> None:
    """The user's own status line must go on working if session-advisor is removed."""
    path = target.settings_file
    theirs = settings_entries.inherited_status_line(settings.load(target.root, Path.cwd(), {}))
    # A project's file is shared through git, so it only points to a private copy of the user's command.
    is_shared = target.scope == "project" and bool(theirs)
    fallback = theirs
    if is_shared:
        fallback = command_line.run_saved_command(backups.status_line_file(path), shell.is_powershell())
    values = settings_entries.with_status_line(plan.settings(path), program, target.scope != "user", fallback)
    plan.set_settings(path, values)

    ours = settings_entries.parse(values.get("statusLine"), "statusline")
    if theirs and is_shared and ours and ours.arguments == ["--inherit"]:
        plan.set_note(backups.status_line_file(path), theirs.encode(errors="replace").decode())


def _settings_file(root: Path, scope: str) -> Path:
    """A scope can have several files. We use the one that already has our entries, or else the first."""
    paths = settings.files_by_scope(root, Path.cwd())[scope]
    for path in paths:
        if settings_entries.installed_commands(settings.read_file(path)):
            return path
    return paths[0]
