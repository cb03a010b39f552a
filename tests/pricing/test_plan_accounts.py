"""Plan limits are never mixed between Claude folders."""

import pytest

from advisor.advice import external_facts
from advisor.claude import client_figures, plan_limit_log
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.demo.writer import Writer
from advisor.session import reader
from tests.support import START, load_setup


@pytest.fixture
def report_limit(monkeypatch):
    def report(root, session, used):
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDE_CONFIG_DIR", str(root))
            client_figures.save(session, ClientFigures(START, limits={"five_hour": PlanLimit(used, START + 9_000)}))

    return report


def test_a_session_sees_only_the_readings_of_its_own_folder(root, home, report_limit):
    for folder, used in ((root, 10), (home / "work", 80)):
        report_limit(folder, f"session-{used}", used)
    for folder, used in ((root, 10), (home / "work", 80)):
        writer = Writer(folder / "projects/shop" / f"session-{used}.jsonl", START)
        writer.turn("Go.")
        setup = load_setup().for_transcript(writer.path)
        facts = external_facts.gather(reader.read(writer.path, setup.price_table).session, writer.at, setup)
        assert [each.used_percent for each in facts.plan_readings] == [used]


def test_readings_with_no_account_are_used_only_while_there_is_one_account(root, home, report_limit):
    plan_limit_log.append(plan_limit_log.PlanReading(START - 1, 5, START + 9_000, "old", "", 0, 0))
    report_limit(root, "personal", 10)
    assert [each.used_percent for each in plan_limit_log.load(START)] == [5, 10]
    report_limit(home / "work", "job", 80)
    assert [each.used_percent for each in plan_limit_log.load(START)] == [10]
