"""The hook and the status line, which Claude Code starts."""
