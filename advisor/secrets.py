"""Masks text that looks like a credential. It goes by shape, so it can miss one."""

import re
from collections.abc import Iterable
from functools import cache

MASK = "[secret]"

_VALUE = r"""(?:"[^"\n]{1,300}"|'[^'\n]{1,300}'|[^\s"'`]{1,300})"""
_NO_REFERENCE = r"""(?!["']?(?:\$[A-Za-z_({]|[<\[({%]))"""  # $NAME, <placeholder> and our own mask
_WORDS = r"password|passwd|passphrase|pwd|secret|token|credentials?|(?:api|access|private|secret|auth|account)[ _-]?key"
_UPPER_NAME = (
    r"\b(?:[A-Z0-9_]{0,40}(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN(?!S|IZ)|CREDENTIAL|APIKEY)[A-Z0-9_]{0,30}"
    r"|(?:[A-Z0-9_]{0,40}_)?(?:PASS|PW|KEY)(?:_[A-Z0-9_]{0,30})?|[A-Z0-9_]{1,40}_(?:PWD|AUTH|SALT|PAT))"
)
_LOWER_NAME = rf"(?:(?:{_WORDS})(?:[_-]key)?(?:[_-]base)?|[_-](?:pass|pw|key|auth))"
_SAME_COMMAND = r"[^\n;&|]{0,300}?"

# Lower-case clues, and the pattern to try if one is there. Its first group is the part to keep.
# Most text has no clue, and compiling every pattern would be a fair part of a hook's time.
_Shapes = tuple[tuple[tuple[str, ...], str], ...]
_KEYS: _Shapes = (
    (("private key",), r"()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)"),
    (
        ("sk-", "k_live", "k_test", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "xox", "aiza", "npm_"),
        r"()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_)"
        r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}",
    ),
    (("hf_", "pypi-", "whsec_"), r"()\b(?:hf_|pypi-|whsec_)(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}"),
    (("akia", "asia", "eyj"), r"()\b(?:A[KS]IA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (("://",), r"(://[^\s:/@]{0,80}:)[^\s/]{1,200}(?=@)"),
    (("://",), r"(://)[\w-]{20,200}(?=@)"),
    (
        ("hook", "/bot"),
        r"(hooks\.slack\.com/\w+/|hooks\.zapier\.com/hooks/|/api/webhooks/|/webhookb2/|office\.com/webhook/"
        r"|api\.telegram\.org/bot)[\w/@:%.=-]{8,}",
    ),
    (("sig=", "signature=", "key="), r"(?i)([?&](?:sig|(?:x-amz-)?signature|key)=)[\w%+/=-]{8,}"),
    (("bearer ", "basic "), r"(\b(?:[Bb]earer|Basic) )(?=\S{0,80}[0-9=])[\w.~+/=-]{12,}"),
)
_ARGUMENTS: _Shapes = (
    (
        ("-pass", "-token", "-secret", "-key"),
        rf"((?<!\w)--?(?:[a-z]+-)?(?:password|passwd|passphrase|pass|token|secret|api-key)[= ])(?!-){_NO_REFERENCE}"
        rf"{_VALUE}",
    ),
    (("mysql", "mariadb"), rf"(\b(?:mysql\w*|mariadb[\w-]*)(?= ){_SAME_COMMAND} -p){_NO_REFERENCE}{_VALUE}"),
    (
        ("login", "sshpass", "mongo"),
        rf"((?:\b(?:(?:docker|podman|helm registry|az|oc|cf) login|mongo(?:sh|dump|restore|import|export)?)(?= )"
        rf"{_SAME_COMMAND}|\bsshpass) -p ?){_NO_REFERENCE}{_VALUE}",
    ),
    (("redis-cli",), rf"(\bredis-cli{_SAME_COMMAND} -a ){_NO_REFERENCE}{_VALUE}"),
    (("sqlcmd",), rf"(\bsqlcmd{_SAME_COMMAND} -P ?){_NO_REFERENCE}{_VALUE}"),
    (
        ("curl",),
        rf"""((?<!\S)(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,80}}:){_NO_REFERENCE}[^\s"'`]+""",
    ),
)

# Values after a telling name. These patterns are slow and the names are common in prose, so each is tried only on a
# line where a part of such a name is followed by what may be a value.
_NAME_PARTS = ("pass", "pw", "key", "secret", "token", "credential", "auth", "_salt", "_pat")
_THEN_A_VALUE = r"""[\w-]{0,40}(?:["']? ?[:=]|(?: is)? \S{0,80}\d)"""
_NAMED_VALUES = (
    rf"""({_UPPER_NAME}(?:=|["']?(?: ?: | = )(?=["']|\S{{0,80}}\d))){_NO_REFERENCE}(?!["']?\d{{1,5}}\b|=){_VALUE}""",
    rf"""(?i)((?:{_WORDS})["']? ?[:=] ?){_NO_REFERENCE}(?:"[^"\n]{{4,200}}"|'[^'\n]{{4,200}}')""",
    rf"""(?i)((?:{_WORDS})=|(?:{_LOWER_NAME}["']? ?[:=] ?["']?|(?:{_WORDS})(?: is)? )(?=\S{{0,80}}\d))"""
    rf"""{_NO_REFERENCE}[^\s"'`,;]{{6,}}""",
)
_CLUES = (*{clue for clues, _ in _KEYS + _ARGUMENTS for clue in clues}, *_NAME_PARTS)


def mask(text: str) -> str:
    """Give it the whole text: a key that has lost its first line is no longer recognised."""
    found = set(filter(_lowered(text).__contains__, _CLUES))
    if not found:
        return text
    text = _masked(text, [pattern for clues, pattern in _KEYS if not found.isdisjoint(clues)])
    if _names_a_value(text, names := found.intersection(_NAME_PARTS)):
        lines = text.split("\n")
        text = "\n".join([_masked(line, _NAMED_VALUES) if _names_a_value(line, names) else line for line in lines])
    return _masked(text, [pattern for clues, pattern in _ARGUMENTS if not found.isdisjoint(clues)])


def _names_a_value(text: str, names: set[str]) -> bool:
    lowered = _lowered(text)
    return any(_compiled(name + _THEN_A_VALUE).search(lowered) for name in names if name in lowered)


def _masked(text: str, patterns: Iterable[str]) -> str:
    for pattern in patterns:
        text = _compiled(pattern).sub(rf"\1{MASK}", text)
    return text


def _lowered(text: str) -> str:
    """Clues are ASCII, and one other character makes a text several times slower to lower and to search."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
