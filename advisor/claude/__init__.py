"""Reads what Claude Code keeps on disk: transcripts, sessions, settings and its own figures."""
