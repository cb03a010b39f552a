"""Lets `tune` choose on the first half of each owner's history, and scores that choice on the second half."""

import csv
from collections import defaultdict
from pathlib import Path

from advisor.history.digest import Digest
from advisor.history.replay.world import Bill
from advisor.history.tune import choice, setups, workload
from advisor.history.tune.workload import Workload
from advisor.pricing.price_table import PriceTable
from scripts import corpus
from scripts.savings import sample
from scripts.savings.sample import Payer


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("sources", type=Path, help="a SOURCES.tsv, with the columns repo and local_path")
    arguments = parser.parse_args()
    owners = _owners_by_project(arguments.sources)
    digests: dict[str, list[Digest]] = defaultdict(list)
    for digest in sample.load(arguments.folder):
        digests[owners[digest.transcript.parent.name]].append(digest)
    histories = {owner: workload.of_digests(own, PriceTable()) for owner, own in sorted(digests.items())}
    for payer in sample.PAYERS.values():
        _print_scores(payer, histories)


def _owners_by_project(sources: Path) -> dict[str, str]:
    with sources.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {Path(row["local_path"]).parent.name: row["repo"].partition("/")[0] for row in rows}


def _print_scores(payer: Payer, histories: dict[str, Workload]) -> None:
    rows = []
    totals = [Bill(), Bill(), Bill()]
    for owner, history in histories.items():
        half = len(history.traces) // 2
        chosen, _ = choice.choose(payer.trials(Workload(history.traces[:half])))
        second_half = payer.trials(Workload(history.traces[half:]))
        (tuned,) = second_half.options([chosen.changes])
        (standard,) = second_half.options([setups.standard(payer.billing)])
        bills = [tuned.baseline, tuned.bill, standard.bill]
        totals = [total + bill for total, bill in zip(totals, bills, strict=True)]
        rows.append((owner, chosen.changes.name or "no change", *_scores(*bills)))
    rows.append(("All", "", *_scores(*totals)))
    print(f"{payer.name}: the share saved on the second half, and the summaries.\n")
    corpus.print_table(("Owner", "Choice", "Bill", "The choice", "The standard set-up"), rows)


def _scores(baseline: Bill, tuned: Bill, standard: Bill) -> list[str]:
    bill = f"${baseline.cost:,.0f} ({baseline.summaries})"
    return [bill, sample.score(tuned, baseline), sample.score(standard, baseline)]


if __name__ == "__main__":
    main()
