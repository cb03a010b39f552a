"""Stores what has been read of a long transcript, so that the next process reads only the rest."""
