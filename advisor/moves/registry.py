"""Every move. To add one, write its file and list it in `MOVES`."""

from advisor.moves import actions
from advisor.moves.carry_on import CONTINUE
from advisor.moves.clear import CLEAR
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.rewind import REWIND
from advisor.moves.trim import TRIM

# The table on the screen shows the moves in this order.
MOVES = (CONTINUE, TRIM, COMPACT, HANDOFF, CLEAR, REWIND, KEEP_WARM)

# The moves that can be carried out, by their verb in `session-advisor do`.
BY_VERB = {actions.verb(move.action_type): move for move in MOVES if move.action_type}
