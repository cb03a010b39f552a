"""What we say while the client has a dialog open, and what the wait then costs."""

import time

import pytest

from tests.real_client.terminal import calling
from tests.real_client.test_meter import SLACK, assert_next_request_is_priced_right


def test_a_permission_prompt_is_a_wait_and_its_answer_is_priced_right(client, command, status):
    command("install", "--yes", "--statusline")
    client.start()
    client.grow(2)
    client.say(calling("Bash", command="touch approved && sleep 8"))
    client.see("Do you want to proceed")
    client.until(lambda: status()["activity"] == "waiting")
    time.sleep(2)  # The client writes its rows a little after it draws them.

    asked = client.requests[-1]
    waiting = status()
    assert waiting["waiting_for"] == "permission prompt"
    assert waiting["recommendation"]["move"] == "continue"
    assert command("sessions", "--json").json["sessions"][0]["activity"] == "waiting"

    # Nothing is sent during the wait, so the cache's clock runs from the request before it.
    time.sleep(3)
    assert client.requests[-1].at == asked.at
    assert status()["cache"]["expires_at"] == waiting["cache"]["expires_at"]

    client.press("Enter")
    client.until(lambda: status()["activity"] == "working")
    time.sleep(3)
    assert "needs permission" not in client.screen

    client.until(lambda: status()["activity"] == "idle")
    assert client.requests[-1].at > asked.at
    billed = client.requests[-1].tokens
    assert waiting["moves"]["continue"]["tokens"] == pytest.approx(billed, abs=SLACK)


def test_a_menu_between_turns_changes_neither_the_advice_nor_the_bill(client, status):
    client.start()
    client.grow(1)
    idle = status()
    assert idle["activity"] == "idle"

    client.say("/model")
    client.see("Select model")
    client.until(lambda: status()["waiting_for"] == "dialog open")
    assert status()["recommendation"] == idle["recommendation"]

    client.press("Escape")
    client.until(lambda: status()["activity"] == "idle")
    assert_next_request_is_priced_right(client, status)
