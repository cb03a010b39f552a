"""The handoff brief, the instructions for /compact, and the audit of what a compaction dropped."""
