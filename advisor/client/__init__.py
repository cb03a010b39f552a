"""What Claude Code keeps beside its transcripts: folders, settings, live sessions."""
