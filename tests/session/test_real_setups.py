"""The meter in real set-ups: switches that leave no row, hidden requests, misleading signals and gateways."""

import pytest

from advisor.moves.carry_on import CONTINUE
from advisor.session.reader import CALL_LOG
from tests.support import (
    advice_of,
    finding,
    grow,
    report_figures,
    respond,
    session_of,
    usage,
    work,
    write_json,
)

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"


def state(writer, after=0):
    return advice_of(writer, after).inputs.cache.state


def next_usd(writer, after=0):
    return advice_of(writer, after).prices[CONTINUE].usd


def ping(writer, billed):
    for side in ({"sent": {"model": OPUS}}, {"came": {"usage": billed}}):
        call = {"type": "attachment", "isSidechain": True, **writer._envelope()}
        writer.append(
            call | {"attachment": {"type": "model_call", "source": "fork", **side}},
            writer.path.with_suffix("") / CALL_LOG,
        )


class TestSwitches:
    @pytest.mark.parametrize(
        ("model", "change"),
        [(SONNET, {"model": OPUS}), ("claude-opus-5", {"effort": "low"}), ("claude-opus-5", {"fast": True})],
    )
    def test_one_that_only_the_client_reports_is_cold_until_it_is_undone(self, new_session, model, change):
        writer, same = new_session(model=model), {"effort": "high", "fast": False}
        writer.prompt("Go.")
        respond(writer, usage(write=100_000), effort="high")
        seen = []
        for figures in (same, same | change, same):
            writer.wait(5)
            report_figures(writer, context=100_000, **figures)
            seen.append(state(writer))
        assert seen == ["warm", "cold", "warm"]

    @pytest.mark.parametrize(
        "output",
        [
            "Set model to `Opus 5` and saved as your default for new sessions with `low` effort",
            "Effort level set to auto",
            "↯ Fast mode ON · model set to `Opus 5.5` · $8/$40 per Mtok",
        ],
    )
    def test_each_wording_of_a_command(self, new_session, output):
        writer = grow(new_session(model="claude-opus-5"), 100_000)
        writer.command("model", output)
        assert state(writer) == "cold"

    def test_only_the_first_fast_request_rebuilds_and_at_the_fast_price(self, new_session):
        writer = grow(new_session(model="claude-opus-5"), 100_000)
        writer.command("fast", "Fast mode ON")
        assert next_usd(writer) == pytest.approx(writer.context * 20 / 1e6, rel=0.01)
        writer.prompt("Go.")
        respond(writer, usage(write=100_000, speed="fast"))
        writer.command("fast", "Fast mode OFF")
        assert state(writer) == "warm" and next_usd(writer) == pytest.approx(0.05, rel=0.05)

    def test_going_fast_a_second_time_keeps_the_cache(self, new_session):
        writer = new_session(model="claude-opus-5")
        writer.prompt("Go.")
        respond(writer, usage(write=100_000, speed="fast"))
        writer.command("fast", "Fast mode OFF")
        writer.prompt("Go on.")
        respond(writer, usage(read=100_000, write=100), id="msg_2")
        writer.command("fast", "Fast mode ON")
        assert state(writer) == "warm"

    def test_a_gateways_alias_is_no_switch(self, writer):
        report_figures(writer, model=SONNET, context=0)
        grow(writer, 100_000)
        report_figures(writer, model=SONNET)
        assert state(writer) == "warm"

    @pytest.mark.parametrize(("turns", "after", "expected"), [(1, 0, "warm"), (1, 2_000, "cold"), (9, 0, "cold")])
    def test_switching_back_finds_the_first_cache_by_its_own_clock(self, new_session, turns, after, expected):
        writer = grow(new_session(model=SONNET), 100_000)
        writer.wait(2_000)
        writer.model = OPUS
        for _ in range(turns):
            writer.turn("Is this sound?")
        writer.command("model", "Set model to Sonnet 5.6")
        assert state(writer, after) == expected and (next_usd(writer, after) < 0.02) == (expected == "warm")

    def test_switching_back_after_a_compaction_finds_no_cache(self, new_session):
        writer = grow(new_session(model=SONNET), 100_000)
        writer.model = OPUS
        writer.turn("Is this sound?")
        writer.compact()
        writer.turn("Go on.")
        writer.command("model", "Set model to Sonnet 5.6")
        assert state(writer) == "cold"

    @pytest.mark.parametrize(("version", "expected"), [("2.1.150", "cold"), ("2.1.358", "warm")])
    def test_an_exit_loses_the_cache_only_on_old_clients(self, new_session, version, expected):
        writer = grow(new_session(version=version), 100_000)
        writer.command("exit")
        assert state(writer) == expected

    def test_a_recent_miss_is_said_and_widens_the_range(self, writer, command):
        steady = advice_of(grow(writer, 100_000)).prices[CONTINUE]
        writer.cached = 0
        writer.turn("Go on.")
        advice = advice_of(writer)
        assert steady.usd_high < 0.1 and advice.prices[CONTINUE].usd_high > 0.7
        assert (advice.inputs.cache.state, advice.inputs.cache.doubt) == ("warm", "it has lately missed once")


class TestRequestsWithNoRow:
    def suggested(self, writer, turns=3):
        """Each prompt's request reads the last reply too."""
        for _ in range(turns):
            writer.cached = writer.context
            writer.prompt("Explain.")
            writer.reply(output=3_000)
        return writer

    def test_a_suggestion_caches_the_reply_and_restarts_the_clock(self, writer):
        grow(writer, 60_000).reply(output=3_000)
        assert next_usd(writer) > 0.03
        advice = advice_of(self.suggested(writer))
        assert advice.prices[CONTINUE].usd < 0.016 and advice.prices[CONTINUE].usd_high > 0.035
        assert advice.inputs.cache.expires_at == writer.at + 3_600 > writer.touched + 3_600

    def test_it_is_not_counted_on_once_a_prompt_shows_none(self, writer):
        self.suggested(grow(writer, 60_000)).turn("Go on.")
        assert advice_of(writer).inputs.cache.expires_at == writer.touched + 3_600

    def test_they_are_an_estimate_apart_from_the_measured_total(self, writer):
        before = advice_of(grow(writer, 100_000)).spend
        writer.row("system", subtype="away_summary", content="We moved the totals.")
        recap = advice_of(writer).spend
        writer.result(writer.call("WebSearch", {"query": "rounding"}))
        assert before.unlogged_usd is None and recap.measured_usd == before.measured_usd
        assert recap.unlogged_usd == pytest.approx(0.02, abs=0.003) and recap.unlogged_is_estimate
        assert advice_of(writer).spend.unlogged_usd == pytest.approx(recap.unlogged_usd + 0.01)

    def test_the_clients_own_total_replaces_the_estimate(self, writer):
        measured = advice_of(grow(writer, 100_000)).spend.measured_usd
        report_figures(writer, cost_usd=measured + 0.25)
        spend = advice_of(writer).spend
        assert (spend.measured_usd, spend.unlogged_usd, spend.unlogged_is_estimate) == (
            measured,
            pytest.approx(0.25),
            False,
        )

    @pytest.mark.parametrize(("share", "expected"), [(1, "warm"), (0.6, "cold")])
    def test_a_ping_moves_the_clock_only_if_it_read_it_all(self, writer, share, expected):
        grow(writer, 100_000).wait(3_500)
        ping(writer, usage(read=round(share * writer.cached)))
        report_figures(writer, expires_at=writer.at + 3_600)
        assert state(writer, 600) == expected

    @pytest.mark.parametrize(("ttl", "expected"), [(300, "warm"), (3_600, "cold")])
    def test_what_a_ping_writes_again_counts_only_on_the_5m_tier(self, new_session, ttl, expected):
        writer = grow(new_session(ttl=ttl), 100_000)
        writer.wait(ttl - 100)
        ping(writer, usage(read=writer.shared, write=writer.cached - writer.shared))
        assert state(writer, 200) == expected

    @pytest.mark.parametrize(("model", "expected"), [(OPUS, "warm"), (SONNET, "cold")])
    def test_a_ping_refreshes_only_its_own_models_cache(self, new_session, model, expected):
        writer = grow(new_session(model=model, ttl=300), 100_000)
        writer.wait(200)
        ping(writer, usage(write=writer.cached))
        assert state(writer, 200) == expected


class TestOneSignalAgainstTheEvidence:
    @pytest.mark.parametrize("fields", [{"isMeta": True}, {}])
    def test_a_stale_parent_is_no_rewind_if_the_read_disproves_it(self, writer, fields):
        writer.turn("One.", 5_000)
        stale = writer.parent
        writer.turn("Two.", 5_000)
        writer.parent = stale
        writer.row("user", message={"content": "Three."}, **fields)
        writer.reply()
        writer.turn("Four.")
        assert "Two." in [each.prompt for each in advice_of(writer).targets]
        assert not any(prompt.follows for prompt in session_of(writer).prompts.all)

    def test_a_plugins_rewind_counts_at_once(self, writer):
        writer.turn("One.", 5_000)
        writer.turn("Two.", 50_000)
        writer.rewind()
        writer.row("system", subtype="informational", content="session-advisor: rewound the conversation")
        assert advice_of(writer).inputs.context == writer.context < 40_000

    @pytest.mark.parametrize("earlier", [0, 100])
    def test_a_reply_preserved_across_a_compaction_is_not_the_new_context(self, writer, earlier):
        size = grow(writer, 200_000).context
        writer.compact()
        writer.at -= earlier
        respond(writer, usage(read=size - 500, write=500))
        assert advice_of(writer, earlier).inputs.context < 50_000

    def test_a_context_above_the_claimed_window_disproves_it(self, writer):
        report_figures(grow(writer, 260_000), window=200_000, used_percent=100)
        assert advice_of(writer).inputs.limits.window == 1_000_000

    @pytest.mark.parametrize(
        ("version", "trigger", "alarms"),
        [("2.1.219", 967_000, False), ("2.1.320", 367_000, False), ("2.1.358", 367_000, True)],
    )
    def test_the_default_trigger_follows_the_version_and_a_guess_raises_no_alarm(
        self, new_session, version, trigger, alarms
    ):
        writer = work(new_session(version=version), 365_000)
        assert (advice_of(writer).inputs.limits.compact_at, bool(finding(writer, "auto-compact-near"))) == (
            trigger,
            alarms,
        )


class TestGateways:
    @pytest.mark.parametrize("name", ["relay", "msg_0"])
    def test_a_repeated_id_hides_no_response(self, writer, name):
        for size in (40_000, 90_000, 150_000):
            writer.prompt("Go on.")
            for _ in range(2):
                respond(writer, usage(write=size), id=name)
        advice = advice_of(writer)
        assert (advice.inputs.context, advice.spend.measured_usd) == (150_000, pytest.approx(0.28 * 5))

    @pytest.mark.parametrize("billed", [None, usage()])
    def test_absent_usage_is_unknown_spend_and_the_work_still_happened(self, writer, billed):
        writer.prompt("Go.")
        respond(writer, billed, content=[{"type": "text", "text": "It is moved."}])
        advice = advice_of(writer)
        assert advice.spend.measured_usd is None and "no token counts" in advice.problems[0]
        assert "It is moved." in advice.brief.text and advice.inputs.cache.state == "unknown"

    @pytest.mark.parametrize("name", ["relay", "msg_0"])
    def test_usage_that_comes_only_with_the_last_row_is_known(self, writer, name):
        writer.prompt("Go.")
        respond(writer, usage(), id=name)
        respond(writer, usage(write=40_000), id=name)
        assert advice_of(writer).spend.measured_usd == pytest.approx(0.2)

    @pytest.mark.parametrize(
        "model",
        ["anthropic/claude-haiku-4.5", "claude-4.5-haiku", "databricks-claude-haiku-4-5", "a/b/claude-haiku-4.5:beta"],
    )
    def test_spellings_of_one_model(self, writer, model):
        respond(writer, usage(uncached=1_000_000), model=model)
        assert advice_of(writer).spend.measured_usd == pytest.approx(1)

    def test_another_vendors_cache_has_no_clock(self, new_session):
        assert state(grow(new_session(model="glm-5"), 60_000)) == "unknown"

    def test_bedrocks_region_is_in_the_request_or_the_settings(self, writer, new_session, root):
        request = {"type": "api-request", "querySource": "sdk", "params": {"model": f"us.anthropic.{OPUS}"}}
        writer.append(request | writer._envelope())
        respond(writer, usage(write=100_000))
        older = new_session("older")
        respond(older, usage(write=100_000), id="msg_bdrk_1")
        assert [advice_of(each).spend.measured_usd for each in (writer, older)] == pytest.approx([0.55, 0.5])
        write_json(root / "settings.json", {"env": {"ANTHROPIC_MODEL": f"eu.anthropic.{OPUS}"}})
        assert advice_of(older).spend.measured_usd == pytest.approx(0.55)

    def test_a_contracts_rate_counts_only_in_managed_settings(self, writer, root, home):
        respond(writer, usage(write=100_000))
        spent = []
        for path in (root / "settings.json", home / "managed-settings.json"):
            write_json(path, {"modelPricing": {"multiplier": 0.8}})
            spent.append(advice_of(writer).spend.measured_usd)
        assert spent == pytest.approx([0.5, 0.4])
