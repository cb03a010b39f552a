"""A session's state to five priced moves. Pure: time is an argument."""
