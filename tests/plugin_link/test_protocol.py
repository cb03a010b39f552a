"""The two sides of the plugin's protocol agree, and every action belongs to one move."""

import re

from advisor.moves import actions
from advisor.moves.registry import MOVES
from advisor.plugin_link import outcomes
from scripts import plugin_protocol


def test_the_plugins_types_are_written_from_ours():
    written = plugin_protocol.FILE.read_text(encoding="utf-8")
    assert written == plugin_protocol.source(), "Run `python -m scripts.plugin_protocol`."


def test_each_action_is_made_by_exactly_one_move():
    of_moves = [move.action_type for move in MOVES if move.action_type] + [actions.Undo]
    assert sorted(of_moves, key=actions.verb) == sorted(actions.ACTION_TYPES, key=actions.verb)


def test_each_refusal_that_the_plugin_can_give_has_its_words():
    source = "".join(path.read_text(encoding="utf-8") for path in plugin_protocol.FILE.parent.glob("*.ts"))
    given = set(re.findall(r'refusal: "([\w-]+)"', source))
    assert given - {"failed", "no-answer"} <= outcomes.REFUSALS.keys()
