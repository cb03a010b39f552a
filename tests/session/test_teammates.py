import os
from pathlib import Path

import pytest

from advisor.claude.sessions import find_session
from tests.support import advice_of, hear_from, move_of, register, spawn_teammate, teammate_writer, work

COLD = 4_000


def running(writer):
    return [job.label for job in advice_of(writer).facts.running]


@pytest.fixture
def lead(writer):
    return hear_from(spawn_teammate(work(writer, 250_000)), "checker", type="idle_notification")


def test_no_handoff_is_advised_over_an_idle_teammate(lead):
    assert running(lead) == ['idle teammate "checker"']
    assert move_of(lead, COLD) != "handoff"
    assert move_of(hear_from(lead, "checker", type="shutdown_approved"), COLD) == "handoff"


def test_a_message_wakes_it(lead):
    lead.result(lead.call("SendMessage", {"to": "checker", "message": "Check the tax too."}))
    assert running(lead) == ['teammate "checker"']


@pytest.mark.parametrize(
    "end",
    [
        lambda lead: hear_from(lead, "system", type="teammate_terminated", message="checker has shut down."),
        lambda lead: lead.result(lead.call("TeamDelete", {})),
        lambda lead: lead.result(lead.call("TaskStop", {"task_id": "checker@shop"})),
        lambda lead: lead.append({"type": "cost-state"}),
    ],
)
def test_it_ends_with_its_team_or_its_client(lead, end):
    end(lead)
    assert running(lead) == []


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("from_its_folder", [False, True])
def test_a_teammates_newer_file_is_not_taken_for_the_session(lead, root, home, is_running, from_its_folder):
    mate = teammate_writer(lead)
    mate.reply()
    os.utime(lead.path, (lead.at, lead.at))
    if is_running:
        register(lead, slot=1)
        register(mate, slot=2)
    assert find_session.active(root, Path(lead.cwd) if from_its_folder else home) == lead.path
    assert find_session.named(root, mate.path.stem) == mate.path
