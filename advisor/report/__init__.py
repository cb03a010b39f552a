"""Where the money went, over any number of sessions."""
