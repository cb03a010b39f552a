"""The turn and its agents, a plan's limits and the brake's pause, in the app and in `status`."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from advisor import words
from advisor.advice import plan_phrases, turn_phrases
from advisor.brake import pauses
from advisor.claude import client_figures
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.claude.plugin_heartbeat import Heartbeat
from advisor.store import records
from tests.fake_plugin import beat
from tests.seat import MEDIUM, NARROW, STRIP, WIDE, watching
from tests.support import Driver, advice_of, agent_writer, configure, grow, iso, refuse_at_limit, register, work

pytestmark = pytest.mark.usefixtures("programs")


def fan_out(writer, titles=("Port the tests", "Check exports"), polls=0):
    """Agents at work. The last one polls."""
    work(writer, 120_000).prompt("Do them side by side.")
    for title in titles:
        writer.call("Agent", {"description": title})
    agents = [agent_writer(writer, f"a{number}", title) for number, title in enumerate(titles)]
    for number, agent in enumerate(agents):
        agent.wait(90)
        agent.read("big.py", 10_000 * (len(agents) - number))
        agent.edit("big.py")
    for _ in range(polls):
        agents[-1].wait(5)
        agents[-1].run("gh run list", "in progress")
    writer.at = agents[-1].at
    return writer


def use_the_plan(writer, other, five_hour=71, week=38):
    """Two sessions take the five-hour limit up by 30 points in half an hour."""
    resets = {"five_hour": writer.at + 3 * 3_600, "seven_day": writer.at + 3 * 86_400}
    for step in range(11):
        writer.wait(180)
        used = {"five_hour": five_hour - 30 + 3 * step, "seven_day": week - 2 + step // 5}
        limits = {name: PlanLimit(used[name], resets[name]) for name in used}
        for session, usd in ((other, 0.3), (writer, 0.7)):
            figures = ClientFigures(writer.at, model=writer.model, limits=limits, cost_usd=usd * step)
            client_figures.save(session.path.stem, figures)
    return writer


def pause(writer):
    options = {"go on": "Go on", "stop": "Stop it"}
    asked = pauses.new("loop", "a1", "a subagent is repeating one call", "It made 16 calls.", options, "Stopped.")
    records.HEARTBEATS.save(writer.path.stem, Heartbeat(writer.at, prompt="p1", pause=asked))
    return asked


class TestTheTurn:
    @pytest.mark.parametrize("size", [NARROW, MEDIUM, WIDE, STRIP])
    async def test_each_agent_has_its_cost_and_rate_and_the_table_stays_whole(self, writer, size):
        async with watching(fan_out(writer), size=size) as seat:
            await seat.see("his turn", "Port the tests", "Check exports", "/h", "keep warm")
            assert seat.text.lower().count("this turn") == 1

    def test_status_gives_parts_that_add_up(self, writer, command):
        now = iso(fan_out(writer, polls=9).at)
        status = command("status", writer.path, "--json", "--now", now).json
        turn = status["turn"]
        assert [each["kind"] for each in turn["workers"]] == ["main", "subagent", "subagent"]
        assert sum(each["usd"] for each in turn["workers"]) == pytest.approx(turn["usd"], abs=1e-5)
        assert turn["workers"][2]["loop"]["calls"] == 9
        assert status["recommendation"]["cause"] == "loop"
        text = command("status", writer.path, "--now", now).out
        assert "GOING IN CIRCLES" in text and "9 repeats: Check exports" in text and words.usd(turn["usd"]) in text

    def test_with_little_room_a_loop_stays_in_sight_and_the_rest_is_summed(self, writer):
        advice = advice_of(fan_out(writer, [f"Part {number}" for number in range(6)], polls=8))
        whole, *parts = turn_phrases.rows(advice, most_workers=2)
        assert [row.name for row in parts] == ["Part 0", "8 repeats: Part 5", "5 more"]
        assert sum(float(row.cost[1:]) for row in parts) == pytest.approx(float(whole.cost[1:]), abs=0.02)

    def test_a_loop_notifies_once(self, writer):
        app = Driver(work(writer, 120_000).path)
        writer.prompt("Wait for the build.")
        titles = []
        for _ in range(20):
            writer.run("gh run list", "in progress")
            app.step(writer)
            titles += [alert.title for alert in app.monitor.alerts()]
        assert len(titles) == 1 and "repeating" in titles[0]


class TestPlanLimits:
    @pytest.fixture
    def other(self, new_session):
        other = grow(new_session("other"), 40_000)
        other.title("Monthly export")
        return other

    @pytest.mark.parametrize("size", [NARROW, MEDIUM, WIDE, STRIP])
    async def test_both_are_on_the_first_screen(self, writer, other, size):
        advice = advice_of(use_the_plan(work(writer, 150_000), other))
        hours, week = advice.plan.limits.values()
        async with watching(writer, size=size) as seat:
            await seat.see("71%", f"runs out {words.clock(hours.runs_out_at)}, resets {words.clock(hours.resets_at)}")
            await seat.see("38%", f"resets {plan_phrases.when(week.resets_at, writer.at)}", "keep warm")
            await seat.see("this session 70%, Monthly export 30%")

    def test_status_gives_the_same_for_both(self, writer, other, command):
        now = iso(use_the_plan(work(writer, 150_000), other).at)
        limits = command("status", writer.path, "--json", "--now", now).json["plan_limits"]
        assert limits["five_hour"].keys() == limits["seven_day"].keys()
        assert limits["seven_day"]["top_session"] == "first-session"
        assert "Monthly export 30%" in " ".join(command("status", writer.path, "--now", now).out.split())

    @pytest.mark.parametrize("size", [NARROW, STRIP])
    async def test_a_reached_limit_is_the_headline(self, writer, size):
        work(writer, 40_000).prompt("Go on.")
        refuse_at_limit(writer, "seven_day", resets_in=2 * 86_400)
        async with watching(writer, size=size) as seat:
            await seat.see("WEEKLY LIMIT REACHED, until ", "every request is refused")
            assert "too small" not in seat.text

    @pytest.mark.parametrize(("is_held", "said"), [(True, "carry on after the reset"), (False, "fails")])
    def test_at_a_limit_it_says_what_becomes_of_subagents(self, writer, other, is_held, said):
        configure(f"[brake]\nlimits = {str(is_held).lower()}")
        use_the_plan(fan_out(writer), other, five_hour=100)
        beat(writer.path.stem, writer.at)
        chosen = advice_of(writer).recommendation
        assert chosen.cause == "limit" and said in chosen.reason

    def test_a_share_of_next_to_nothing_is_left_out(self, writer, other):
        advice = advice_of(use_the_plan(work(writer, 150_000), other))
        use = replace(advice.plan.limits["five_hour"], shares=((writer.path.stem, 0.998), ("other", 0.002)))
        assert plan_phrases.users(advice, use, {}) == "this session 100%"

    def test_at_a_limit_no_move_leads_that_needs_a_request(self, writer):
        work(writer, 360_000).prompt("Go on.")
        refuse_at_limit(writer, resets_in=9_000)
        for after in (0, 3_300, 4_000):
            advice = advice_of(writer, after)
            assert advice.recommendation.move.name not in ("compact", "keep warm")
            assert [alarm.rule for alarm in advice.alarms] == ["plan-limit"]

    def test_extra_usage_is_told_once_and_then_stays_beside_its_limit(self, writer, other):
        app = Driver(work(writer, 100_000).path)
        use_the_plan(writer, other, five_hour=100).ttl = 300
        bodies = []
        for _ in range(3):
            writer.turn("Go on.")
            advice = app.step(writer).advice
            bodies += [alert.body for alert in app.monitor.alerts()]
        assert len(bodies) == 1 and "extra usage" in bodies[0].lower()
        assert plan_phrases.outlook(advice, advice.plan.limits["five_hour"]).startswith("extra usage")


class TestAPause:
    @pytest.mark.parametrize("size", [NARROW, STRIP])
    async def test_only_its_own_keys_answer_it(self, writer, size):
        asked = pause(fan_out(writer))
        answer = Path(asked.answer_file)
        async with watching(writer, size=size) as seat:
            await seat.see("PAUSED: a subagent is repeating one call", "g Go on", "x Stop")
            await seat.press("t", "enter", "escape", "space")
            assert "Trim, go on" not in seat.text and not answer.exists()
            await seat.click("Stop")
            await seat.until(answer.exists)
        assert json.loads(answer.read_bytes()) == "stop"

    def test_of_two_sessions_with_one_title_it_names_the_right_one(self, new_session):
        followed, paused = (new_session(branch, branch=branch) for branch in ("main", "fix"))
        for slot, session in enumerate((followed, paused)):
            grow(session, 40_000).title("Lab run")
            register(session, slot)
        pause(paused)
        app = Driver(followed.path)
        app.step(paused)
        (alert,) = app.monitor.alerts()
        assert alert.title.endswith("fix: Lab run")

    def test_it_notifies_once_from_any_session_and_status_shows_it(self, writer, new_session, command):
        register(fan_out(writer, polls=9), status="waiting")
        pause(writer)
        app = Driver(grow(new_session("other"), 40_000).path)
        (entry,) = app.step(writer).board
        assert entry.state == "paused by the brake"
        assert [alert.body for alert in app.monitor.alerts() + app.monitor.alerts()] == ["It made 16 calls."]
        status = command("status", writer.path, "--json", "--now", iso(writer.at)).json
        assert (status["pause"]["cause"], status["recommendation"]["urgency"]) == ("loop", "high")
