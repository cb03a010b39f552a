"""Loads and checks the user's config.toml. docs/config.md describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from advisor import locations, words
from advisor.claude.sessions import project_transcripts
from advisor.errors import AdvisorError, describe
from advisor.pricing import contract_prices
from advisor.pricing.price_table import ModelInfo, PriceTable

MAX_REMAINING = 10_000
MAX_AWAY_MINUTES = 100_000
BRIEF_BUDGETS = (300, 100_000)
MAX_CONFIG_BYTES = 1 << 20

Dollars = Annotated[float, Meta(ge=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[int, Meta(ge=0, le=10**9)]
Billing = Literal["plan", "api"]


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class AdviceConfig(_Section, frozen=True):
    remaining_requests: Annotated[int, Meta(ge=0, le=MAX_REMAINING)] | None = None
    min_saving_usd: Dollars | None = None
    min_saving_share: Share = 0.10
    handoff_min_tokens: Size | None = None
    handoff_margin_usd: Dollars = 0.25
    soft_ceiling_tokens: Size = 350_000
    disabled_rules: tuple[str, ...] = ()

    @property
    def disabled(self) -> frozenset[str]:
        return frozenset(map(rule_name, self.disabled_rules))


class GuardConfig(_Section, frozen=True):
    compact: bool = True
    min_extra_usd: Dollars = 0.10
    prompts: bool = False
    prompt_min_extra_usd: Dollars = 1.00


class AlertsConfig(_Section, frozen=True):
    mute: bool = False
    desktop: bool = True
    bell: bool = True
    title: bool = True
    min_usd: Dollars = 0.25
    lead_seconds_5m: Annotated[int, Meta(ge=1, le=299)] = 60
    lead_seconds_1h: Annotated[int, Meta(ge=1, le=3599)] = 600


class BriefConfig(_Section, frozen=True):
    budget_tokens: Annotated[int, Meta(ge=BRIEF_BUDGETS[0], le=BRIEF_BUDGETS[1])] | None = None
    model: str = "claude-haiku-5-5"


class AwayConfig(_Section, frozen=True):
    automatic: bool = False
    compact: bool = False
    cap_share: Share = 0.5
    daily_cap_usd: Dollars = 5.00
    plan_limit_percent: Annotated[float, Meta(ge=0, le=100)] = 90


class TrimConfig(_Section, frozen=True):
    automatic: Literal["off", "cold", "always"] = "off"


class BrakeConfig(_Section, frozen=True):
    loops: bool = False
    turn_usd: Dollars | None = None  # 0 is no budget, as is no value.
    limits: bool = False

    @property
    def is_on(self) -> bool:
        return self.loops or self.limits or bool(self.turn_usd)


class PluginConfig(_Section, frozen=True):
    band: bool = True


class Config(_Section, frozen=True):
    theme: Annotated[str, Meta(max_length=100)] | None = None
    autocompact: int | str | None = None  # The value of --autocompact that Claude Code was started with.
    price_multiplier: Annotated[float, Meta(gt=0, le=100)] = 1.0
    billing: Billing | None = None  # Overrules what the session shows about how it is paid for.
    plan_read_weight: Share | None = None  # What a cache read counts for on a plan, as a share of its list price.
    claude_folders: tuple[str, ...] = ()
    advice: AdviceConfig = field(default_factory=AdviceConfig)
    guard: GuardConfig = field(default_factory=GuardConfig)
    alerts: AlertsConfig = field(default_factory=AlertsConfig)
    brief: BriefConfig = field(default_factory=BriefConfig)
    away: AwayConfig = field(default_factory=AwayConfig)
    trim: TrimConfig = field(default_factory=TrimConfig)
    brake: BrakeConfig = field(default_factory=BrakeConfig)
    plugin: PluginConfig = field(default_factory=PluginConfig)
    prices: dict[str, dict[str, Any]] = field(default_factory=dict)


class Setup(Struct, frozen=True):
    """The config in force, and the prices that follow from it."""

    config: Config = field(default_factory=Config)
    price_table: PriceTable = field(default_factory=PriceTable)
    problem: str | None = None  # A message that names every config key that was ignored.
    is_unreadable: bool = False  # True if the config cannot be parsed, so we cannot tell whether the guard is wanted.
    away_problem: str | None = None  # A mistake in the spending caps or prices, which stops all keep-warm pings.
    root: Path = field(default_factory=locations.claude_root)  # The Claude folder whose settings gave the prices.

    def for_transcript(self, transcript: Path) -> "Setup":
        """A transcript is priced by the settings of the Claude folder that it lies in."""
        root = project_transcripts.root_of(transcript, self.root)
        if root == self.root:
            return self
        prices = contract_prices.price_table(root, self.config.prices, self.config.price_multiplier)
        return replace(self, price_table=prices, root=root)


_SECTIONS: dict[str, type[Struct]] = {
    "advice": AdviceConfig,
    "guard": GuardConfig,
    "alerts": AlertsConfig,
    "brief": BriefConfig,
    "away": AwayConfig,
    "trim": TrimConfig,
    "brake": BrakeConfig,
    "plugin": PluginConfig,
}
# These config keys decide how much may be spent on pings. Prices are among them, because the caps are in dollars.
_SPENDING_KEYS = ("away", "prices", "price_multiplier")


class _Mistake(Struct, frozen=True):
    text: str
    affects_spending: bool


def load(root: Path) -> Setup:
    """Loads the config. A bad key gets its default and is named in `Setup.problem`, and the other keys still apply."""
    path = locations.config_file()
    try:
        table = _read(path)
    except AdvisorError as error:
        problem = words.problem(f"Config ignored: {error}.")
        return Setup(
            price_table=contract_prices.price_table(root),
            problem=problem,
            is_unreadable=True,
            away_problem=problem,
            root=root,
        )

    mistakes: list[_Mistake] = []
    values = _valid_values(table, Config, "", mistakes)
    config = msgspec.convert(values, Config, strict=False)
    return Setup(
        config=config,
        price_table=contract_prices.price_table(root, config.prices, config.price_multiplier),
        problem=_describe(mistakes, path),
        away_problem=_describe([mistake for mistake in mistakes if mistake.affects_spending], path),
        root=root,
    )


def rule_name(spelling: str) -> str:
    return spelling.strip().lower().replace("_", "-")


def _read(path: Path) -> dict[str, Any]:
    """Parses the config file, which may be absent. Raises AdvisorError if the file cannot be parsed."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError("larger than 1 MB")
        import tomllib  # tomllib is imported late, because most users have no config and hooks must start quickly.

        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise AdvisorError(describe(error)) from error
    except UnicodeError as error:
        raise AdvisorError(f"It is not saved as UTF-8 ({path})") from error
    except (ValueError, RecursionError) as error:
        raise AdvisorError(f"{error} ({path})") from error


def _valid_values(table: dict[str, Any], kind: type[Struct], prefix: str, mistakes: list[_Mistake]) -> dict[str, Any]:
    """The entries of `table` that fit the fields of `kind`. Each of the others is added to `mistakes`."""
    if not table:
        return {}
    types = {each.name: each.type for each in msgspec.structs.fields(kind)}
    valid: dict[str, Any] = {}
    for spelling, value in table.items():
        key = _plain_key(spelling)
        name = prefix + key
        affects_spending = name.partition(".")[0] in _SPENDING_KEYS
        if key not in types:
            affects_spending = affects_spending or _may_mean_spending(key, value, kind)
            mistakes.append(_Mistake(f"`{prefix}{spelling}` is unknown", affects_spending))
        elif key in valid:
            mistakes.append(_Mistake(f"`{prefix}{spelling}` is given twice", affects_spending))
        elif name in _SECTIONS and isinstance(value, dict):
            valid[key] = _valid_values(value, _SECTIONS[name], f"{name}.", mistakes)
        elif name == "prices" and isinstance(value, dict):
            valid[key] = _valid_prices(value, mistakes)
        else:
            if isinstance(value, dict):
                value = {_plain_key(inner): each for inner, each in value.items()}
            try:
                msgspec.convert(value, types[key], strict=False)
                valid[key] = value
            except ValueError as error:
                mistakes.append(_Mistake(f"`{name}` has a bad value ({error})", affects_spending))
    return valid


def _valid_prices(table: dict[str, Any], mistakes: list[_Mistake]) -> dict[str, Any]:
    valid = {}
    for model, given in table.items():
        name = f'prices."{model}"'
        if not isinstance(given, dict):
            mistakes.append(_Mistake(f"`{name}` is not a table", affects_spending=True))
            continue
        prices = _valid_values(given, ModelInfo, f"{name}.", mistakes)
        try:
            PriceTable({model: prices})  # Building a price table fails if a new model lacks a required price.
        except ValueError as error:
            mistakes.append(_Mistake(str(error), affects_spending=True))
            continue
        if prices:
            valid[model] = prices
    return valid


def _may_mean_spending(key: str, value: object, section: type[Struct]) -> bool:
    """Whether an unknown key could be a misspelt or misplaced setting for pings or prices."""
    from difflib import get_close_matches  # Only a config with a mistake needs this slow import.

    if isinstance(value, dict):
        meant = get_close_matches(key, [*_SECTIONS, "prices"], n=1)
        if not meant or meant[0] in _SPENDING_KEYS:
            return True
        return any(_may_mean_spending(_plain_key(inner), each, _SECTIONS[meant[0]]) for inner, each in value.items())

    harmless = [name for name in section.__struct_fields__ if name not in _SPENDING_KEYS]
    meant = get_close_matches(key, [*harmless, *_SPENDING_KEYS, *AwayConfig.__struct_fields__], n=1)
    return bool(meant) and meant[0] not in harmless


def _plain_key(spelling: str) -> str:
    """Accepts other spellings of a config key, such as `Min-Saving-USD` for `min_saving_usd`."""
    return spelling.lower().replace("-", "_")


def _describe(mistakes: list[_Mistake], path: Path) -> str | None:
    if not mistakes:
        return None
    listed = "; ".join(words.problem(mistake.text, 200) for mistake in mistakes)
    text = f"Ignored in the config: {listed} ({words.one_line(str(path), 300)})."
    if any(mistake.affects_spending for mistake in mistakes):
        return f"{text} No cache is kept warm until that is mended."
    return text
