"""Changes the user's Claude Code set-up, checks it, and takes the changes back."""
