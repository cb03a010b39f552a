"""Writes our command lines for Claude Code's settings, for sh or PowerShell, and finds them again."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from advisor import locations, words
from advisor.hooks.shell import WRAPPED_ARGUMENT, WRAPPED_VARIABLE

# -P keeps a project's own `advisor` folder from shadowing ours.
AS_MODULE = ["-P", "-m", "advisor"]

# One shell word: quoted strings, escaped characters and plain characters, in any mix.
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>()])+"""
_TOKEN = re.compile(rf"(?P<redirect>[\d&]?[<>]+&?[ \t]*{_WORD})|(?P<word>{_WORD})|&&|\|\||[;&|()\n]", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")

# The next two patterns match the command lines that `install` writes.
# \0 stands for our program and its arguments.
_OUR_SH = re.compile(rf"\0( 2>/dev/null)?( \|\| (true|\{{ \[ \$\? -ge 126 \] && eval {_WORD}; \}}))?", re.DOTALL)
_OUR_POWERSHELL = re.compile(
    rf"(?:\$env:{WRAPPED_VARIABLE} = (?P<theirs>(?:'[^']*')+); )?try \{{ & \0 \}} catch \{{[^{{}}]*\}}(; exit 0)?"
)


class InstalledCommand(Struct, frozen=True):
    """A line in the settings that starts session-advisor."""

    line: str
    program: str
    arguments: list[str]  # These are the arguments after the word "hook" or "statusline".
    is_program_quoted: bool
    before: str  # The text of the line before the program.
    after: str  # The text of the line after the arguments.

    @property
    def is_powershell(self) -> bool:
        return self.before.strip() == "&" or self._match_powershell() is not None

    @property
    def is_edited(self) -> bool:
        """The user has added something to the line, so we never rewrite or remove it."""
        if self._match_powershell():
            return False
        return _OUR_SH.fullmatch(self._outline.strip()) is None

    @property
    def wrapped(self) -> str | None:
        """The user's own status line, which this command prints."""
        if len(self.arguments) != 2 or self.arguments[0] != "--wrap":
            return None
        powershell = self._match_powershell()
        if self.arguments[1] == WRAPPED_ARGUMENT and powershell and powershell["theirs"]:
            return _unquote(powershell["theirs"], powershell=True)
        return self.arguments[1]

    @property
    def _outline(self) -> str:
        return f"{self.before}\0{self.after}"

    def _match_powershell(self) -> re.Match[str] | None:
        return _OUR_POWERSHELL.fullmatch(self._outline)


def program() -> list[str]:
    """The command that starts session-advisor. Links are not resolved, because pipx and uv replace a link's target."""
    # These are imported late, because the status line reads command lines and must start quickly.
    import shutil
    import sysconfig

    script = None
    if Path(sys.argv[0]).stem == locations.APP:
        script = shutil.which(sys.argv[0])
    if script is None:
        script = shutil.which(locations.APP, path=sysconfig.get_path("scripts"))
    if script is None:
        return [Path(sys.executable).as_posix(), *AS_MODULE]
    return [Path(os.path.abspath(script)).as_posix()]


def find(line: object, verb: str) -> InstalledCommand | None:
    """The first place where the line runs `session-advisor VERB`."""
    if not isinstance(line, str):
        return None
    for tokens in _simple_commands(line):
        before = line[: tokens[0].start()]
        powershell = before.endswith("try { & ")
        program, *rest = (_unquote(token[0], powershell) for token in tokens)
        if rest[: len(AS_MODULE)] == AS_MODULE:
            rest = rest[len(AS_MODULE) :]
        elif words.file_name(program).lower().removesuffix(".exe") != locations.APP:
            continue
        if rest and rest[0] == verb:
            return InstalledCommand(
                line=line,
                program=program,
                arguments=rest[1:],
                is_program_quoted=tokens[0][0].startswith(("'", '"')),
                before=before,
                after=line[tokens[-1].end() :],
            )
    return None


def hook(program: list[str], arguments: list[str], powershell: bool) -> str:
    """The line is silent if the program is removed. It is kept short, because the user sees it with each block."""
    call = " ".join([_quote(program, powershell), "hook", *arguments])
    if powershell:
        return f"try {{ & {call} }} catch {{}}; exit 0"
    return f"{call} 2>/dev/null || true"


def status_line(program: list[str], inherit: bool, theirs: str | None, powershell: bool) -> str:
    """`theirs` is the user's own status line. If our program is removed, the shell runs that directly."""
    arguments = []
    if inherit:
        arguments = ["--inherit"]
    elif theirs is not None:
        arguments = ["--wrap", WRAPPED_ARGUMENT if powershell else theirs]

    if powershell:
        call = " ".join([_quote(program, powershell), "statusline", *arguments])
        if theirs is None:
            return f"try {{ & {call} }} catch {{}}; exit 0"
        variable = f"$env:{WRAPPED_VARIABLE}"
        assignment = f"{variable} = {_quote([theirs], powershell)}"
        return f"{assignment}; try {{ & {call} }} catch {{ Invoke-Expression {variable} }}"

    call = shlex.join([*program, "statusline", *arguments])
    if not theirs:
        return f"{call} 2>/dev/null || true"
    # The shell exits with 126 or 127 when it cannot start a program.
    return f"{call} 2>/dev/null || {{ [ $? -ge 126 ] && eval {shlex.quote(theirs)}; }}"


def run_saved_command(path: Path, powershell: bool) -> str:
    """A line that runs the command which is saved in a file."""
    quoted = _quote([path.as_posix()], powershell)
    if powershell:
        return f"Invoke-Expression (Get-Content -Raw -Encoding UTF8 -LiteralPath {quoted})"
    return f". {quoted}"


def _simple_commands(line: str) -> Iterator[list[re.Match[str]]]:
    """The words of each command in the line, from its program up to its first redirection."""
    command: list[re.Match[str]] = []
    is_redirected = False
    for token in _TOKEN.finditer(line):
        word = token["word"]
        if word and word.startswith("#"):
            break
        if token["redirect"]:
            is_redirected = bool(command)
        elif word in (None, "{", "}"):
            # An operator or a brace ends the command.
            if command:
                yield command
            command = []
            is_redirected = False
        elif not command and _ASSIGNMENT.match(word):
            continue
        elif not is_redirected:
            command.append(token)
    if command:
        yield command


def _quote(command: list[str], powershell: bool) -> str:
    if not powershell:
        return shlex.join(command)
    # PowerShell treats curly quotes as straight ones, so they are doubled too.
    return " ".join("'" + re.sub("(['‘’])", r"\1\1", word) + "'" for word in command)


def _unquote(word: str, powershell: bool) -> str:
    if powershell and word.startswith("'"):
        return re.sub(r"(['‘’])\1", r"\1", word[1:-1])
    return "".join(shlex.split(word))
