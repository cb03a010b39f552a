"""Works out from a shell command's text what the command changed, by knowing common programs and verbs."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from advisor import words
from advisor.session.work import check_and_ship_commands

_FILE_PROGRAMS = frozenset(
    {"rm", "rmdir", "unlink", "mv", "cp", "ln", "chmod", "chown", "tee", "touch", "rsync", "scp", "patch", "truncate"}
    | {"del", "remove-item", "move-item", "copy-item", "rename-item"}
)
_REMOVERS = frozenset({"rm", "unlink", "del", "remove-item", "git rm"})
_MOVERS = frozenset({"mv", "move-item", "git mv"})
_GIT_VERBS = frozenset(
    {"commit", "push", "pull", "merge", "rebase", "reset", "revert", "cherry-pick", "checkout", "switch", "restore"}
    | {"rm", "mv", "clean", "am", "apply", "init", "clone", "update-ref", "filter-repo"}
)
# These git verbs can either list or change things. Each pattern matches the arguments of a change.
_GIT_LISTING_VERBS = {
    "tag": r"(?!.*(?:--list|--contains|--points-at|--sort|--merged|-l\b|-n))\S",
    "branch": r"(?:-[dDmMfu]\b|--(?:delete|move|force|set-upstream)|[^-])",
    "stash": r"(?!list|show)",
    "worktree": r"add|remove|move|prune",
    "remote": r"add|remove|rm|rename|set-url",
    "submodule": r"add|update|deinit",
    "config": r"(?:--\w+ )?[\w.-]+\.\w+ \S|.*--unset",
}
_VERBS = frozenset(
    {"install", "uninstall", "add", "remove", "rm", "delete", "destroy", "drop", "prune", "purge", "create", "update"}
    | {"upgrade", "publish", "unpublish", "deploy", "release", "migrate", "rollback", "apply", "push", "upload", "tag"}
    | {"merge", "close", "reopen", "edit", "comment", "set", "restart", "stop", "start", "up", "down", "seed"}
    | {"kill", "pkill", "killall", "dropdb", "createdb", "scale", "sync", "cp", "mv", "reset", "enable", "disable"}
)
_READING_VERBS = frozenset({"list", "ls", "view", "show", "status", "get", "describe", "diff", "test", "build", "help"})
_READERS = frozenset(
    {"grep", "rg", "egrep", "echo", "printf", "cat", "head", "tail", "ls", "find", "sed", "awk", "jq", "wc", "sort"}
    | {"which", "type", "man", "diff", "test", "[", "[[", "for", "set", "export", "pytest", "pgrep", "stat", "file"}
    | {"mkdir", "tree", "du", "cut", "tr", "uniq", "sleep", "case", "read", "command", "curl", "perl"}
)
_SKIPPED_STEPS = ("#", "grep ", "head ", "tail ", "ls ", "find ", "git add ", "git diff", "git log", "git status")
_PREFIXES = frozenset({"sudo", "env", "time", "nohup", "do", "then", "else", "if", "!", "{", "xargs"})
_SQL_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3"})
_SQL_CHANGE = r"(?i)\b(?:drop|alter|create|truncate|insert|update|delete|grant)\s"
_HTTP_CHANGE = r"(?:-X|--request|--method)[ =]?(?:POST|PUT|PATCH|DELETE)\b"
_SUBCOMMAND_OR_SCRIPT = r"[a-z:.]+|[\w./-]+\.(?:sh|py|js|ts|ps1)"
_ONLY_LOOKS = frozenset({"--dry-run", "--help", "--check", "--version"})

# A command with none of these words is not parsed. Most commands have none, so reading stays quick.
_CLUES = _FILE_PROGRAMS | _VERBS | _SQL_CLIENTS | {"post", "put", "xpost", "xput", "xpatch", "xdelete", "item"}
_GIT_CLUES = _GIT_VERBS | set(_GIT_LISTING_VERBS) | {"cherry", "filter"}
_EDITS_IN_PLACE = re.compile(r" -[a-zA-Z]?i\b")
_WRITES_A_FILE = re.compile(r" >>? ?(?!/dev/|&)")
_CLUE_BYTES = frozenset(clue.encode() for clue in _CLUES)
_GIT_CLUE_BYTES = frozenset(clue.encode() for clue in _GIT_CLUES)

_HERE_DOCUMENT = re.compile(
    r"""<<(?<!<<<)-? ?['"]?(?P<name>[A-Za-z_]\w*)['"]?(?P<rest_of_command>.*)\n(?P<first_line>.*)"""
)
# These patterns use possessive quantifiers (++ and *+), so that matching takes linear time.
_QUOTED = r""""(?:[^"\\]++|\\.)*+"|'[^']*+'|\$\([^()]*+\)|\\.|[<>]&|&>|[$<>]"""
_STEP = rf"""#[^\n]*+|(?:[^\n;&|()"'\\$<>#]++|{_QUOTED}|(?<=\S)#)++"""
_WORD = rf"""(?:[^\s;&|()"'\\$<>]++|{_QUOTED})++"""
_TEMPORARY = r"(?i)(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|$)|/dev/|\$\{?TMPDIR|.*/AppData/Local/Temp/"
_LONGEST_STEP = 300
_LEADING_CD = re.compile(r"""cd ("[^"]+"|'[^']+'|[^\s;&|]+)""")


class Removal(Struct, frozen=True):
    """A path that was deleted or moved. It may be a folder or a glob, and relative to the session's first folder."""

    path: str
    moved_to: str = ""
    into_folder: bool = False  # The command shows that `moved_to` is a folder, and not the new name.


class ShellChange(Struct, frozen=True):
    """One step of a command that changed something."""

    text: str
    folder: str  # The folder in which the step ran, or empty for the session's first folder.
    paths: tuple[str, ...]  # The paths that the step changed, or the step's folder if the paths are unknown.
    removals: tuple[Removal, ...]


def is_temporary(path: str) -> bool:
    return re.match(_TEMPORARY, path.replace("\\", "/")) is not None


def folder_after(command: str, folder: str) -> str:
    """The shell's folder after a command. Only a `cd` at the start of the command is followed."""
    found = _LEADING_CD.match(command)
    if not found:
        return folder
    return _resolved(found[1].strip("\"'"), folder)


def changes_in(command: str, folder: str) -> list[ShellChange]:
    if "<<" in command:
        command = _without_documents(command)
    if not _may_change(command):
        return []
    changes = []
    variables: dict[str, str] = {}
    for step in _steps(command):
        arguments = _arguments(step, variables)
        if len(arguments) > 1 and arguments[0] == "cd":
            folder = _resolved(arguments[1], folder)
        elif arguments:
            change = _change(step, arguments, folder)
            if change:
                changes.append(change)
    return changes


def _may_change(command: str) -> bool:
    found = check_and_ship_commands.words_in(command)
    if not _CLUE_BYTES.isdisjoint(found) or (b"git" in found and not _GIT_CLUE_BYTES.isdisjoint(found)):
        return True
    if (b"sed" in found or b"perl" in found) and _EDITS_IN_PLACE.search(command):
        return True
    return not found.isdisjoint((b"cat", b"echo", b"printf")) and _WRITES_A_FILE.search(command) is not None


def _steps(command: str) -> Iterator[list[str]]:
    """Yield the words of each simple command, quotes included. Common read-only commands are skipped for speed."""
    for step in re.findall(_STEP, command.replace("\\\n", " ")):
        step = step.strip()
        if step and (not step.startswith(_SKIPPED_STEPS) or "-delete" in step):
            yield [word for word in re.findall(_WORD, step) if not word.startswith("2>")]


def _without_documents(command: str) -> str:
    """Cut each here-document to its first line, which may be a commit's subject. The rest is not commands."""
    kept = ""
    while opening := _HERE_DOCUMENT.search(command):
        first_line = re.sub(r"""["'\\]""", "", opening["first_line"])
        kept += f"{command[: opening.start()]}'{first_line}'{opening['rest_of_command']}"
        closing = f"\n{opening['name']}"
        command = command[opening.start("first_line") - 1 :].replace("\t", "").partition(closing)[2]
    return re.sub(r"\$\(cat '([^']*)'\s*\)", r"\1", kept + command)


def _arguments(step: list[str], variables: dict[str, str]) -> list[str]:
    """A step's unquoted words, from the program's name on. Leading assignments are stored in `variables`."""
    arguments: list[str] = []
    for token in step:
        word = token.replace('"', "").replace("'", "")
        if "$" in word:
            word = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), word)[:_LONGEST_STEP]
        if arguments:
            arguments.append(word)
        elif "=" in word:
            name, _, value = word.partition("=")
            variables[name] = "/tmp/new" if "mktemp" in value else value
        elif word not in _PREFIXES:
            arguments.append(word)
    return arguments


def _change(step: list[str], arguments: list[str], folder: str) -> ShellChange | None:
    program = words.file_name(arguments[0]).lower()
    rest = arguments[1:]
    if not _ONLY_LOOKS.isdisjoint(rest):
        return None
    place = folder
    if program == "git":
        while len(rest) > 1 and rest[0].startswith("-"):
            option = rest.pop(0)
            if option == "-C":
                place = _resolved(rest.pop(0), place)
            elif option == "-c":
                rest.pop(0)
        if not rest or not _git_changes(rest[0], rest[1:]):
            return None
        program = f"git {rest.pop(0)}"
    elif program not in _FILE_PROGRAMS and not _program_changes(program, rest):
        return None
    paths = [_resolved(path, place) for path in _changed_paths(program, rest)]
    text = words.clip(" ".join(map(_first_line, step)), _LONGEST_STEP)
    return ShellChange(text, folder, tuple(paths or [place]), _removals(program, rest, paths))


def _first_line(word: str) -> str:
    """Shorten a quoted argument of many lines, such as a commit message, to its first line."""
    first, newline, _ = word.partition("\n")
    return f"{first}…{word[-1]}" if newline else word


def _git_changes(verb: str, arguments: list[str]) -> bool:
    if verb in _GIT_LISTING_VERBS:
        return re.match(_GIT_LISTING_VERBS[verb], " ".join(arguments)) is not None
    return verb in _GIT_VERBS


def _program_changes(program: str, arguments: list[str]) -> bool:
    if program in ("sed", "perl"):
        return any(re.match(r"-[a-zA-Z]?i", each) for each in arguments)
    if program in ("cat", "echo", "printf"):
        return bool(_redirected_to(arguments))
    if program == "find":
        return "-delete" in arguments
    if program in _SQL_CLIENTS:
        return re.search(_SQL_CHANGE, " ".join(arguments)) is not None
    if program in ("curl", "gh") and re.search(_HTTP_CHANGE, " ".join(arguments)):
        return True
    if program in _READERS or (program in ("bash", "sh") and "-n" in arguments):
        return False
    # The verb may be the program's name, a script's name or a subcommand: deploy.sh, npm run db:migrate, gh pr merge.
    names = [each for each in (program, *arguments[:4]) if re.fullmatch(_SUBCOMMAND_OR_SCRIPT, each)]
    parts = set(re.split(r"[\s:._-]", " ".join(map(words.file_name, names))))
    return not _VERBS.isdisjoint(parts) and _READING_VERBS.isdisjoint(parts)


def _redirected_to(arguments: list[str]) -> list[str]:
    targets = []
    for word, following in pairwise([*arguments, ""]):
        if re.fullmatch(r">>?(?:[^\s&>]\S*)?", word):
            targets.append(word.lstrip(">") or following)
    return [target for target in targets if not target.startswith("/dev/")]


def _changed_paths(program: str, arguments: list[str]) -> list[str]:
    if program in ("cat", "echo", "printf"):
        return _redirected_to(arguments)
    operands = [each for each in arguments if each and not each.startswith(("-", ">", "&>", "<"))]
    if program in ("cp", "ln", "rsync", "sed", "perl", "chmod", "chown", "git clone", "git init"):
        return operands[-1:]
    if program in _FILE_PROGRAMS or program in _REMOVERS or program in _MOVERS:
        return operands
    return []


def _removals(program: str, arguments: list[str], paths: list[str]) -> tuple[Removal, ...]:
    if program in _REMOVERS and "--cached" not in arguments:
        return tuple(Removal(path) for path in paths)
    if program in _MOVERS and len(paths) > 1:
        into_folder = len(paths) > 2 or arguments[-1].endswith(("/", "."))
        return tuple(Removal(path, paths[-1] or ".", into_folder) for path in paths[:-1])
    return ()


def _resolved(path: str, folder: str) -> str:
    path = path.replace("\\ ", " ").replace("\\", "/")
    if not path.startswith(("~", "$")) and path[1:2] != ":":
        path = posixpath.join(folder, path)
    normal = posixpath.normpath(path)[-1_000:]
    return "" if normal == "." else normal
