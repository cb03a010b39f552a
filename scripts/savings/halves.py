"""Lets `tune` choose on the first half of each owner's history, and scores that choice on the second half."""

import csv
from collections import defaultdict
from pathlib import Path

from advisor.history.replay.trace import Trace
from advisor.history.replay.world import Bill
from advisor.history.tune import setups
from advisor.history.tune.setups import Changes
from advisor.pricing.context_limits import STANDARD
from scripts import corpus
from scripts.savings.__main__ import FIRST_VERSION, PAYERS, Payer, load

_RIVALS = (Changes(STANDARD), Changes(STANDARD, keeps_warm=True))


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("sources", type=Path, help="a SOURCES.tsv, with the columns repo and local_path")
    arguments = parser.parse_args()
    owners = _owners_by_project(arguments.sources)
    histories: dict[str, list[Trace]] = defaultdict(list)
    for trace in load(arguments.folder, FIRST_VERSION):
        histories[owners[trace.project]].append(trace)
    for payer in PAYERS.values():
        _print_scores(payer, histories)


def _owners_by_project(sources: Path) -> dict[str, str]:
    with sources.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {Path(row["local_path"]).parent.name: row["repo"].partition("/")[0] for row in rows}


def _print_scores(payer: Payer, histories: dict[str, list[Trace]]) -> None:
    rows = []
    totals = [Bill() for _ in range(2 + len(_RIVALS))]
    for owner, traces in sorted(histories.items()):
        first = traces[: len(traces) // 2]
        second = traces[len(traces) // 2 :]
        chosen = payer.recommended(first)
        changes = chosen.changes if chosen else Changes()
        outcomes = [payer.bill(each, second) for each in (Changes(), changes, *_RIVALS)]
        totals = [total + outcome for total, outcome in zip(totals, outcomes, strict=True)]
        name = (
            "too short"
            if setups.is_too_short(len(first), sum(len(each.steps) for each in first))
            else changes.name or "no change"
        )
        promised = f"{chosen.saving_share:.1%}" if chosen else ""
        rows.append((owner, name, promised, *_scores(outcomes)))
    rows.append(("All", "", "", *_scores(totals)))
    print(f"{payer.name}: the share saved on the second half, and the summaries.\n")
    head = ("Owner", "Choice", "On the first half", "Bill", "Choice saves", *(each.name for each in _RIVALS))
    corpus.print_table(head, rows)


def _scores(outcomes: list[Bill]) -> list[str]:
    baseline, *others = outcomes
    shares = [f"{corpus.percent(baseline.cost - each.cost, baseline.cost, 1)} ({each.summaries})" for each in others]
    return [f"${baseline.cost:,.0f} ({baseline.summaries})", *shares]


if __name__ == "__main__":
    main()
