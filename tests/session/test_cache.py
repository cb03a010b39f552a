import pytest

from advisor import config
from advisor.advice.from_files import advice_for
from advisor.claude.client_figures import PlanLimit
from advisor.moves.carry_on import CONTINUE
from advisor.session import reader
from tests.support import advice_of, grow, report_figures, respond, usage


def cache(writer, after=0):
    return advice_of(writer, after).inputs.cache


@pytest.mark.parametrize(
    ("ttl", "age", "state"),
    [
        (300, 239, "warm"),
        (300, 240, "expiring"),
        (300, 299.9, "expiring"),
        (300, 300, "cold"),
        (3600, 2_999, "warm"),
        (3600, 3_000, "expiring"),
        (3600, 3_600, "cold"),
    ],
)
def test_states_by_the_clock(new_session, ttl, age, state):
    writer = grow(new_session(ttl=ttl), 50_000)
    found = cache(writer, writer.touched + age - writer.at)
    assert (found.state, found.ttl, found.expires_at) == (state, ttl, writer.touched + ttl)


def test_the_ttl_is_what_was_written_not_what_was_asked(writer):
    writer.prompt("Go.")
    respond(writer, usage(write=40_000), promptCacheRequested="1h")
    assert cache(writer).ttl == 300


def test_a_write_on_both_tiers_leaves_the_conversation_on_the_shorter(writer):
    writer.prompt("Go.")
    split = {"ephemeral_1h_input_tokens": 30_000, "ephemeral_5m_input_tokens": 10_000}
    respond(writer, usage(write=40_000, cache_creation=split))
    assert (cache(writer).ttl, cache(writer, 400).state) == (300, "cold")


def test_a_request_that_only_reads_keeps_the_tier(writer):
    writer.turn("Go.")
    respond(writer, usage(read=30_000), id="msg_2")
    assert cache(writer).ttl == 3600


def test_a_request_that_only_reads_keeps_the_tier_whatever_it_asks_for(new_session):
    writer = new_session(ttl=300)
    writer.turn("Go.")
    respond(writer, usage(read=30_000), id="msg_2", promptCacheRequested="1h")
    assert (cache(writer).ttl, cache(writer, 400).state) == (300, "cold")


def test_a_model_switch_is_cold_and_priced_on_the_new_model_until_it_is_undone(writer):
    grow(writer, 100_000).command("model", "Set model to \x1b[1mSonnet 5.6\x1b[22m for this session")
    report_figures(writer, expires_at=writer.touched + 3600)  # the client still says warm
    advice = advice_of(writer)
    assert (advice.inputs.cache.state, advice.inputs.cache.reason) == ("cold", "model switched to Sonnet 5.6")
    assert advice.prices[CONTINUE].usd == pytest.approx(writer.context * 4 / 1e6, rel=0.01)
    writer.command("model", "Set model to Opus 5.6")
    assert cache(writer).state == "warm"


@pytest.mark.parametrize(("model", "state"), [("claude-opus-4-6", "cold"), ("claude-opus-5-5", "warm")])
def test_an_effort_change_is_cold_only_on_some_models(new_session, model, state):
    writer = grow(new_session(model=model), 60_000)
    writer.command("effort", "Set effort level to high")
    assert cache(writer).state == state


def test_no_caching_at_all_is_unknown(writer):
    writer.prompt("Go.")
    respond(writer, usage(uncached=40_000))
    assert (cache(writer).state, cache(writer).expires_at) == ("unknown", None)


@pytest.mark.parametrize(("age", "state"), [(100, "warm"), (400, "unknown"), (3_500, "unknown"), (3_700, "cold")])
def test_with_no_write_to_show_the_tier_it_is_known_only_where_both_agree(writer, age, state):
    writer.prompt("Go.")
    respond(writer, usage(read=40_000))
    assert cache(writer, age).state == state


def test_a_request_dated_in_the_future_is_unknown(writer):
    read = reader.read(grow(writer, 60_000).path, config.Setup().price_table)
    soon, far = (advice_for(read, writer.touched - early, config.Setup()).inputs.cache for early in (60, 600))
    assert (soon.state, far.state) == ("warm", "unknown") and "clock" in far.reason


def test_a_compaction_leaves_it_cold_with_nothing_to_warn_of(writer):
    grow(writer, 200_000).compact()
    advice = advice_of(writer)
    assert (advice.inputs.cache.state, advice.inputs.cache.lost_history, advice.occasion) == ("cold", False, None)


def test_a_rewind_to_before_a_rebuild_is_cold(writer):
    writer.turn("One.", 50_000)
    writer.turn("Two.", 20_000)
    writer.wait(4_000)
    writer.turn("Three.", 20_000)
    writer.rewind(2)
    report_figures(writer)
    advice = advice_of(writer)
    assert (advice.inputs.cache.state, advice.inputs.cache.lost_history) == ("cold", True)
    assert advice.prices[CONTINUE].tokens.write_1h == pytest.approx(writer.context - writer.shared, abs=100)


def test_the_bridge_shows_a_side_question(writer):
    grow(writer, 60_000).wait(3_000)
    report_figures(writer, expires_at=writer.at + 3600)
    assert (cache(writer, 1_000).state, cache(writer).expires_at) == ("warm", writer.at + 3600)


def test_the_bridge_shows_a_rewind_before_the_next_prompt(writer):
    writer.turn("Keep this.", 10_000)
    writer.turn("Drop this.", 50_000)
    writer.rewind()
    report_figures(writer)
    advice = advice_of(writer)
    assert advice.inputs.context == writer.context < 45_000
    assert [each.prompt for each in advice.targets] == ["Keep this."]


def test_older_figures_lose_to_the_transcript(writer):
    writer.turn("One.", 10_000)
    report_figures(writer, expires_at=writer.touched + 3600)
    writer.turn("Two.", 50_000)
    assert advice_of(writer).inputs.context == writer.context


def test_the_clients_zero_after_a_compaction_is_not_believed(writer):
    grow(writer, 100_000).compact()
    report_figures(writer, context=0)
    assert advice_of(writer).inputs.context == pytest.approx(42_000, abs=100)


def test_plan_limits_appear_only_as_supplied_and_until_they_reset(writer):
    writer.turn("One.")
    assert advice_of(writer).plan_limits == {}
    report_figures(writer, limits={"five_hour": PlanLimit(41, writer.at + 100)})
    assert advice_of(writer).plan_limits["five_hour"].used_percent == 41
    assert advice_of(writer, after=101).plan_limits == {}
