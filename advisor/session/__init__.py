"""Builds the state of one session from its transcript's events."""
