"""Compares the savings that the table shows with simulated ones: python -m scripts.shown_savings FOLDER

The savings benchmark checks only the moves that were recommended and made. Here the user makes no move, so the
context grows large, and every trim and compaction that shows a saving at a prompt is checked.
"""

from collections import defaultdict

from msgspec.structs import replace

from advisor import words
from advisor.advice.engine import advise
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.replay import Replay
from advisor.history.replay.trace import Step
from advisor.history.replay.world import Policy
from advisor.moves.compact import COMPACT
from advisor.moves.trim import TRIM
from advisor.pricing.inputs import ExternalFacts
from scripts import corpus
from scripts.savings.__main__ import FIRST_VERSION, PAYERS, _print_predictions, load
from scripts.savings.advised import AdvisedUser, Prediction


class Onlooker(AdvisedUser):
    """Reads the table before each prompt, and then types on."""

    def before_prompt(self, step: Step) -> None:
        self._session.contents = self._contents()
        advice = advise(self._session, step.at, self._setup, ExternalFacts(has_plugin=True), self._choices)
        cost_without = _cost_of_the_rest(self.conversation.fork())
        for move in (TRIM, COMPACT):
            predicted = advice.prices.saving(move)
            if predicted is None or predicted <= 0:
                continue
            with_move = self.conversation.fork()
            if move is TRIM:
                with_move.trim()
            else:
                with_move.compact(step.at, adds_user_words=True)
            self.predictions.append(Prediction(move.name, predicted, cost_without - _cost_of_the_rest(with_move)))


def _cost_of_the_rest(conversation: Conversation) -> float:
    steps = conversation.trace.steps[conversation.requests :]
    return Replay(conversation, defaultdict(float)).play(steps).cost


def main() -> None:
    traces = load(corpus.parser_for(__doc__).parse_args().folder, FIRST_VERSION)
    for payer in PAYERS.values():
        for window in ("400k", "1M"):
            world = payer.world
            config = replace(world.setup.config, autocompact=window)
            world = replace(world, setup=replace(world.setup, config=config))
            predictions = []
            for trace in traces:
                conversation = Conversation(world, Policy(ttl=payer.ttl), trace)
                user = Onlooker(conversation, defaultdict(float), heeds_warnings=False)
                user.play(trace.steps)
                predictions += user.predictions
            largest = max((each.predicted for each in predictions), default=None)
            print(f"{payer.name}, with a {window} window. The largest saving shown is {words.usd(largest)}.\n")
            _print_predictions(predictions)


if __name__ == "__main__":
    main()
