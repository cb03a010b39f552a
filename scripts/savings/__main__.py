"""Simulates what the advice and the set-ups save. docs/measurements.md#savings gives the method."""

from collections.abc import Sequence
from statistics import mean

from advisor import words
from advisor.history.replay.world import Bill
from advisor.history.tune import choice, setups, workload
from advisor.history.tune.setups import Changes
from advisor.history.tune.trials import Trials
from advisor.pricing import priors
from advisor.pricing.context_limits import STANDARD
from advisor.pricing.price_table import PriceTable
from advisor.usage import ONE_HOUR
from scripts import corpus
from scripts.savings import advised, sample
from scripts.savings.advised import Prediction

_RIVALS = {
    "A 200k window": Changes(STANDARD),
    "A 200k window and the 1h cache": Changes(STANDARD, ONE_HOUR),
    "Automatic keep-warm": Changes(keeps_warm=True),
    "A trim before any cold request": Changes(trims="cold"),
}


def main() -> None:
    work = workload.of_digests(sample.load(corpus.parser_for(__doc__).parse_args().folder), PriceTable())
    print(f"A simulation of {words.count(len(work.traces), 'session')} and {words.count(work.requests, 'request')}.\n")
    for payer in sample.PAYERS.values():
        print(f"{payer.name}, with reads at {payer.read_weight:.0%} of list price.\n")
        _print_savings(payer.trials(work))
        if payer.ttl == ONE_HOUR:
            print("The same, where Claude Code compacts idle sessions by itself.\n")
            _print_savings(payer.trials(work, priors.IDLE_COMPACTION_CHANCE))


def _print_savings(trials: Trials) -> None:
    standard = trials.not_in_force(setups.standard(trials.world.billing))
    chosen, _ = choice.choose(trials)
    wanted = _RIVALS | {f"The standard set-up: {standard.name}": standard}
    bills: dict[str, Bill] = {name: trials.options([changes])[0].bill for name, changes in wanted.items()}
    bills[f"`tune`: {chosen.changes.name or 'no change'}"] = chosen.bill
    traces = [each.unpacked() for each in trials.workload.traces]
    at_prompts = advised.follow(trials.world, trials.present, traces, heeds_warnings=False)
    at_warnings = advised.follow(trials.world, trials.present, traces, heeds_warnings=True)
    bills["Advice by hand, at prompts"] = at_prompts.bill
    bills["Advice by hand, at prompts and warnings"] = at_warnings.bill

    baseline = chosen.baseline
    rows: list[Sequence[object]] = [("Nothing", f"${baseline.cost:,.0f} ({baseline.summaries})", 0, 0, 0)]
    rows += [
        (name, sample.score(bill, baseline), bill.trims, bill.handoffs, bill.pings) for name, bill in bills.items()
    ]
    corpus.print_table(("Policy", "Saved (summaries)", "Trims", "Handoffs", "Pings"), rows)
    _print_predictions("At prompts", at_prompts.predictions)
    _print_predictions("At prompts and warnings", at_warnings.predictions)
    print()


def _print_predictions(when: str, predictions: Sequence[Prediction]) -> None:
    if not predictions:
        return
    losses = sum(each.simulated < 0 for each in predictions)
    predicted = words.usd(mean(each.predicted for each in predictions))
    simulated = words.usd(mean(each.simulated for each in predictions))
    print(f"{when}, {losses} of {len(predictions)} resets that led lost money.", end=" ")
    print(f"Their mean saving was predicted as {predicted}, and simulated as {simulated}.")


if __name__ == "__main__":
    main()
