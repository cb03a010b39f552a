"""Replays past sessions under another set-up. `tune`, the report and the savings benchmark all use it."""
