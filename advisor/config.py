"""The user's config.toml. docs/config.md describes each key."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from advisor import locations
from advisor.baseline.table import PriceTable
from advisor.client import billing, folders
from advisor.errors import describe
from advisor.words import one_line

MAX_REMAINING = 10_000
MAX_AWAY_MINUTES = 100_000
BRIEF_BUDGETS = (300, 100_000)
MAX_CONFIG_BYTES = 1 << 20

Dollars = Annotated[float, Meta(ge=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[int, Meta(ge=0, le=10**9)]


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


class PluginConfig(_Section, frozen=True):
    band: bool = True


class Config(_Section, frozen=True):
    theme: Annotated[str, Meta(max_length=100)] | None = None
    autocompact: int | str | None = None  # what Claude Code was started with as --autocompact
    price_multiplier: Annotated[float, Meta(gt=0, le=100)] = 1.0
    advice: AdviceConfig = field(default_factory=AdviceConfig)
    guard: GuardConfig = field(default_factory=GuardConfig)
    alerts: AlertsConfig = field(default_factory=AlertsConfig)
    brief: BriefConfig = field(default_factory=BriefConfig)
    away: AwayConfig = field(default_factory=AwayConfig)
    plugin: PluginConfig = field(default_factory=PluginConfig)
    prices: dict[str, dict[str, Any]] = field(default_factory=dict)


class Setup(Struct, frozen=True):
    """The config in force, and the prices that follow from it."""

    config: Config = field(default_factory=Config)
    prices: PriceTable = field(default_factory=PriceTable)
    problem: str | None = None
    is_unreadable: bool = False  # the whole file was ignored, and it may be the one that turns the guard off
    away_problem: str | None = None  # the caps are in doubt, so no ping may be sent
    root: Path = field(default_factory=locations.claude_root)  # the Claude folder whose settings are in the prices

    def for_transcript(self, transcript: Path) -> "Setup":
        """A transcript is priced by the settings of the Claude folder that it lies in."""
        root = folders.root_of(transcript, self.root)
        if root == self.root:
            return self
        prices = billing.prices(root, self.config.prices, self.config.price_multiplier)
        return replace(self, prices=prices, root=root)


def load(root: Path) -> Setup:
    """A broken file gives the defaults and a `problem` to show."""
    path = locations.config_file()
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError("larger than 1 MB")
        import tomllib  # most users have no file, and the hook counts milliseconds

        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        config = msgspec.convert(_plain_keys(table), Config, strict=False)
        return Setup(config, billing.prices(root, config.prices, config.price_multiplier), root=root)
    except (FileNotFoundError, NotADirectoryError):
        return Setup(prices=billing.prices(root), root=root)
    except OSError as error:
        cause = describe(error)
    except UnicodeError:
        cause = f"It is not saved as UTF-8 ({path})"
    except (ValueError, RecursionError) as error:
        plain = str(error).replace("Object contains unknown field", "Unknown key").replace(" - at `$.", " in `")
        cause = f"{plain} ({path})"
    problem = one_line(f"Config ignored: {cause}.", 500)
    return Setup(prices=billing.prices(root), problem=problem, is_unreadable=True, away_problem=problem, root=root)


def rule_name(spelling: str) -> str:
    return spelling.strip().lower().replace("_", "-")


def _plain_keys(table: dict[str, Any], are_models: bool = False) -> dict[str, Any]:
    """`Min-Saving-USD` can only mean `min_saving_usd`."""
    plain = {key if are_models else key.lower().replace("-", "_"): value for key, value in table.items()}
    return {
        key: _plain_keys(value, key == "prices") if isinstance(value, dict) else value for key, value in plain.items()
    }
