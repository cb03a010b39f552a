"""Trimming: what goes, when it goes by itself, and the files that keep it."""
