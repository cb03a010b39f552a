"""Masks text that looks like a credential. It goes by shape, so it can miss one."""

import re
from functools import cache, lru_cache

MASK = "[secret]"

# Most text has none of these, and compiling the patterns is a fair part of a hook's time.
_CLUES = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "xox", "akia", "asia", "aiza"),
    *("npm_", "hf_", "pypi-", "eyj", "bearer", "basic ", "://", "key", "token", "secret", "pass", "pwd", "credential"),
)
_NAME = r"(?:password|passwd|passphrase|pwd|secret|token|credentials?|(?:api|access|private|secret|auth)[ _-]?key)"


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """The first group of each is the part to keep."""
    return (
        re.compile(r"()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"),
        re.compile(
            r"()\b(?:(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_|hf_|pypi-)"
            r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}|A[KS]IA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
            re.ASCII,
        ),
        re.compile(r"(://[^\s:/@]{0,80}:)[^\s/]{1,200}(?=@)"),
        re.compile(r"(\b(?:[Bb]earer|Basic) )(?=[^\s]{0,80}[0-9=])[\w.~+/=-]{12,}", re.ASCII),
        re.compile(rf"""({_NAME}["']? ?[:=] ?)(?:"[^"\n$]{{4,200}}"|'[^'\n$]{{4,200}}')""", re.IGNORECASE | re.ASCII),
        re.compile(
            rf"""({_NAME}(?:=|["']? ?(?:[:=]| is|) (?=[^\s]{{0,80}}\d)))(?![$<\[({{])[^\s"'`,;]{{6,}}""",
            re.IGNORECASE | re.ASCII,
        ),
    )


@lru_cache(maxsize=512)  # the brief is written afresh at each request, from mostly the same texts
def mask(text: str) -> str:
    lowered = text.lower()
    if any(clue in lowered for clue in _CLUES):
        for pattern in _patterns():
            text = pattern.sub(rf"\1{MASK}", text)
    return text
