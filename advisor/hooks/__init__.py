"""The commands that Claude Code starts, and their installation."""
