"""Runs the rules over a session's priced moves, and chooses one recommendation."""
