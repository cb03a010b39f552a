"""Everything that is shown about a session at one moment, as one value that never changes."""

from pathlib import Path

from msgspec import Struct

from advisor import words
from advisor.advice.engine import Advice, advise
from advisor.baseline.table import how_to_price
from advisor.client.bridge import PlanLimit
from advisor.config import Setup
from advisor.pricing.position import Hints, Surroundings
from advisor.session.reader import Reader


class View(Struct, frozen=True):
    id: str
    path: Path
    title: str | None
    branch: str
    home: str
    spent_usd: float | None
    skipped_lines: int
    plan_limits: dict[str, PlanLimit]  # only as the client supplied them
    problems: tuple[str, ...]
    advice: Advice

    @property
    def name(self) -> str:
        return self.title or words.file_name(self.home) or words.one_line(self.id, 8)


def look(reader: Reader, now: float, setup: Setup, around: Surroundings, hints: Hints) -> View:
    session = reader.session
    advice = advise(session, now, setup, around, hints)
    position = advice.position
    unpriced = {*session.ledger.unpriced_models, *([] if position.tariff else [position.snapshot.model])}
    problems = (
        setup.problem,
        *(how_to_price(model) for model in sorted(filter(None, unpriced))),
        *reader.problems,
        *around.settings.problems,
        *advice.problems,
    )
    limits = around.figures.limits if around.figures else {}
    return View(
        id=session.id,
        path=session.path,
        title=session.title,
        branch="" if session.place.branch == "HEAD" else session.place.branch,
        home=session.home,
        spent_usd=session.ledger.priced_usd if reader.spend_is_known else None,
        skipped_lines=reader.skipped_lines,
        plan_limits={name: limit for name, limit in limits.items() if (limit.resets_at or now) >= now},
        problems=tuple(filter(None, problems)),
        advice=advice,
    )
