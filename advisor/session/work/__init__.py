"""What was said and done in a session: turns, files, commands and background jobs."""
