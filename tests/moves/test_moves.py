from itertools import pairwise

import pytest

from advisor.advice import calibrations
from advisor.moves.carry_on import CONTINUE
from advisor.moves.clear import CLEAR
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.rewind import REWIND
from tests.payers import use_list_prices
from tests.support import advice_of, grow, respond, session_of, usage, work

COLD = 4_000


@pytest.fixture(autouse=True)
def _list_prices(home):
    use_list_prices()


def billed_next(writer):
    """The input side of one more request."""
    before = advice_of(writer).spend.measured_usd
    writer.prompt("Go on, please.")
    writer.reply(output=0)
    return advice_of(writer).spend.measured_usd - before


@pytest.mark.parametrize(("context", "published"), [(36_483, 0.1063), (50_194, 0.1306), (36_441, 0.1102)])
def test_warm_summaries_agree_with_published_runs(new_session, context, published):
    writer = new_session(model="claude-opus-4-6", ttl=300)
    writer.prompt("Go.")
    respond(writer, usage(read=15_000, write=context - 15_000))
    advice = advice_of(writer)
    assert advice.inputs.tariff.cost(advice.prices[COMPACT].requests[0].tokens) == pytest.approx(published, rel=0.25)


@pytest.mark.parametrize(("move", "warm", "cold"), [(CONTINUE, 0.06, 2.28), (COMPACT, 0.40, 1.76), (CLEAR, 0.12, 0.12)])
def test_300k_on_opus_with_the_1h_tier(writer, move, warm, cold):
    grow(writer, 300_000).turn("Thanks.")
    assert advice_of(writer).prices[move].usd == pytest.approx(warm, abs=0.025)
    assert advice_of(writer, COLD).prices[move].usd == pytest.approx(cold, abs=0.025)


@pytest.mark.parametrize("ttl", [300, 3600])
@pytest.mark.parametrize("pause", [0, COLD])
def test_continuing_costs_what_was_quoted(new_session, ttl, pause):
    writer = grow(new_session(ttl=ttl), 150_000)
    writer.wait(pause)
    move = advice_of(writer).prices[CONTINUE]
    billed = billed_next(writer)
    assert move.usd == pytest.approx(billed, rel=0.02)
    assert move.usd_low <= billed <= move.usd_high


def test_us_only_inference_is_quoted_at_its_premium(new_session):
    quotes = []
    for geo in ("global", "us"):
        writer = new_session(geo)
        writer.prompt("Go.")
        respond(writer, usage(write=100_000, inference_geo=geo))
        quotes.append(advice_of(writer, COLD).prices[CONTINUE].usd)
    assert quotes[1] == pytest.approx(1.1 * quotes[0])


def test_a_cold_summary_is_written_on_the_5m_tier_even_in_a_1h_session(writer):
    grow(writer, 200_000).turn("Thanks.")
    summary, restart = (each.tokens for each in advice_of(writer, COLD).prices[COMPACT].requests)
    assert (summary.write_5m, summary.write_1h) == (pytest.approx(writer.context - writer.shared, abs=10), 0)
    assert restart.write_5m == 0 < restart.write_1h


def test_an_unsent_result_goes_to_the_summary_uncached(writer):
    grow(writer, 60_000).prompt("Read the log.")
    writer.read("huge.log", 40_000)
    advice = advice_of(writer)
    assert advice.inputs.context_is_estimated
    assert advice.prices[COMPACT].requests[0].tokens.input == pytest.approx(41_600, rel=0.01)


@pytest.mark.parametrize(("version", "uncached"), [("2.1.200", 1_600), ("2.1.358", 21_600)])
def test_newer_clients_summarize_what_the_last_reply_answered_uncached(new_session, version, uncached):
    writer = grow(new_session(version=version), 60_000)
    writer.prompt("Read the log.")
    writer.read("huge.log", 20_000)
    writer.reply()
    assert advice_of(writer).prices[COMPACT].requests[0].tokens.input == pytest.approx(uncached, abs=300)


def test_growth_that_no_row_explains_is_not_summarized_uncached(writer):
    grow(writer, 60_000).prompt("Go on.")
    respond(writer, usage(read=15_000, write=85_000))
    assert advice_of(writer).prices[COMPACT].requests[0].tokens.input < 1_700


def test_each_prompt_is_a_rewind_target(writer):
    writer.turn("First\nwith a second line", 10_000)
    kept = writer.context
    writer.prompt("Second")
    writer.edit("cart.py")
    writer.read("big.py", 60_000)
    writer.reply()
    first, second = advice_of(writer).targets
    assert (first.prompt, first.prefix.context) == ("First", None)
    assert (second.context_after, second.shed) == (kept, writer.context - kept)
    assert (second.cached, second.edited) == (True, ("cart.py",))
    writer.rewind()
    assert second.usd == pytest.approx(billed_next(writer), rel=0.03)


def test_a_prefix_from_before_a_rebuild_is_not_cached(writer):
    writer.turn("One.", 20_000)
    writer.turn("Two.", 20_000)
    writer.wait(COLD)
    writer.turn("Three.", 20_000)
    writer.turn("Four.")
    assert [each.cached for each in advice_of(writer).targets[1:]] == [False, False, True]


def test_a_rewind_is_expected_to_be_cold_after_an_absence_that_outlasts_the_cache(writer):
    grow(writer, 150_000)
    back_late = advice_of(writer, away_until=writer.at + COLD).prices[REWIND]
    cold = advice_of(writer, COLD).prices[REWIND]
    assert back_late.usd_expected == pytest.approx(cold.usd) and cold.usd > 10 * back_late.usd


def test_prompts_before_a_compaction_are_no_targets(writer):
    grow(writer, 80_000).compact()
    advice = advice_of(writer)
    assert advice.targets == () and advice.prices[REWIND].unavailable and advice.prices[COMPACT].unavailable


def test_break_even_is_where_the_cumulative_costs_cross(writer):
    grow(writer, 300_000, 8_000).turn("Thanks.")
    moves = advice_of(writer).prices
    stay, compact = moves[CONTINUE], moves[COMPACT]
    extra = compact.usd + compact.reread_usd - stay.usd - stay.reread_usd
    gaps = [extra + n * (compact.usd_per_request - stay.usd_per_request) for n in range(30)]
    assert moves.break_even(COMPACT) == next(n for n, gap in enumerate(gaps) if gap <= 0) == pytest.approx(11, abs=1)


def test_a_dearer_move_never_breaks_even_at_once(writer):
    prices = advice_of(grow(writer, 300_000), 3_400).prices
    assert prices[COMPACT].usd > prices[CONTINUE].usd and prices.break_even(COMPACT) > 5


def test_a_rewind_that_sheds_nothing_is_not_priced(writer):
    writer.turn("Hello.")
    writer.turn("Thanks.")
    assert advice_of(writer).prices[REWIND].unavailable


def test_the_chance_of_a_reply_falls_as_the_expiry_nears(writer):
    grow(writer, 150_000)
    chances = [advice_of(writer, after).inputs.reply_chance for after in (100, 3_010, 3_300, 3_580)]
    assert chances[0] == 1 and 0.2 > chances[1] > chances[2] > chances[3] > 0
    away = [advice_of(writer, away_until=writer.at + each).inputs.reply_chance for each in (600, COLD)]
    assert away == [1, 0]
    late = advice_of(writer, 3_300).prices[CONTINUE]
    assert late.usd_expected == pytest.approx(chances[2] * late.usd + (1 - chances[2]) * late.usd_cold)


def test_the_horizon_pays_for_the_first_auto_compaction(writer):
    """With the trigger at hand, carrying on is compacting and then the same work."""
    prices = advice_of(work(writer, 366_000), remaining=20).prices
    assert prices[CONTINUE].horizon_usd > prices[COMPACT].horizon_usd - 0.1


def test_what_must_be_read_again_brings_the_auto_compaction_nearer(writer):
    advice = advice_of(grow(writer, 100_000), remaining=10)
    horizon, trigger = advice.prices.horizon, advice.inputs.limits.compact_at
    assert horizon.rest(trigger - 40_000, 40_000) == pytest.approx(horizon.rest(trigger, 0))


def test_the_horizon_does_not_jump_as_an_auto_compaction_comes_into_reach(writer):
    grow(writer, 250_000, 3_000)
    costs = [advice_of(writer, remaining=count).prices[CONTINUE].horizon_usd for count in range(30, 110, 4)]
    steps = [later - earlier for earlier, later in pairwise(costs)]
    assert min(steps) > 0 and max(steps) < 2 * min(steps) + 0.15


def test_a_handoff_is_priced_by_the_real_size_of_its_brief(writer):
    moves = advice_of(grow(writer, 200_000), brief="x" * 4_600).prices
    assert moves[HANDOFF].context_after - moves[CLEAR].context_after == 2_000


def test_a_logged_compaction_calibrates_the_next(writer):
    grow(writer, 200_000).compact(output=14_000, kept=30_000)
    summary, restart = (each.tokens for each in advice_of(grow(writer, 200_000)).prices[COMPACT].requests)
    assert (summary.output, restart.context) == (14_000, pytest.approx(60_000, rel=0.01))


def test_a_past_session_calibrates_one_in_another_project(writer, new_session):
    grow(writer, 200_000).compact(output=14_000)
    calibrations.remember([calibrations.calibration_of(session_of(writer))])
    later = grow(new_session("later", at=writer.at + 60, cwd="/home/dev/blog"), 200_000)
    assert advice_of(later).prices[COMPACT].requests[0].tokens.output == 14_000


def test_after_clear_the_start_up_is_the_projects_last(new_session):
    before = grow(new_session(startup=52_000), 90_000)
    cleared = new_session("cleared", at=before.at + 1)
    cleared.command("clear")
    inputs = advice_of(cleared).inputs
    assert inputs.context == pytest.approx(52_000, rel=0.01) and inputs.context_is_estimated


def test_the_price_once_cold_is_the_price_that_then_shows(new_session):
    writer = new_session(shared=0)
    grow(writer, 150_000).compact()
    grow(writer, 150_000)
    writer.shared = 16_000
    writer.compact()
    grow(writer, 150_000)
    warm, cold = (advice_of(writer, after).prices[COMPACT] for after in (0, 4_000))
    assert warm.usd_cold == pytest.approx(cold.usd)


@pytest.mark.parametrize(("pause", "read"), [(0, 16_000), (COLD, 0)])
def test_a_fresh_start_reads_the_system_prompt_only_while_that_is_cached(new_session, pause, read):
    writer = new_session(shared=0)
    grow(writer, 100_000).shared = 16_000
    writer.compact()
    tokens = advice_of(grow(writer, 100_000), pause).prices[CLEAR].tokens
    assert (tokens.read, tokens.context) == (read, pytest.approx(30_000, abs=100))


def test_a_rewind_to_the_first_prompt_after_a_compaction_reads_the_shared_start(writer):
    grow(writer, 150_000).compact()
    writer.turn("Go on.", 5_000)
    read = session_of(writer).meter.requests[-2].usage.tokens.read
    writer.turn("And further.", 5_000)
    advice = advice_of(writer)
    (request,) = advice.with_target(advice.targets[0]).prices[REWIND].requests
    assert request.tokens.read == read > 0
