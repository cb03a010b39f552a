"""Keeping warm in real time, with no app."""

import time

import pytest
from msgspec.structs import asdict

from advisor.advice.from_files import quick_advice
from advisor.keep_warm import ping_policy, run_control
from advisor.plugin_link import outcomes
from advisor.usage import Tokens, Usage
from tests.real_client.terminal import Client
from tests.support import configure, load_setup

AUTOMATIC_TWO_PINGS = "[away]\nautomatic = true\ncap_share = 0.13\n"


def leave(client, work, files=4):
    client.start()
    client.talk(work)
    client.grow(files)
    client.talk("Thank you")  # a compaction sends the last turn's tool result uncached, pinged or not
    client.wait_for_the_plugin()
    return client.requests[-1]


def sleep_until(moment):
    time.sleep(max(0, moment - time.time()))


def test_it_is_warm_after_twelve_minutes_and_stops_at_its_cap(machine, client, command):
    """This takes a quarter of an hour."""
    command("install", "--yes", "--plugin")
    setup, abandoned, compacted = load_setup(), Client(machine, "abandoned"), Client(machine, "compacted")
    last = leave(client, "Work that is resumed")
    run_control.start(quick_advice(client.transcript, time.time(), setup), setup, last.at + 12.5 * 60)
    client.see("Keeping warm until")
    last_compacted = leave(compacted, "Work that is compacted", files=8)  # so that its cap has room for a summary
    configure("[away]\ncompact = true\ncap_share = 1")
    setup = load_setup()
    advice = quick_advice(compacted.transcript, time.time(), setup)
    started = run_control.start(advice, setup, last_compacted.at + 12.5 * 60)
    assert started.run.promised_usd + ping_policy.compaction_usd(started, advice) < started.run.cap_usd
    configure(AUTOMATIC_TWO_PINGS)
    last_abandoned = leave(abandoned, "Work that is abandoned")

    sleep_until(last.at + 12 * 60)
    client.see("covers the time")
    client.talk("I am back")
    assert client.requests[-1].tokens["read"] >= last.context
    client.see("While you were away, 2 pings cost")
    assert "saved about" in client.screen

    sleep_until(last_abandoned.at + 14.5 * 60)  # past the time for a third ping
    for each, work in ((client, "is resumed"), (abandoned, "is abandoned"), (compacted, "is compacted")):
        billed = [ping.tokens for ping in machine.requests if ping.kind == "ping" and work in ping.text]
        assert len(billed) == 2
        pings = outcomes.pings(outcomes.of_session(each.session_id, setup.price_table))
        assert [asdict(ping.tokens) for ping in pings] == billed
        bill = sum(setup.price_table.cost(Usage(last.body["model"], Tokens(**tokens))) for tokens in billed)
        assert outcomes.spent(pings) == pytest.approx(bill)
    kept = run_control.status(abandoned.session_id, setup, time.time())
    assert kept.spent_usd <= kept.run.cap_usd
    assert "would pass the cap" in kept.text
    (summary,) = (each for each in machine.requests if each.kind == "compaction")
    assert asdict(run_control.status(compacted.session_id, setup, time.time()).compaction.tokens) == summary.tokens
    assert summary.tokens["read"] > 0.95 * summary.context
