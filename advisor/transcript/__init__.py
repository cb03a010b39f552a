"""Bytes to typed events. Only this package knows Claude Code's row format."""
