"""Events folded into the state of one session."""
