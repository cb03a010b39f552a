"""Builds the price table from Claude Code's settings, which can give a contract's rate or a cloud provider's region."""

from collections.abc import Mapping
from pathlib import Path

from advisor.claude import settings
from advisor.claude.transcript.fields import dig, number
from advisor.pricing.price_table import PriceTable, region_of


def price_table(
    root: Path, overrides: Mapping[str, Mapping[str, object]] | None = None, multiplier: float = 1.0
) -> PriceTable:
    """The user's own multiplier takes precedence over the contract's. Raises ValueError for a bad price override."""
    in_force = settings.load(root, None, settings.own_variables())
    if multiplier == 1:
        multiplier = number(dig(in_force.managed("modelPricing"), "multiplier")) or 1.0
    model = in_force.variables.get("ANTHROPIC_MODEL") or str(in_force.get("model") or "")
    is_regional = in_force.variables.get("CLOUD_ML_REGION", "global").strip().lower() not in ("", "global")
    regions = {"bedrock": region_of(model), "vertex": "regional" if is_regional else ""}
    return PriceTable(overrides, multiplier, regions)
