"""An invented session, and the writer of its rows."""
