"""Masks values that look like credentials. Masking goes by shape, so an unusual credential can be missed.

The time is linear in the length of the text: every pattern either has a bound, or consumes all that it looks at.
"""

import re
import string
from functools import cache
from typing import NamedTuple

MASK = "[secret]"


def mask(text: str) -> str:
    """Masks credentials. Pass the whole text, because a private key without its first line is not recognised."""
    lowered = _lowered(text)
    clues = set(filter(lowered.__contains__, _CLUES))
    if not clues:
        return text
    spans = _named_values(text, lowered, clues)
    if _PRIVATE_KEY_CLUE in clues:
        spans += _private_keys(text)
    for shape in _SHAPES:
        if not clues.isdisjoint(shape.clues):
            spans += [found.span("value") for found in _compiled(shape.pattern).finditer(text) if found["value"]]
    return _without(text, spans)


_Span = tuple[int, int]


def _without(text: str, spans: list[_Span]) -> str:
    kept = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start] + MASK)
        position = max(position, end)
    return "".join(kept) + text[position:]


def _lowered(text: str) -> str:
    """A lower-case ASCII copy of the text, of the same length. Other characters would make searching much slower."""
    if not text.isascii():
        text = text.encode("ascii", "replace").decode()
    return text.lower()


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are compiled on first use, because compiling them all would be a fair part of a hook's time."""
    return re.compile(pattern, re.ASCII)


# Values that are known by their own form, or by the command that takes them.


class _Shape(NamedTuple):
    clues: tuple[str, ...]  # The pattern is tried only if the text holds one of these, in any case.
    pattern: str  # The text that the pattern's group "value" matches is masked.


_NOT_A_PLACEHOLDER = r"""(?!\\?["']?(?:\$[A-Za-z_({]|[<\[({%*…]|\.\.\.))"""
_ARGUMENT = rf"""{_NOT_A_PLACEHOLDER}(?P<value>"[^"\n]{{1,300}}"|'[^'\n]{{1,300}}'|[^\s"'`]+)"""
_SAME_COMMAND = r"(?= )[^\n;&|]{0,300}?"
_TOKEN_BODY = r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}"
_HEADER_VALUE = rf"""{_NOT_A_PLACEHOLDER}(?P<value>[^\s"'`]{{7,}}[^\s"'`.,\\)])"""
_SHAPES = (
    _Shape(
        ("sk-", "k_live", "k_test", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "xox", "aiza", "npm_"),
        rf"\b(?P<value>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_){_TOKEN_BODY})",
    ),
    _Shape(("hf_", "pypi-", "whsec_"), rf"\b(?P<value>(?:hf_|pypi-|whsec_){_TOKEN_BODY})"),
    _Shape(("akia", "asia"), r"\b(?P<value>A[KS]IA[0-9A-Z]{16})"),
    # The JWT pattern's second branch consumes a near miss, so that the search does not start again inside the miss.
    _Shape(("eyj",), r"\b(?:(?P<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|eyJ[\w-]*)"),
    _Shape(("://",), rf"://[^\s:/@]{{0,80}}:{_NOT_A_PLACEHOLDER}(?P<value>[^\s/]{{1,200}})@"),
    _Shape(("://",), r"://(?P<value>[\w-]{20,200})@"),
    _Shape(
        ("hooks.", "/webhook", "/bot"),
        r"(?:hooks\.slack\.com/\w+/|hooks\.zapier\.com/hooks/|/api/webhooks/|/webhookb2/|office\.com/webhook/"
        r"|api\.telegram\.org/bot)(?P<value>[\w/@:%.=-]{8,})",
    ),
    _Shape(("sig=", "signature=", "key="), r"(?i)[?&](?:sig|(?:x-amz-)?signature|key)=(?P<value>[\w%+/=-]{8,})"),
    _Shape(("bearer ", "basic "), rf"\b(?:[Bb]earer|Basic) {{1,4}}(?=\S{{0,80}}[0-9=])(?=\S{{12}}){_HEADER_VALUE}"),
    _Shape(("authorization",), rf"""(?i)authorization["']?[:=] {{0,4}}["']?(?:bearer|basic|token) +{_HEADER_VALUE}"""),
    _Shape(("identified ",), rf"(?i)\bidentified (?:with \w+ )?by (?='){_ARGUMENT}"),
    _Shape(("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[\w-]{{0,20}}{_SAME_COMMAND} -p{_ARGUMENT}"),
    _Shape(("login",), rf"\b(?:docker|podman|helm registry|az|oc|cf) login{_SAME_COMMAND} -p ?{_ARGUMENT}"),
    _Shape(("mongo",), rf"\bmongo(?:sh|dump|restore|import|export)?{_SAME_COMMAND} -p ?{_ARGUMENT}"),
    _Shape(("sshpass",), rf"\bsshpass -p ?{_ARGUMENT}"),
    _Shape(("redis-cli",), rf"\bredis-cli{_SAME_COMMAND} -a {_ARGUMENT}"),
    _Shape(("sqlcmd",), rf"\bsqlcmd{_SAME_COMMAND} -P ?{_ARGUMENT}"),
    _Shape(
        ("curl",),
        rf"""(?<!\S)(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,80}}:"""
        rf"""{_NOT_A_PLACEHOLDER}(?P<value>[^\s"'`]+)""",
    ),
)


# Private keys.

_PRIVATE_KEY_CLUE = "private key"
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
# Between two lines of a key there may be escaped newlines, quotes, line numbers or the marks of a diff.
_LINE_BREAK = r"(?:\\{1,2}[nr]|[^A-Za-z\\]){0,40}?"
_KEY_LINE = rf"{_LINE_BREAK}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{1,100}}|[A-Za-z0-9+/=]{{20,}})"
_KEY_END = (
    rf"(?:{_LINE_BREAK}[A-Za-z+/=][A-Za-z0-9+/=]{{0,18}}(?![A-Za-z0-9+/=]))?"  # The last line may be short.
    r"(?:\s=\S{4})?"  # PGP adds a checksum.
    rf"{_LINE_BREAK}-----END [A-Z0-9 ]{{1,50}}-----"
)
_SHORT_LAST_LINE = r"\n[A-Za-z0-9+/]{1,19}={0,2}(?=\n|\Z)"
_STRAY_KEY_LINE = r"[A-Za-z0-9+/]{60,}={0,2}"


def _private_keys(text: str) -> list[_Span]:
    """Finds private keys. A BEGIN header with no key after it is only a mention, and is not masked."""
    headers = list(_compiled(_KEY_HEADER).finditer(text))
    if not headers:
        return []
    spans = []
    for header in headers:
        end = header.end()
        while line := _compiled(_KEY_LINE).match(text, end):
            if "-----BEGIN" in line[0]:
                break
            end = line.end()
        has_body = end > header.end()
        closing = _compiled(_KEY_END).match(text, end)
        if closing and (has_body or "\n" in closing[0]):
            spans.append((header.start(), closing.end()))
        elif has_body:
            last_line = _compiled(_SHORT_LAST_LINE).match(text, end)
            spans.append((header.start(), last_line.end() if last_line else end))
    # A log may put words of its own before each line of a key.
    for line in _compiled(_STRAY_KEY_LINE).finditer(text, headers[0].end()):
        if not line[0].islower():
            spans.append(line.span())
    return spans


# Values that are known by the name before them.

_NAME_CLUES = ("pass", "pw", "key", "secret", "token", "credential", "auth", "_salt", "_pat")
_CLUES = (_PRIVATE_KEY_CLUE, *_NAME_CLUES, *{clue for shape in _SHAPES for clue in shape.clues})

# This pattern matches the rest of a name after a clue such as "pass". The clues are common words in prose,
# so a name that only a space follows must also have a quote or a digit in its value.
_REST_OF_NAME = r"""[\w-]{0,40}(?=\\?["'`*]{0,2}[ \t]{0,20}[:=]|(?: is)? (?:["']|\S{0,80}\d))"""
_FLAG = r"-(?:password|passwd|passphrase|pass|token|secret|api-key)(?= )"
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_TWO_WORD_NAMES = ("api key", "access key", "secret key", "private key")
_ASSIGNMENT = (
    r"""\\?["'`]?(?:\*\*)?(?P<sign>[ \t]{0,20}(?::=|=>|:|=)(?:\*\*(?= ))?[ \t]{0,20}| is:? | )"""
    rf"""{_NOT_A_PLACEHOLDER}(?:(?P<quote>\\?["']|`)(?P<quoted>[^\s][^\n]{{0,299}}?)(?P=quote)"""
    r"""|["']?(?P<bare>(?![=:])(?:(?![;&,][\w ]{1,30}=)[^\s"'`]){1,200}))"""
)
_REST_OF_VALUE = r"""[^\s"'`]*"""
_LONGEST_JUDGED = 200

_PASSWORD_NAME = r"(?:password|passwd|passphrase|(?:^|_)(?:pass|pw)|_pwd)(?:_?\d+)?$"
_SECRET_NAME = (
    r"(?:secret|token|credentials?|(?:api|access|private|secret|auth|account|signing|encryption|master)_?key)"
    r"(?:_base|_?\d+)?$"
)
_VARIABLE_WITH_SUFFIX = r"(?:PASSWORD|SECRET)_[A-Z]"
_POSSIBLE_NAME = r"password|passwd|secret|token(?!s|iz)|credential|_(?:key|auth|salt|pat|pass|pw)(?:_|$)|^(?:key|pwd)$"
# A name such as `token_file` or `password_length` holds a fact about a secret, and not the secret.
_DESCRIBING_NAME = r"_(?:file|path|dir|url|uri|name|id|type|length|len|limit|count|ttl|expiry|header|field|env|mode)$"
_CODE = (
    r"[A-Za-z_]+(?:(?:\.|->|::)[A-Za-z_]+)+$"  # form.password
    r"|[A-Za-z_.:&*]+[(\[{][A-Za-z_.,()\[\]]*$"  # read_token(path
    r"|[~.]{0,2}/[a-z._-]+(?:/|$)"  # /run/secrets/db
)
_ORDINARY_WORD = (
    r"true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|str|string|bytes|int|bool|boolean|number|any"
    r"|required|optional|missing|invalid|expired|flags?|options?|arg(?:ument)?s?|param(?:eter)?s?|switch|values?"
    r"|an?|the|is|are|was|to|and|or|not|in|for|with|that|which|when|if|it|as|so|but|should|must|can|will|does|instead"
)


def _named_values(text: str, lowered: str, clues: set[str]) -> list[_Span]:
    patterns = [clue + _REST_OF_NAME for clue in _NAME_CLUES if clue in clues]
    if patterns:
        patterns.append(_FLAG)
    name_ends = {found.end() for pattern in patterns for found in _compiled(pattern).finditer(lowered)}
    spans: list[_Span] = []
    for name_end in sorted(name_ends):
        if spans and name_end <= spans[-1][1]:
            continue
        span = _value_after(text, name_end)
        if span:
            spans.append(span)
    return spans


class _Assignment(NamedTuple):
    name: str
    sign: str  # What stands between the name and the value, with its spaces.
    value: str
    is_quoted: bool
    after: str  # The few characters that follow the value.

    @property
    def is_prose(self) -> bool:
        """Only a space or "is" joins the name to the value."""
        return self.sign.strip() in ("", "is", "is:")


def _value_after(text: str, name_end: int) -> _Span | None:
    found = _compiled(_ASSIGNMENT).match(text, name_end)
    if found is None:
        return None
    name = _name_before(text, name_end)
    if found["quoted"]:
        start, end = found.span("quoted")
    else:
        start = found.start("bare")
        end = start + len(found["bare"].rstrip(".,;:)}\\"))
    assignment = _Assignment(name, found["sign"], text[start:end], bool(found["quoted"]), text[end : end + 3])
    if not assignment.value or not _holds_a_secret(assignment):
        return None
    if len(found["bare"] or "") == _LONGEST_JUDGED:
        # Only the start of a long value is judged, but the whole value is masked.
        rest = _compiled(_REST_OF_VALUE).match(text, end)
        if rest:
            end = rest.end()
    return start, end


def _name_before(text: str, end: int) -> str:
    before = text[max(0, end - 80) : end]
    for name in _TWO_WORD_NAMES:
        if before.lower().endswith(name):
            return name
    return before[len(before.rstrip(_NAME_CHARACTERS)) :]


def _holds_a_secret(assignment: _Assignment) -> bool:
    name = _snake_case(assignment.name)
    value = assignment.value
    if _compiled(_ORDINARY_WORD).fullmatch(value.lower()) or _compiled(_DESCRIBING_NAME).search(name):
        return False
    if not assignment.is_quoted and _compiled(_CODE).match(value):
        return False
    # "Pass" is also an ordinary word, as in "a single-pass scan" and a test runner's "PASS: TestName".
    if name.endswith("pass") and assignment.is_prose and not assignment.name.startswith("-"):
        return False
    if assignment.name.lower() == "pass" and assignment.sign != "=":
        return False
    if _compiled(_PASSWORD_NAME).search(name):
        return _is_literal(assignment, is_password=True)
    if _compiled(_SECRET_NAME).search(name) or _compiled(_VARIABLE_WITH_SUFFIX).search(assignment.name):
        return not (value.isdigit() and len(value) < 6) and _is_literal(assignment, is_password=False)
    return not assignment.is_prose and bool(_compiled(_POSSIBLE_NAME).search(name)) and _looks_random(value)


def _is_literal(assignment: _Assignment, is_password: bool) -> bool:
    """Whether what follows the name of a secret is the secret itself, and not prose or a variable."""
    name, sign, value, is_quoted, after = assignment
    if name.startswith("-") or (sign == "=" and name.isupper()):
        return value[0] != "-" and value != name.lstrip("-").upper()
    has_digit = len(value) >= 6 and any(map(str.isdigit, value))
    if assignment.is_prose:
        return (is_password and (is_quoted or has_digit)) or _looks_random(value)
    if is_quoted:
        return is_password or (len(value) >= 4 and " " not in value)
    if has_digit or _looks_random(value):
        return True
    if name.isupper():
        return is_password or _ends_the_line(after)
    if sign == "=":
        is_keyword_argument = value.isidentifier() and after.startswith((",", ")"))
        return len(value) >= 4 and not is_keyword_argument
    is_setting = ":" in sign and "=" not in sign and _ends_the_line(after)
    return is_setting and name.lower() != "token"


def _ends_the_line(after: str) -> bool:
    return not after.strip(" .") or after.lstrip(" .").startswith(("\n", "#"))


def _looks_random(value: str) -> bool:
    """Whether a value has a long stretch that is no word: letters mixed with digits, or with many capitals."""
    if " " in value:
        return False
    if _compiled(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}").match(value):
        return True
    for stretch in _compiled(r"[^_.,/:-]{8,}").findall(value):
        capitals = sum(map(str.isupper, stretch))
        if any(map(str.isdigit, stretch)) or len(stretch) >= 24 or 0.3 < capitals / len(stretch) < 1:
            return True
    return False


def _snake_case(name: str) -> str:
    words = _compiled(r"(?<=[a-z])(?=[A-Z])|[ -]").sub("_", name.lstrip("-"))
    return words.lower()
