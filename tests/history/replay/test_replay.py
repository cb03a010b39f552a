"""The simulator bills as the API does, and its automatic trim follows the plugin's rules."""

import random
import re
from itertools import accumulate

import pytest

from advisor.history.replay import replay, trace
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import REREAD_TOKENS, Bill, Policy, World
from advisor.history.tune import setups
from advisor.history.tune.setups import Changes, Option
from advisor.moves.trim import FETCHED_AGAIN
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable
from advisor.trim import on_compaction
from scripts.environment import ROOT
from tests.support import START, advice_of, grow, work

OPUS = World(model="claude-opus-5-6")


def trace_of(writer):
    return trace.read(writer.path, PriceTable())


def played(work_done, world=OPUS):
    conversation = Conversation(world, Policy(), work_done)
    for step in work_done.steps:
        conversation.request(step)
    return conversation


def one_turn(requests, movable):
    return Trace(30_000, [Step(START + 10 * index, 3_000, 300, movable=movable) for index in range(requests)])


def test_the_present_setup_costs_what_was_billed(writer):
    grow(writer, 150_000).wait(4_000)
    writer.turn("After lunch.", 9_000)
    simulated = replay.run(World(), Policy(), [trace_of(writer)])
    assert simulated.list_usd == pytest.approx(advice_of(writer).spend.measured_usd, rel=0.01)


def test_a_simulated_trim_removes_about_what_the_real_one_would(writer):
    work(writer, 200_000)
    real = advice_of(writer, has_plugin=True).prices.materials.trim
    assert played(trace_of(writer)).trim_choice().removed_tokens == pytest.approx(real.removed_tokens, rel=0.04)


def test_a_summary_and_a_trim_pay_for_their_rereading():
    def context_later(conversation):
        for second in range(40):
            conversation.request(Step(START + 1_000 + second, 0, 0))
        return conversation.context

    compacted = played(one_turn(50, movable=3_000))
    trimmed = compacted.fork()
    moved = trimmed.trim_choice().moved_tokens
    compacted.compact(START + 500)
    trimmed.trim()
    assert moved == 138_000
    assert context_later(compacted) == 30_000 + priors.REBUILD + REREAD_TOKENS
    assert context_later(trimmed) == 180_000 - moved + FETCHED_AGAIN * moved


def test_a_trim_replaces_a_summary_only_if_it_makes_room():
    policy = Policy(window=200_000, trims="always")
    assert replay.run(OPUS, policy, [one_turn(100, movable=2_800)]).summaries == 0
    of_mere_talk = replay.run(OPUS, policy, [one_turn(100, movable=0)])
    assert of_mere_talk.summaries == 2 and of_mere_talk.trims == 0


@pytest.mark.parametrize(("pause", "trims"), [(100, 0), (4_000, 1)])
def test_the_cold_mode_trims_only_before_a_prompt_into_a_cold_cache(pause, trims):
    session = one_turn(50, movable=2_800)
    session.steps.append(Step(session.steps[-1].at + pause, 400, 300, prompted=True, after_idle=True))
    assert replay.run(OPUS, Policy(trims="cold"), [session]).trims == trims


def test_the_users_own_compaction_is_repeated_unless_only_the_work_is(writer):
    grow(writer, 150_000).compact()
    writer.turn("Go on.", 5_000)
    traces = [trace_of(writer)]
    assert replay.run(World(), Policy(), traces).summaries == 1
    assert replay.run(World(repeats="work"), Policy(), traces).summaries == 0


def test_a_copy_counts_once_and_a_late_start_keeps_its_context(writer):
    grow(writer, 150_000).wait(600)
    since = writer.at
    writer.turn("Go on.")
    whole = trace_of(writer)
    assert trace.counted_once([whole, trace_of(writer)]) == [whole]
    (late,) = trace.counted_once([whole], since)
    assert len(late.steps) == 1 and played(late).context == whole.steps[-1].size


def test_a_plan_counts_only_cache_reads_for_less():
    session = Trace(100_000, [Step(START, 0, 0), Step(START + 10, 0, 0)])
    outcome = replay.run(World(model="claude-opus-5-6", read_weight=0.2), Policy(), [session])
    assert (outcome.list_usd, outcome.cost) == pytest.approx((0.52, 0.504))


def test_merging_bursts_keeps_the_difference_between_the_lifetimes():
    gaps = random.Random(1).choices([5, 40, 200, 400, 5_000], [20, 10, 3, 2, 1], k=200)
    whole = Trace(30_000, [Step(START + at, 1_000, 300, missed=at % 70 == 0) for at in accumulate(gaps)])
    merged = trace.with_bursts_merged(whole)

    def difference(session):
        return replay.run(OPUS, Policy(ttl=300), [session]).cost - replay.run(OPUS, Policy(ttl=3600), [session]).cost

    assert len(merged.steps) < 0.7 * len(whole.steps)
    assert difference(merged) == pytest.approx(difference(whole))


def test_the_limits_that_are_repeated_from_the_plugin_agree_with_it():
    source = (ROOT / "advisor/plugin/hooks/automatic-trim.ts").read_text(encoding="utf-8")
    assert int(re.search(r"TOKENS_BETWEEN_CHECKS = ([\d_]+)", source)[1]) == replay.TOKENS_BETWEEN_CHECKS
    assert on_compaction._FEWEST_REQUESTS_BETWEEN == replay.FEWEST_REQUESTS_BETWEEN


def test_fewer_summaries_win_only_where_savings_are_close():
    def option(cost, summaries):
        return Option(Changes(window=200_000), Bill(cost, summaries=summaries), Bill(100))

    assert setups.recommend([option(70, 60), option(72, 20), option(80, 0)]) == option(72, 20)
    assert setups.recommend([option(99, 0), option(120, 0)]) is None


def test_every_option_has_a_name_that_can_be_applied_and_changes_something():
    present = Policy(ttl=300, keeps_warm=True, trims="cold")
    for changes in setups.candidates(present, 200_000, is_plan=False):
        assert setups.parse(changes.name) == changes
        assert changes.window != 200_000 and not changes.keeps_warm and changes.trims != "cold"


def test_the_request_after_a_trim_writes_all_that_was_kept():
    conversation = played(one_turn(50, movable=2_000))
    conversation.trim()
    tokens = conversation.request(Step(START + 500, 0, 0))
    assert tokens.read == conversation.shared
    assert tokens.written == conversation.context - conversation.shared > 60_000


def test_a_trim_on_a_warm_cache_loses_money_if_little_follows():
    def cost(trims):
        conversation = played(one_turn(50, movable=2_000))
        if trims:
            conversation.trim()
        for second in range(3):
            conversation.request(Step(START + 500 + second, 0, 0))
        return conversation.bill.cost

    assert cost(trims=True) > cost(trims=False) + 0.2


@pytest.mark.parametrize("ttl, tier", [(300, "write_5m"), (3_600, "write_1h")])
def test_a_ping_writes_the_last_reply_once_at_the_conversations_tier(ttl, tier):
    conversation = played(Trace(100_000, [Step(START, 0, 4_000, ttl=ttl)]))
    first = conversation.ping(START + ttl - 100, is_mid_turn=False)
    second = conversation.ping(START + 2 * ttl - 200, is_mid_turn=False)
    assert getattr(first, tier) == first.written == 4_000
    assert (second.read, second.written) == (104_000, 0)
