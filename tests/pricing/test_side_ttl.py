"""The subagent TTL, which is the tier that compactions and pings write to."""

import pytest

from advisor.moves.compact import COMPACT
from advisor.usage import FIVE_MINUTES, ONE_HOUR
from tests.support import advice_of, grow, report_figures, write_json

VARIABLE = "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"


@pytest.mark.parametrize(
    ("settings", "ttl"),
    [
        ({}, FIVE_MINUTES),
        ({"promptCacheTtl": "1h", "env": {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}}, FIVE_MINUTES),
        ({"subagentPromptCacheTtl": "1h"}, ONE_HOUR),
        ({"subagentPromptCacheTtl": ["1h"]}, FIVE_MINUTES),
        ({"env": {VARIABLE: "1h"}}, ONE_HOUR),
        ({"subagentPromptCacheTtl": "1h", "env": {VARIABLE: "5m"}}, FIVE_MINUTES),
        ({"subagentPromptCacheTtl": "1h", "env": {VARIABLE: "2h"}}, ONE_HOUR),
        ({"env": {"ENABLE_PROMPT_CACHING_1H": "1"}}, ONE_HOUR),
        ({"subagentPromptCacheTtl": "5m", "env": {"ENABLE_PROMPT_CACHING_1H": "1"}}, FIVE_MINUTES),
        ({"env": {VARIABLE: "1h", "FORCE_PROMPT_CACHING_5M": "1"}}, FIVE_MINUTES),
        ({"env": {"ENABLE_PROMPT_CACHING_1H_BEDROCK": "1"}}, FIVE_MINUTES),
        ({"env": {"ENABLE_PROMPT_CACHING_1H_BEDROCK": "1", "CLAUDE_CODE_USE_BEDROCK": "1"}}, ONE_HOUR),
    ],
)
def test_a_cold_compaction_writes_to_the_tier_that_the_settings_give(writer, root, settings, ttl):
    write_json(root / "settings.json", settings)
    advice = advice_of(grow(writer, 100_000), after=2 * ONE_HOUR)
    summary = advice.prices[COMPACT].requests[0].tokens
    assert advice.inputs.side_ttl == ttl
    assert (summary.write_1h if ttl == ONE_HOUR else summary.write_5m) == summary.written > 50_000


def test_the_clients_own_variables_count(writer):
    report_figures(grow(writer, 50_000), variables={VARIABLE: "1h"})
    assert advice_of(writer).inputs.side_ttl == ONE_HOUR
