"""Turns a transcript's bytes into typed events. Only this package knows Claude Code's row format."""
