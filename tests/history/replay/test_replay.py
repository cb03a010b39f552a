"""The simulator bills as the API does, and its automatic trim follows the plugin's rules."""

import pytest

from advisor.history.replay import trace
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import REREAD_TOKENS, Policy, World
from advisor.pricing import priors
from tests.history.replaying import bill_of, trace_of
from tests.support import START, advice_of, grow, work

OPUS = World(model="claude-opus-5-6")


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
    simulated = bill_of(World(), Policy(), [trace_of(writer)])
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
    assert context_later(trimmed) == 180_000 - moved + 0.15 * moved


def test_a_trim_replaces_a_summary_only_if_it_makes_room():
    policy = Policy(window=200_000, trims="always")
    assert bill_of(OPUS, policy, [one_turn(100, movable=2_800)]).summaries == 0
    of_mere_talk = bill_of(OPUS, policy, [one_turn(100, movable=0)])
    assert of_mere_talk.summaries == 2 and of_mere_talk.trims == 0


@pytest.mark.parametrize("woken_by", [{"prompted": True, "after_idle": True}, {"after_idle": True}, {}])
@pytest.mark.parametrize(("pause", "trims"), [(100, 0), (4_000, 1)])
def test_the_cold_mode_trims_before_a_cold_request_after_a_prompt_a_notice_or_a_long_command(woken_by, pause, trims):
    session = one_turn(50, movable=2_800)
    session.steps.append(Step(session.steps[-1].at + pause, 400, 300, **woken_by))
    assert bill_of(OPUS, Policy(trims="cold"), [session]).trims == trims


@pytest.mark.parametrize("manual, summaries", [(True, 1), (False, 0)])
def test_only_the_users_own_compaction_is_repeated(writer, manual, summaries):
    grow(writer, 150_000).compact(manual=manual)
    writer.turn("Go on.", 5_000)
    assert bill_of(World(), Policy(), [trace_of(writer)]).summaries == summaries


def test_the_users_own_trim_loses_the_cache_in_the_replay_too(writer):
    work(writer, 200_000).prune(90_000)
    writer.turn("Go on.")
    simulated = bill_of(World(), Policy(), [trace_of(writer)])
    assert simulated.list_usd == pytest.approx(advice_of(writer).spend.measured_usd, rel=0.02)


def test_a_real_miss_happens_again(writer):
    grow(writer, 150_000).cached = 0
    writer.turn("Go on.")
    simulated = bill_of(World(), Policy(), [trace_of(writer)])
    assert simulated.list_usd == pytest.approx(advice_of(writer).spend.measured_usd, rel=0.01)


def test_reading_again_takes_requests_of_its_own():
    conversation = played(one_turn(50, movable=3_000))
    conversation.compact(START + 500)
    before = conversation.bill.cost
    steps = [Step(START + 600 + second, 0, 0) for second in range(40)]
    of_the_steps = sum(conversation.tariff.cost(conversation.request(step)) for step in steps)
    # 16k at 1.8k a request is nine requests, and each reads about 50k and writes a short call.
    assert conversation.bill.cost - before - of_the_steps == pytest.approx(9 * (0.01 + 0.0028), rel=0.1)


@pytest.mark.parametrize(
    "size, ttl, pause, after_idle, summaries",
    [
        (250_000, 3_600, 3_300, True, 1),
        (150_000, 3_600, 3_300, True, 0),
        (250_000, 300, 3_300, True, 0),
        (250_000, 3_600, 3_200, True, 0),
        (250_000, 3_600, 3_300, False, 0),
    ],
)
def test_claude_code_compacts_a_large_session_that_is_idle_for_54_minutes(size, ttl, pause, after_idle, summaries):
    session = Trace(30_000, [Step(START, size, 0), Step(START + pause, 0, 0, after_idle=after_idle)])
    world = World(model="claude-opus-5-6", idle_compaction_chance=1)
    assert bill_of(world, Policy(ttl=ttl), [session]).summaries == summaries
    assert bill_of(OPUS, Policy(ttl=ttl), [session]).summaries == 0


def test_a_late_start_keeps_its_context(writer):
    grow(writer, 150_000).turn("Go on.")
    whole = trace_of(writer)
    late = trace.only(whole, {whole.steps[-1].id})
    assert len(late.steps) == 1 and played(late).context == whole.steps[-1].size


def test_a_plan_counts_only_cache_reads_for_less():
    session = Trace(100_000, [Step(START, 0, 0), Step(START + 10, 0, 0)])
    outcome = bill_of(World(model="claude-opus-5-6", read_weight=0.2), Policy(), [session])
    assert (outcome.list_usd, outcome.cost) == pytest.approx((0.52, 0.504))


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
