"""Where trimming and keeping warm stand among the moves, and what is said about waiting and about a long turn."""

import pytest

from advisor import words
from advisor.advice import phrases, turn_phrases
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.trim import when_to_trim
from advisor.usage import Tokens
from tests.fake_plugin import beat
from tests.support import advice_of, configure, register, respond, usage, work

EXPIRING = 3_300
COLD = 4_000
KEY_WITHOUT_HANDOFFS = 'billing = "api"\n[advice]\ndisabled_rules = ["handoff-pays"]'


def with_plugin(writer, after=0, **choices):
    beat(writer.path.stem, writer.at + after)
    return advice_of(writer, after, **choices)


def talk(writer, tokens):
    """Fills the context with replies, which a trim keeps."""
    for _ in range(tokens // 10_000):
        writer.prompt("Explain the design.")
        writer.reply("word " * 4_600, output=10_000)
    return writer


class TestTrim:
    @pytest.mark.parametrize("said", [0, 60_000, 130_000])
    def test_no_cold_compaction_is_recommended_where_a_trim_makes_room(self, writer, said):
        configure(KEY_WITHOUT_HANDOFFS)
        work(talk(writer, said), 260_000, 1_500)
        assert advice_of(writer, COLD).recommendation.move is COMPACT
        advice = with_plugin(writer, COLD)
        assert when_to_trim.makes_room(advice.prices)
        assert advice.recommendation.move is TRIM

    def test_the_compaction_stands_where_a_trim_makes_no_room(self, writer):
        configure(KEY_WITHOUT_HANDOFFS)
        work(talk(writer, 270_000), 330_000, 1_500)
        advice = with_plugin(writer, COLD)
        assert not when_to_trim.makes_room(advice.prices)
        assert advice.recommendation.move is COMPACT

    def test_on_a_warm_cache_it_leads_however_much_more_a_summary_or_a_brief_would_save(self, writer):
        configure('billing = "api"\nautocompact = "1M"')
        advice = with_plugin(work(talk(writer, 60_000), 330_000, 1_500), remaining=100)
        assert not advice.prices.saves_about_as_much(TRIM, HANDOFF)
        assert advice.recommendation.move is TRIM

    def test_where_it_cannot_help_nothing_leads_on_a_warm_cache(self, writer):
        configure('billing = "api"\nautocompact = "1M"')
        advice = with_plugin(talk(writer, 280_000), remaining=200)
        assert advice.prices.saving(COMPACT) > 4
        assert advice.recommendation.move is CONTINUE

    @pytest.mark.parametrize(("output", "leads"), [(24_000, False), (40_000, True)])
    def test_it_must_remove_20k(self, writer, output, leads):
        configure(f"{KEY_WITHOUT_HANDOFFS}\nmin_saving_usd = 0.01\nmin_saving_share = 0")
        advice = with_plugin(work(writer, 35_000 + output, 1_500), COLD, remaining=100)
        assert advice.prices.saving(TRIM) > 0.01
        assert (advice.recommendation.move is TRIM) == (advice.prices.shed(TRIM) >= 20_000) == leads

    @pytest.mark.parametrize(("said", "leader"), [(0, TRIM), (110_000, COMPACT)])
    def test_past_the_soft_ceiling_it_leads_if_it_gets_below_it(self, writer, said, leader):
        configure("[advice]\nsoft_ceiling_tokens = 100_000\nmin_saving_usd = 50")
        advice = with_plugin(work(talk(writer, said), 200_000, 1_500))
        assert advice.recommendation.move is leader
        assert with_plugin(writer, EXPIRING).recommendation.move is KEEP_WARM


def test_a_cold_compaction_does_not_lead_over_a_handoff_that_saves_more(writer):
    configure('billing = "api"\nautocompact = "1000k"')
    advice = advice_of(work(writer, 500_000, 1_500), COLD, remaining=200)
    assert advice.prices.saves_about_as_much(COMPACT, HANDOFF)
    assert advice.recommendation.move is HANDOFF


class TestKeepingWarm:
    def test_without_the_plugin_it_is_one_btw(self, writer):
        advice = advice_of(work(writer, 120_000, 1_500), EXPIRING)
        assert (advice.recommendation.move, advice.recommendation.urgency) == (KEEP_WARM, "high")
        assert advice.recommendation.command.startswith("/btw ")
        assert phrases.headline(advice)[0] == "KEEP WARM"

    def test_with_the_plugin_it_spares_the_summary_at_an_expiry(self, writer):
        configure('billing = "api"')
        work(writer, 250_000, 1_500)
        assert advice_of(writer, EXPIRING).recommendation.move is COMPACT
        assert with_plugin(writer, EXPIRING).recommendation.move is not COMPACT

    def test_the_plugin_prices_a_real_break_and_not_one_ping(self, new_session):
        writer = talk(new_session(ttl=300), 90_000)
        advice = with_plugin(writer, 250)
        warm_until = advice.inputs.cache.expires_at + advice.prices[KEEP_WARM].extends_cache
        assert warm_until - writer.at > 1_800
        assert phrases.payback(advice, KEEP_WARM) == f"until {words.clock(warm_until)}"
        assert advice.recommendation.move is KEEP_WARM

    def test_not_in_fast_mode(self, writer):
        work(writer, 120_000).prompt("Go on.")
        respond(writer, usage(read=120_000, write=500, output=50, speed="fast"))
        advice = with_plugin(writer, 260)
        assert "fast mode" in advice.prices[KEEP_WARM].unavailable.lower()
        assert "keep it warm" not in advice.recommendation.reason

    def test_it_gives_way_in_silence_where_a_trim_is_due_anyway(self, writer):
        configure('billing = "api"')
        advice = with_plugin(work(writer, 250_000, 1_500), EXPIRING)
        assert (advice.recommendation.move, advice.recommendation.urgency, advice.alarms) == (TRIM, "none", ())
        assert "cache-expiring" not in [each.rule for each in phrases.further_findings(advice)]
        writer.prompt("Go on.")
        writer.call("Bash", {"command": "make"})
        assert with_plugin(writer, EXPIRING).recommendation.move is KEEP_WARM

    def test_only_the_plugin_can_cover_an_absence(self, writer):
        away_until = work(writer, 120_000, 1_500).at + 5_400
        assert advice_of(writer, away_until=away_until).recommendation.move is not KEEP_WARM
        assert with_plugin(writer, away_until=away_until).recommendation.move is KEEP_WARM

    def test_not_through_an_absence_that_costs_more_in_pings(self, new_session):
        writer = work(new_session(ttl=300), 120_000, 1_500)
        advice = with_plugin(writer, away_until=writer.at + 8 * 3_600)
        assert advice.prices.saving(KEEP_WARM) < 0
        assert advice.recommendation.move is not KEEP_WARM

    def test_an_open_question_is_to_be_answered_instead(self, writer):
        work(writer, 120_000, 1_500).prompt("Go on.")
        writer.call("Bash", {"command": "make"})
        register(writer, status="waiting")
        assert phrases.headline(advice_of(writer, EXPIRING))[0] == "ANSWER NOW"


def test_a_summary_at_an_expiry_is_wasted_if_the_user_never_returns(writer):
    work(writer, 250_000, 1_500)
    may_return = advice_of(writer, EXPIRING).prices
    will_return = advice_of(writer, EXPIRING, away_until=writer.at + COLD).prices
    assert 0 < may_return.saving(COMPACT) < will_return.saving(COMPACT) / 2


def test_the_cost_of_waiting_is_that_of_the_recommended_move(writer, new_session):
    configure('billing = "api"')
    work(writer, 250_000, 1_500)
    assert phrases.cost_of_waiting(advice_of(writer)) == ""
    assert phrases.cost_of_waiting(advice_of(writer, COLD)) == ""

    compact = advice_of(writer, EXPIRING).prices[COMPACT]
    assert words.usd(compact.usd_cold - compact.usd) in phrases.cost_of_waiting(advice_of(writer, EXPIRING))
    kept_warm = advice_of(work(new_session("small"), 120_000, 1_500), EXPIRING)
    assert kept_warm.recommendation.move is KEEP_WARM
    assert words.usd(kept_warm.prices.cold_extra) in phrases.cost_of_waiting(kept_warm)


def test_without_the_plugin_a_warm_compaction_leads_only_if_it_is_soon_repaid(writer):
    configure('billing = "api"')
    slow = advice_of(work(writer, 150_000, 1_500), remaining=300)
    assert slow.prices.saving(COMPACT) > 1 and slow.prices.break_even(COMPACT) > 20
    assert slow.recommendation.move is CONTINUE
    quick = advice_of(work(writer, 250_000, 1_500))
    assert quick.prices.saving(HANDOFF) > quick.prices.saving(COMPACT)
    assert quick.recommendation.move is COMPACT


def test_the_table_gives_arithmetic_and_only_the_detail_a_guess(writer):
    warm = advice_of(work(writer, 200_000, 1_500))
    assert phrases.payback(warm, COMPACT) == f"{warm.prices.break_even(COMPACT)} requests"
    assert words.usd(warm.prices.saving(COMPACT)) in phrases.long_run(warm, COMPACT)
    assert "would lose about $0." in phrases.long_run(advice_of(writer, remaining=2), COMPACT)

    cold = advice_of(writer, COLD)
    shown = [float(words.usd(cold.prices[move].usd)[1:]) for move in (CONTINUE, HANDOFF)]
    assert phrases.payback(cold, HANDOFF) == f"saves {words.usd(shown[0] - shown[1])}"
    assert phrases.payoff(cold, HANDOFF).endswith("on your next prompt")


def test_fewer_requests_are_expected_as_the_context_grows():
    expected = [priors.median_remaining(context) for context in (40_000, 150_000, 300_000, 500_000)]
    assert expected == sorted(set(expected), reverse=True)
    assert priors.median_remaining(1_000_000) == expected[-1]


def test_a_finding_that_restates_the_table_is_not_shown_beside_it(writer):
    advice = advice_of(work(writer, 250_000, 1_500), COLD)
    assert "cold-compact" in [finding.rule for finding in advice.findings]
    assert "cold-compact" not in [finding.rule for finding in phrases.shown_findings(advice)]


def test_one_decision_is_not_told_again_as_findings(writer):
    configure('billing = "api"')
    writer.prompt("Read it all.")
    for _ in range(16):
        writer.read("cart.py", 20_000)
    writer.reply()
    writer.turn("Go on.")
    advice = with_plugin(writer, COLD)
    assert len(advice.findings) >= 6
    assert phrases.further_findings(advice) == []


class TestTheTurnsCost:
    @pytest.fixture
    def spent_before(self, writer):
        spent = advice_of(work(writer, 100_000)).spend.measured_usd
        writer.wait(600)
        writer.prompt("Now the tests.")
        return spent

    def test_it_counts_subagents_and_goes_on_through_a_compaction(self, writer, spent_before):
        writer.read("a.py")
        writer.subagent(Tokens(0, 9_000, 0, 3, 400))
        writer.compact(manual=False)
        writer.read("b.py")
        advice = advice_of(writer)
        assert advice.turn_spend.usd == pytest.approx(advice.spend.measured_usd - spent_before)
        assert words.usd(advice.turn_spend.usd) in turn_phrases.in_one_line(advice)

    def test_its_rate_is_that_of_the_last_five_minutes(self, writer, spent_before):
        writer.read("a.py", 30_000)
        assert advice_of(writer).turn_spend.usd_per_minute is None
        writer.wait(900)
        earlier = advice_of(writer).turn_spend.usd
        writer.read("b.py")
        spend = advice_of(writer).turn_spend
        assert spend.usd_per_minute == pytest.approx((spend.usd - earlier) / 5)

    def test_there_is_none_between_turns(self, writer, spent_before):
        writer.reply()
        advice = advice_of(writer)
        assert advice.recommendation.move is CONTINUE
        assert turn_phrases.in_one_line(advice) == ""
