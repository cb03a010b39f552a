from advisor import words
from advisor.live.alerts import Alerts
from tests.support import advice_of, agent_writer, finding, launch, work


def poll(writer, times):
    for _ in range(times):
        writer.run("kubectl rollout status deploy/shop", "waiting")
    return writer


def looping(writer, times=20):
    work(writer, 200_000).prompt("Deploy it.")
    return poll(writer, times)


def test_it_gives_the_call_the_count_the_cost_and_the_rate(writer):
    found = finding(looping(writer), "repeated-call")
    loop = advice_of(writer).facts.loops[0]
    assert found.message == (
        "Claude has made the same call 20 times with nothing new: Bash kubectl rollout status deploy/shop. "
        f"That has cost {words.usd(loop.usd)}, at {words.usd(60 * loop.usd_per_minute)} an hour."
    )


def test_it_notifies_once_for_a_prompt_however_many_loops_follow(writer):
    alerts = Alerts()
    alerts.due([advice_of(looping(writer, 0))])
    notified = []
    for _ in range(3):
        notified += alerts.due([advice_of(poll(writer, 10))])
        writer.edit("deploy.yml")
    assert sum("repeating" in each.title for each in notified) == 1


def test_it_names_a_subagent(writer):
    helper = poll(agent_writer(launch(work(writer, 50_000)), "a1", "Watch the rollout"), 9)
    found = finding(writer, "repeated-call", after=helper.at - writer.at)
    assert found.message.startswith('The agent "Watch the rollout" has made the same call 9 times')


def test_it_is_silent_about_a_loop_whose_client_is_gone(writer):
    assert not finding(looping(writer), "repeated-call", after=3_600)
    writer.append({"type": "cost-state"})
    assert not finding(writer, "repeated-call")
