"""Reads what Claude Code keeps beside its transcripts: project folders, settings and running sessions."""
