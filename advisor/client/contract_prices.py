"""What Claude Code's own settings say of prices: a contract's rate, and a cloud provider's regional endpoint."""

from collections.abc import Mapping
from pathlib import Path

from advisor.baseline.price_table import PriceTable, region_of
from advisor.client import settings
from advisor.transcript.fields import dig, number


def price_table(
    root: Path, overrides: Mapping[str, Mapping[str, object]] | None = None, multiplier: float = 1.0
) -> PriceTable:
    """A multiplier of the user's own wins over the contract's. Raises ValueError for a bad override."""
    in_force = settings.load(root, None, settings.own_variables())
    contract = number(dig(in_force.managed("modelPricing"), "multiplier")) or 1.0
    model = in_force.variables.get("ANTHROPIC_MODEL") or str(in_force.get("model") or "")
    is_regional = in_force.variables.get("CLOUD_ML_REGION", "global").strip().lower() not in ("", "global")
    regions = {"bedrock": region_of(model), "vertex": "regional" if is_regional else ""}
    return PriceTable(overrides, contract if multiplier == 1 else multiplier, regions)
