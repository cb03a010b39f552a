"""Our command lines in Claude Code's settings: how they are written for each shell, and how they are found again."""

import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from advisor import locations, words
from advisor.hooks.shell import WRAPPED_ARGUMENT, WRAPPED_VARIABLE

AS_MODULE = ["-P", "-m", "advisor"]  # -P keeps a project's own `advisor` folder from shadowing ours

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>()])+"""
_TOKEN = re.compile(rf"(?P<redirect>[\d&]?[<>]+&?[ \t]*{_WORD})|(?P<word>{_WORD})|&&|\|\||[;&|()\n]", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
# All that we ourselves put around the call, which stands as \0.
_OUR_SH = re.compile(rf"\0( 2>/dev/null)?( \|\| (true|\{{ \[ \$\? -ge 126 \] && eval {_WORD}; \}}))?", re.DOTALL)
_OUR_POWERSHELL = re.compile(
    rf"(?:\$env:{WRAPPED_VARIABLE} = (?P<theirs>(?:'[^']*')+); )?try \{{ & \0 \}} catch \{{[^{{}}]*\}}(; exit 0)?"
)


class Call(Struct, frozen=True):
    """Where a command line starts us."""

    before: str
    program_text: str  # as it is written
    program: str
    arguments: list[str]
    after: str
    rest_text: str  # the verb and the arguments, as they are written

    @property
    def is_powershell(self) -> bool:
        return self.before.strip() == "&" or self._as_powershell() is not None

    def _as_powershell(self) -> re.Match[str] | None:
        return _OUR_POWERSHELL.fullmatch(f"{self.before}\0{self.after}")

    @property
    def is_all_ours(self) -> bool:
        """The user has added nothing to the line, so it can be written anew."""
        return bool(_OUR_SH.fullmatch(f"{self.before}\0{self.after}".strip()) or self._as_powershell())

    @property
    def wrapped(self) -> str | None:
        """The user's own status line."""
        if self.arguments == ["--wrap", WRAPPED_ARGUMENT] and (found := self._as_powershell()) and found["theirs"]:
            return _unquoted(found["theirs"], powershell=True)
        return self.arguments[1] if len(self.arguments) == 2 and self.arguments[0] == "--wrap" else None

    def with_program(self, program: list[str] | None, *added: str) -> str:
        """The same line, with another program if one is given, and more arguments."""
        start = _joined(program, self.is_powershell) if program else self.program_text
        return f"{self.before}{' '.join([start, self.rest_text, *added])}{self.after}"

    def line_with(self, command: str) -> str:
        """The same line, with `command` where we were."""
        return command if self.is_all_ours else f"{self.before}sh -c {shlex.quote(command)}{self.after}"

    def line_without(self) -> str | None:
        """The user's other commands. None where they depend on ours, as in a pipe."""
        if self.is_all_ours:
            return ""
        before = re.sub(rf"(?:\b\w+=(?:{_WORD})?\s+)*$", "", self.before).rstrip(" \t")
        after = re.sub(rf"^(?:\s*[\d&]?>+&?\s*{_WORD})*(?:\s*\|\|\s*(?:true|:)(?![^\s;&]))?", "", self.after).lstrip(
            " \t"
        )
        left, right = re.search(r"(?:^|&&|;|\n)\Z", before), re.match(r"\Z|&&|;|\n", after)
        if left is None or right is None:
            return None
        head, tail = before[: left.start()].strip(), after[right.end() :].strip()
        joint = " && " if left[0] == right[0] == "&&" else "; "
        return joint.join(filter(None, (head, tail)))


def find(line: object, verb: str) -> Call | None:
    if not isinstance(line, str):
        return None
    for command in _commands(line):
        powershell = line[: command[0].start()].endswith("try { & ")
        program, *rest = (_unquoted(word[0], powershell) for word in command)
        if rest[:3] == AS_MODULE:
            length = 4
        elif words.file_name(program).lower().removesuffix(".exe") == locations.APP:
            length = 1
        else:
            continue
        if rest[length - 1 : length] == [verb]:
            start, end = command[0].start(), command[-1].end()
            program_text, rest_text = line[start : command[length - 1].end()], line[command[length].start() : end]
            return Call(line[:start], program_text, program, rest[length:], line[end:], rest_text)
    return None


def hook(program: list[str], arguments: list[str], powershell: bool) -> str:
    """It is silent once the program is gone. The user sees this line when the guard speaks, so it is short."""
    call = " ".join([_joined(program, powershell), "hook", *arguments])
    return f"try {{ & {call} }} catch {{}}; exit 0" if powershell else f"{call} 2>/dev/null || true"


def status_line(program: list[str], inherit: bool, theirs: str | None, powershell: bool) -> str:
    """Once the program is gone, the shell itself runs `theirs`."""
    wrapping = [] if theirs is None else ["--wrap", WRAPPED_ARGUMENT if powershell else theirs]
    arguments = ["--inherit"] if inherit else wrapping
    if powershell:
        call = " ".join([_joined(program, powershell), "statusline", *arguments])
        if theirs is None:
            return f"try {{ & {call} }} catch {{}}; exit 0"
        variable = f"$env:{WRAPPED_VARIABLE}"
        return (
            f"{variable} = {_joined([theirs], powershell)}; try {{ & {call} }} catch {{ Invoke-Expression {variable} }}"
        )
    # 126 and 127 are the shell's own statuses for a program that it cannot start.
    fallback = f"{{ [ $? -ge 126 ] && eval {shlex.quote(theirs)}; }}" if theirs else "true"
    return f"{shlex.join([*program, 'statusline', *arguments])} 2>/dev/null || {fallback}"


def _commands(line: str) -> Iterator[list[re.Match[str]]]:
    """Each simple command's words, from its program up to any redirection."""
    command: list[re.Match[str]] = []
    is_open = True
    for token in _TOKEN.finditer(line):
        if token["word"] and token["word"].startswith("#"):
            break
        if token["redirect"]:
            is_open = not command
        elif token["word"] in (None, "{", "}"):
            if command:
                yield command
            command, is_open = [], True
        elif is_open and (command or not _ASSIGNMENT.match(token[0])):
            command.append(token)
    if command:
        yield command


def _joined(command: list[str], powershell: bool) -> str:
    if not powershell:
        return shlex.join(command)
    # PowerShell takes curly quotes for straight ones.
    return " ".join("'" + re.sub("(['‘’])", r"\1\1", word) + "'" for word in command)


def _unquoted(word: str, powershell: bool) -> str:
    if powershell and word.startswith("'"):
        return re.sub(r"(['‘’])\1", r"\1", word[1:-1])
    return "".join(shlex.split(word))
